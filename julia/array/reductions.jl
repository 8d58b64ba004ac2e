# Reductions. Base expresses `sum`, `prod`, `minimum`, `maximum`, `extrema`, `count` and their `!`
# forms through `mapreduce` and `mapreducedim!`, so those two are nearly all that is needed.

const NoInit = Internals._InitialValue
const Reducible = Union{AnyOneArray, Broadcasted{<:oneArrayStyle}}

function Base.mapreduce(f, op, a::Reducible; dims = :, init = NoInit())
    a isa AbstractArray &&
        is_offset(a) &&
        return with_kept_axes(reduce_sources(f, op, (one_based(a),), dims, init), a, dims)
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

function reduce_sources(f::F, given::Op, sources::Tuple, dims::D, init) where {F, Op, D}
    sizes, B = zipped_size(sources), memory_kind(sources...)
    # A result with dimensions would need the axes of the sources, so there an offset is refused.
    input = mapped_reader(f, dims isa Colon ? map(one_based, sources) : sources)
    op = folding_operator(given, value_type(input), typeof(init))
    if dims isa Colon
        prod(sizes) == 0 && return init isa NoInit ? empty_total(op, input) : init
        return reduce_all(input, op, total_type(op, input, typeof(init)), prod(sizes), init)
    end
    T = total_type(op, input, typeof(init))
    kept = map(length, Internals.reduced_indices(map(Base.OneTo, sizes), dims))
    if prod(sizes) == 0
        result = oneArray{init isa NoInit ? T : typeof(init), length(kept), B}(undef, kept)
        prod(kept) == 0 || fill!(result, init isa NoInit ? empty_total(op, input) : init)
        return result
    end
    totals = fold_dims(op, T, B, input, sizes, kept)
    init isa NoInit && eltype(totals) === T && return totals
    result = map_arrays(finishing(joining(op, T), Verbatim(init)), (totals,))
    unsafe_free!(totals)
    return result
end

# Along dimensions, the result has the type of `init` if there is one.
finishing(finish::F, ::Verbatim{NoInit}) where {F} = total -> finish(NoInit(), total)
finishing(finish::F, init::Verbatim) where {F} = total -> oftype(init(), finish(init(), total))

"Reduce the `n > 0` elements of `input` to a `T`, after `init`."
@inline function reduce_all(input::Reader, op::Op, ::Type{T}, n::Int, init = NoInit()) where {Op, T}
    P = reduction_partial(op, T)
    total = fold_all(as_partials(P, T, input), op, P, n)
    finish = joining(op, T)
    (init isa NoInit || !captures_arrays(op)) && return finish(init, total)
    # Only the device can read those arrays.
    operands = Verbatim((init, total))
    return read_element(tabulate!(_ -> finish(operands()...), oneVector{T}(undef, 1)))
end

captures_arrays(op)::Bool = !isbits(op) && isbits(kernel_convert(op))

"The function of an initial value and a partial result that gives the result of a reduction to `T`."
function joining(op::Op, ::Type{T}) where {Op, T}
    return function (init, partial)
        partial isa T && return init isa NoInit ? partial : op(init, partial)
        return completed(T, init isa NoInit ? partial : op(typeof(partial)(init), partial))
    end
end

"""
The operator to fold elements of type `S` with, after an `Init`. `sum` and `prod` widen two small
integers but not, say, a `UInt8` and a `Bool`. There Base's running total stays small and wraps
around, so partial totals must not be widened when they meet.
"""
folding_operator(op, ::Type, ::Type) = op
function folding_operator(
    op::Union{typeof(Internals.add_sum), typeof(Internals.mul_prod)},
    ::Type{S},
    ::Type{Init},
) where {S <: Integer, Init <: Integer}
    Total = Internals.promote_op(op, Init, S)
    stays_small = Internals.promote_op(op, Total, S) ===
        Total !==
        Internals.promote_op(op, Total, Total)
    return stays_small ? (op === Internals.add_sum ? (+) : (*)) : op
end

"The reduction of no elements, which for most operators is an error."
empty_total(op, input::Reader) = Internals.reduce_empty(op, value_type(input))

function empty_total(::typeof(max), input::MappedReader{<:Union{typeof(abs), typeof(abs2)}})
    return zero(value_type(input))
end

"The type in which `op` accumulates what `input` gives, starting from an `Init`."
function total_type(op::Op, input::Reader, ::Type{Init}) where {Op, Init}
    S = checked_type(value_type(input), input, 1)
    First = Init === NoInit ? Internals.promote_op(reduce_first, Op, S) : Init
    Second = Internals.promote_op(op, First, S)
    T = Internals.promote_op(op, Second, Second)
    return checked_type(T, i -> op(input(i), input(i)), 1)
end

"""
Fold the elements of a non-empty array of size `sizes` down to an array of size `kept`, which holds
the partial results of a reduction to `T`.
"""
function fold_dims(
    op::Op,
    ::Type{T},
    ::Type{B},
    input,
    sizes::Dims{N},
    kept::Dims{N},
) where {Op, T, B, N}
    P = reduction_partial(op, T)
    lines, sizes = next_lines(sizes, kept)
    totals = fold_lines(as_partials(P, T, input), op, P, B, lines)
    while sizes != kept
        lines, sizes = next_lines(sizes, kept)
        partial, totals = totals, fold_lines(reader(totals), op, P, B, lines)
        unsafe_free!(partial)
    end
    # The result takes over the reference that `totals` holds.
    return oneArray{P, N, B}(totals.window, kept)
end

# Folding the first dimensions first keeps the elements in column-major order.
"The lines along the first adjacent dimensions still to be folded, and the size that then remains."
function next_lines(sizes::Dims{N}, kept::Dims{N}) where {N}
    start = findfirst(map(!=, sizes, kept))
    isnothing(start) && return Lines(prod(sizes), 1, 1), sizes
    stop = something(findnext(!isone, kept, start), N + 1) - 1
    return Lines(sizes, start:stop), ntuple(d -> d <= stop ? kept[d] : sizes[d], Val(N))
end

function Internals._mapreducedim!(f, given, dest::AnyOneArray, source::AbstractArrayOrBroadcasted)
    Internals.check_reducedims(dest, source)
    input, sizes = mapped_reader(f, (one_based(instantiate(source)),)), size(source)
    prod(sizes) == 0 && return dest
    kept = ntuple(d -> size(dest, d), Val(length(sizes)))
    op = folding_operator(given, value_type(input), eltype(dest))
    T = total_type(op, input, eltype(dest))
    totals = fold_dims(op, T, DeviceBuffer, input, sizes, kept)
    map_arrays!(joining(op, T), one_based(dest), (one_based(dest), totals))
    unsafe_free!(totals)
    return dest
end

# LinearAlgebra unwraps transposes for these.
Internals._any(f, a::Unflipped, ::Colon) = mapreduce(Internals._bool(f), |, a; init = false)
Internals._all(f, a::Unflipped, ::Colon) = mapreduce(Internals._bool(f), &, a; init = true)

# Left to `mapreduce` alone, these would combine the bits of integers.
Internals._any(f, a::AnyOneArray, dims::Region) = mapreduce(Bool ∘ f, |, a; dims)
Internals._all(f, a::AnyOneArray, dims::Region) = mapreduce(Bool ∘ f, &, a; dims)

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
