# Sorting: by radix where the ordering compares numbers, and otherwise by merging. Both are stable, so
# `alg` and `scratch` change nothing.

function ordering(;
    lt = isless,
    by = identity,
    rev::Union{Bool, Nothing} = nothing,
    order::Ordering = Base.Order.Forward,
    alg::Union{Base.Sort.Algorithm, Nothing} = nothing,
    scratch = nothing,
)::Ordering
    return Base.Order.ord(lt, Internals.maybeconstructor(by), rev, order)
end

function sorted_lines(a::AbstractArray, dims::Union{Nothing, Integer})::Lines
    require_one_based(a)
    isnothing(dims) && ndims(a) != 1 && throw(UndefKeywordError(:dims))
    along = Int(something(dims, 1))
    1 <= along <= ndims(a) || throw(ArgumentError("dimension out of range"))
    return Lines(size(a), along)
end

for Sorted in (AnyOneArray, AnyOneVector)
    @eval function Base.sort(a::$Sorted; dims = nothing, options...)
        return sort_into!(similar(a, size(a)), a, sorted_lines(a, dims), ordering(; options...))
    end
    @eval function Base.sort!(a::$Sorted; dims = nothing, options...)
        return sort_into!(a, a, sorted_lines(a, dims), ordering(; options...))
    end
end

"Set `dest` to `a` with its `lines` sorted. The two are one array, or share no memory."
function sort_into!(dest::AbstractArray, a::AbstractArray, lines::Lines, order::Ordering)
    dense = dest isa oneArray ? dest : similar(dest, size(dest))
    sort_into!(dense, copy_all!(dense, a), lines, order)
    return dense === dest ? dest : copy_all!(dest, dense)
end

function sort_into!(dest::A, a::A, lines::Lines, order::Ordering) where {A <: oneArray}
    Key = radix_key_type(order, eltype(a), lines)
    if isnothing(Key)
        when_reached(merge_sort!, flat(dest === a ? a : copy_all!(dest, a)), lines, order)
    elseif order isa Union{Base.Order.ForwardOrdering, typeof(Base.Order.Reverse)}
        when_reached(radix_sort!, flat(dest), flat(a), lines, Base.Fix1(radix_key, order))
    else
        input = reader(dest === a ? copy(a) : a)
        when_reached(arrange!, input, dest, input, lines, order, Key, index_type(a))
    end
    return dest
end

"""
Set each element of `dest` to `value(i)`, where `input(i)` is what sorting would put there. Each key is
computed once and sorted with its index, so it may be dear, or even random.
"""
function arrange!(
    value::V,
    dest,
    input::Reader,
    lines::Lines,
    order::Ordering,
    ::Type{Key},
    ::Type{Index},
) where {V, Key, Index}
    keyed = oneVector{Tuple{Key, Index}}(undef, length(dest))
    tabulate!(I -> (radix_key(order, input(I[1])), I[1] % Index), keyed)
    radix_sort!(keyed, keyed, lines, first)
    map_readers!(dest, MappedReader(pair -> value(pair[2] % Int), (reader(keyed),)))
    unsafe_free!(keyed)
    return dest
end

index_type(a::AbstractArray)::Type = length(a) <= typemax(UInt32) ? UInt32 : Int

Base.sortperm(a::AnyOneArray; options...) = sortperm!(similar(a, Int, size(a)), a; options...)

function Base.sortperm!(
    indices::AnyOneArray,
    a::AnyOneArray;
    dims = nothing,
    initialized::Bool = false,
    options...,
)
    require_one_based(a)
    axes(indices) == axes(a) ||
        throw(ArgumentError(
            "index array must have the same size/axes as the source array, $(axes(indices)) != $(axes(a))",
        ))
    lines, input = sorted_lines(a, dims), reader(separate(indices, a))
    order = ordering(; options...)
    Key = radix_key_type(order, eltype(a), lines)
    if isnothing(Key)
        when_reached(merge_indices!, indices, input, lines, order)
    else
        when_reached(arrange!, identity, indices, input, lines, order, Key, index_type(a))
    end
    return indices
end

function merge_indices!(indices::AbstractArray, input::Reader, lines::Lines, order::Ordering)
    map_arrays!(identity, indices, (1:length(indices),))
    return sort_into!(indices, indices, lines, Base.Order.By(input ∘ Int, order))
end

const Ranks = Union{Integer, OrdinalRange}

Base.partialsort!(a::AnyOneVector, k::Ranks; options...) = pick_ranks(sort!(a; options...), k)
Base.partialsortperm(a::AnyOneVector, k::Ranks; options...) = pick_ranks(sortperm(a; options...), k)

pick_ranks(sorted::AbstractVector, k::Integer) = @allowscalar sorted[k]
pick_ranks(sorted::AbstractVector, k::OrdinalRange) = view(sorted, k)

function Base.issorted(a::AnyOneArray, order::Ordering)
    input = reader(a)
    in_order(place) = !precedes(order, input(place.index + 1), input(place.index))
    return length(a) < 2 || fold_all(in_order, &, Bool, length(a) - 1)
end

# One work-item runs Base's bisection.
for (search, Place) in (
        (:searchsortedfirst, Int),
        (:searchsortedlast, Int),
        (:searchsorted, UnitRange{Int}),
    )
    @eval function Base.$search(a::AnyOneVector, x, order::Ordering)
        return read_element(tabulate!(_ -> $search(a, x, order), oneVector{$Place}(undef, 1)))
    end
end
