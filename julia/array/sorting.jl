# Sorting. There is one algorithm, which is stable, so `alg` and `scratch` change nothing.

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
    @eval Base.sort(a::$Sorted; options...) = sort!(oneArray(a); options...)
    @eval function Base.sort!(a::$Sorted; dims = nothing, options...)
        return sort_array!(a, sorted_lines(a, dims), ordering(; options...))
    end
end

sort_array!(a::oneArray, lines::Lines, order::Ordering) = (sort_lines!(flat(a), lines, order); a)
function sort_array!(a::AbstractArray, lines::Lines, order::Ordering)
    return copy_all!(a, sort_array!(oneArray(a), lines, order))
end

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
    map_arrays!(identity, indices, (1:length(a),))
    return sort_array!(indices, lines, Base.Order.By(input ∘ Int, ordering(; options...)))
end

const Ranks = Union{Integer, OrdinalRange}

Base.partialsort!(a::AnyOneVector, k::Ranks; options...) = pick_ranks(sort!(a; options...), k)
Base.partialsortperm(a::AnyOneVector, k::Ranks; options...) = pick_ranks(sortperm(a; options...), k)

pick_ranks(sorted::AbstractVector, k::Integer) = @allowscalar sorted[k]
pick_ranks(sorted::AbstractVector, k::OrdinalRange) = view(sorted, k)

function Base.issorted(a::AnyOneVector, order::Ordering)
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
