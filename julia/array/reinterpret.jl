# The same memory as another type. A dense, aligned array gives a `oneArray`, and any other gives
# Base's wrapper in a box: with that wrapper in `AnyOneArray`, our methods would not beat BLAS's.

"`reinterpret(form..., T, a)`, where `form` is `reshape` or nothing."
function reinterpreted(a::AbstractArray{S, N}, ::Type{T}, form...) where {S, N, T}
    T === S && return a
    types = Tuple{map(typeof, form)..., Type{T}, AbstractArray{S, N}}
    wrapped = invoke(reinterpret, types, form..., T, a)
    return a isa oneArray ? densify(wrapped) : Opaque(wrapped)
end

# A GPU faults on a misaligned load, so Base's wrapper stays, and assembles each element from parts.
function densify(wrapped::ReinterpretArray{T, N, S}) where {T, N, S}
    a, alignment = parent(wrapped), Internals.datatype_alignment(T)
    aligned = alignment <= Internals.datatype_alignment(S) || start_address(a) % alignment == 0
    aligned && sizeof(T) == Internals.aligned_sizeof(T) && sizeof(S) == Base.elsize(a) ||
        return Opaque(wrapped)
    dense = retained(borrow(a, T, size(wrapped)))
    if N > 0 && (is_resizable(a) || a.step > 0)
        dense.step = prod(Base.front(size(dense))) * sizeof(T)
    end
    return dense
end

# To set part of a parent's element, Base reads the element, changes it and writes it back. Two
# work-items that did so for two parts would undo each other, so a kernel stores only its own bytes.
@device_override Base.@propagate_inbounds function Base.setindex!(
    a::ReinterpretArray{T, N, S},
    value,
    indices::Vararg{Int, M},
) where {T, N, S, M}
    Internals.check_writable(a)
    @boundscheck checkbounds(a, indices...)
    if storage(a) isa oneDeviceArray && sizeof(T) > 0 && sizeof(T) % sizeof(S) != 0
        store_bytes!(a, convert(T, value)::T, position_of(a, indices...))
    else
        I = N == 0 ? (1,) : Internals._to_subscript_indices(a, indices...)
        @inbounds Internals._setindex_ra!(a, value, I[1], Base.tail(I))
    end
    return a
end

@device_override Base.@propagate_inbounds function Base.setindex!(
    a::Internals.ReshapedReinterpretArray,
    value,
    index::Internals.SCartesianIndex2,
)
    return setindex!(a, value, (index.j - firstindex(parent(a))) * size(a, 1) + index.i)
end

"Store `value` as the element of `a` at `position`, in pieces that each lie together in memory."
@inline function store_bytes!(a::AbstractArray, value::T, position::Int) where {T}
    holds_bytes(a) ||
        throw(ArgumentError(
            "cannot write part of an element through an adjoint or a structured matrix",
        ))
    Piece, bytes = piece_type(a), Ref(value)
    GC.@preserve bytes for k in 1:(sizeof(T) ÷ sizeof(Piece))
        piece = unsafe_load(Ptr{Piece}(Base.unsafe_convert(Ptr{T}, bytes)), k)
        place = advance(pointer(storage(a)), byte_place(a, position, (k - 1) * sizeof(Piece)))
        store_element!(retype(Piece, place), piece, 1)
    end
    return
end

"Whether the elements of `a` lie in memory just as `a` gives them."
holds_bytes(::oneDeviceArray) = true
holds_bytes(a::Wrapper{<:Any, Any}) = holds_bytes(parent(a))
holds_bytes(a::Transpose) = eltype(a) <: Number && holds_bytes(parent(a))
holds_bytes(a::Adjoint) = eltype(a) <: Real && holds_bytes(parent(a))
holds_bytes(::AbstractArray) = false

"The widest integer that is aligned, and that divides an element, in every layer of `a`."
piece_type(a::AbstractArray) = (UInt8, UInt16, UInt32, UInt64)[min(piece_power(a), 3) + 1]

piece_power(a::AnyWrapper) = min(
    trailing_zeros(Internals.datatype_alignment(eltype(a))),
    piece_power(parent(a)),
)
piece_power(a::AbstractArray) = trailing_zeros(Internals.datatype_alignment(eltype(a)))
