# Reductions. Base expresses `sum`, `prod`, `minimum`, `maximum`, `extrema`, `count` and their `!`
# forms through `mapreduce` and `mapreducedim!`, so those two are nearly all that is needed.

const NoInit = Base._InitialValue
const Reducible = Union{AnyOneArray, Broadcasted{<:oneArrayStyle}}

function Base.mapreduce(f, op, a::Reducible; dims = :, init = NoInit())
    return reduce_sources(f, op, (instantiate(a),), dims, init)
end

function Base.mapreduce(
    f,
    op,
    a::Reducible,
    others::AbstractArrayOrBroadcasted...;
    dims = :,
    init = NoInit(),
)
    return reduce_sources(f, op, map(instantiate, (a, others...)), dims, init)
end

function Base.mapreduce(
    f,
    op,
    a::AbstractRange,
    b::Reducible,
    others::AbstractArrayOrBroadcasted...;
    dims = :,
    init = NoInit(),
)
    return reduce_sources(f, op, map(instantiate, (a, b, others...)), dims, init)
end

function reduce_sources(f::F, op::Op, sources::Tuple, dims::D, init) where {F, Op, D}
    input, sizes, B = mapped_reader(f, sources), zipped_size(sources), memory_kind(sources...)
    if dims isa Colon
        prod(sizes) == 0 && return init isa NoInit ? empty_total(op, input) : init
        total = fold_all(input, op, total_type(op, input, typeof(init)), prod(sizes))
        return init isa NoInit ? total : op(init, total)
    end
    T = total_type(op, input, typeof(init))
    kept = map(length, Base.reduced_indices(map(Base.OneTo, sizes), dims))
    if prod(sizes) == 0
        result = oneArray{init isa NoInit ? T : typeof(init), length(kept), B}(undef, kept)
        prod(kept) == 0 || fill!(result, init isa NoInit ? empty_total(op, input) : init)
        return result
    end
    totals = fold_dims(op, T, B, input, sizes, kept)
    return init isa NoInit ? totals : map_arrays(total -> oftype(init, op(init, total)), (totals,))
end

"The reduction of no elements, which for most operators is an error."
empty_total(op, input::Reader) = Base.reduce_empty(op, value_type(input))

function empty_total(::typeof(max), input::MappedReader{<:Union{typeof(abs), typeof(abs2)}})
    return zero(value_type(input))
end

"The type in which `op` accumulates what `input` gives, starting from an `Init`."
function total_type(op::Op, input::Reader, ::Type{Init}) where {Op, Init}
    S = checked_type(value_type(input), input, 1)
    First = Init === NoInit ? Base.promote_op(reduce_first, Op, S) : Init
    Second = Base.promote_op(op, First, S)
    T = Base.promote_op(op, Second, Second)
    return checked_type(T, i -> op(input(i), input(i)), 1)
end

"Fold the elements of a non-empty array of size `sizes` down to an array of size `kept`."
function fold_dims(
    op::Op,
    ::Type{T},
    ::Type{B},
    input,
    sizes::Dims{N},
    kept::Dims{N},
) where {Op, T, B, N}
    lines, sizes = next_lines(sizes, kept)
    totals = fold_lines(input, op, T, B, lines)
    while sizes != kept
        lines, sizes = next_lines(sizes, kept)
        partial, totals = totals, fold_lines(reader(totals), op, T, B, lines)
        unsafe_free!(partial)
    end
    return oneArray{T, N, B}(allocation(totals), 0, kept, false)
end

# Folding the first dimensions first keeps the elements in column-major order.
"The lines along the first adjacent dimensions still to be folded, and the size that then remains."
function next_lines(sizes::Dims{N}, kept::Dims{N}) where {N}
    start = findfirst(map(!=, sizes, kept))
    isnothing(start) && return Lines(prod(sizes), 1, 1), sizes
    stop = something(findnext(!isone, kept, start), N + 1) - 1
    return Lines(sizes, start:stop), ntuple(d -> d <= stop ? kept[d] : sizes[d], Val(N))
end

function Base._mapreducedim!(f, op, dest::AnyOneArray, source::AbstractArrayOrBroadcasted)
    Base.check_reducedims(dest, source)
    input, sizes = mapped_reader(f, (instantiate(source),)), size(source)
    prod(sizes) == 0 && return dest
    kept = ntuple(d -> size(dest, d), Val(length(sizes)))
    totals = fold_dims(op, total_type(op, input, eltype(dest)), DeviceBuffer, input, sizes, kept)
    map_arrays!(op, dest, (dest, totals))
    unsafe_free!(totals)
    return dest
end

# LinearAlgebra unwraps transposes for these.
const Unflipped = Union{oneArray, Wrapper{<:Any, Parent}}

Base._any(f, a::Unflipped, ::Colon) = mapreduce(Base._bool(f), |, a; init = false)
Base._all(f, a::Unflipped, ::Colon) = mapreduce(Base._bool(f), &, a; init = true)
Base.in(x, a::AnyOneArray) = any(==(x), a)

for equal in (:(==), :isequal)
    @eval function Base.$equal(a::AnyOneArray, b::AnyOneArray)
        return axes(a) == axes(b) && mapreduce($equal, &, a, b; init = true)
    end
end

# Comparing with host data is a transfer, whichever way it is done.
const HostData = Union{Array, BitArray, AbstractRange}

for compare in (:(==), :isequal, :isapprox)
    @eval Base.$compare(a::AnyOneArray, b::HostData; options...) = $compare(Array(a), b; options...)
    @eval Base.$compare(a::HostData, b::AnyOneArray; options...) = $compare(a, Array(b); options...)
end
