# Concatenation. Base checks the sizes, makes a result like the first part, and assigns each part to a
# block of it. The methods here put the result on the device if a later part is there.

const HostPart = Union{Number, AbstractRange, Array}

"The tuples of `Part`s that start on the host and go on to the device, within the first few."
function late_device(Part::Type)::Type
    Host, Device = typeintersect(HostPart, Part), Part === AbstractVector ? oneVector : oneVecOrMat
    return Union{(Tuple{Base.fill(Host, k)..., Device, Vararg{Part}} for k in 1:4)...}
end

"`parts`, with the first of them copied to the device."
function led_by_device(parts::Tuple)::Tuple
    head = parts[1] isa Number ? [parts[1]] : parts[1]
    return (
        copy_all!(similar_to_device(parts, eltype(head), size(head)), head),
        Base.tail(parts)...,
    )
end

for (join, Part) in (
        (:_typed_vcat, AbstractVector),
        (:_typed_vcat, AbstractVecOrMat),
        (:_typed_hcat, AbstractVecOrMat),
    )
    @eval function Internals.$join(::Type{T}, parts::$(late_device(Part))) where {T}
        return Internals.$join(T, led_by_device(parts))
    end
end

for (join, Layout) in ((:_typed_hvncat_dims, Int), (:_typed_hvncat_shape, Tuple))
    @eval function Internals.$join(
        ::Type{T},
        layout::NTuple{N, $Layout},
        row_first::Bool,
        parts::$(late_device(Any)),
    ) where {T, N}
        return Internals.$join(T, layout, row_first, led_by_device(parts))
    end
end

# `cat` has filled `host` up to `offsets` when it meets its first part on the device.
function Internals.__cat_offset!(host::Array, shape, joined, offsets, part::AnyOneArray, others...)
    dest = similar(part, eltype(host), size(host))
    count(joined) > 1 && fill!(dest, zero(eltype(dest)))
    filled = ntuple(d -> 1:(get(joined, d, false) ? offsets[d] : size(host, d)), Val(ndims(host)))
    dest[filled...] = view(host, filled...)
    return Internals.__cat_offset!(dest, shape, joined, offsets, part, others...)
end

# Base fills `[a b; c d]` and `[a a;;; a a]` element by element.
function Internals.hvncat_fill!(
    dest::oneArray{<:Any, N},
    offsets::Vector{Int},
    ::Vector{Int},
    first_dim::Int,
    second_dim::Int,
    parts::Tuple,
) where {N}
    for part in parts
        sizes = ntuple(d -> part isa AbstractArray ? size(part, d) : 1, Val(N))
        block = selection(dest, ntuple(d -> offsets[d] .+ (1:sizes[d]), Val(N)))
        part isa AbstractArray ? copy_all!(block, part) : fill!(block, part)
        for d in (first_dim, second_dim, 3:N...)
            offsets[d] += sizes[d]
            offsets[d] < size(dest, d) && break
            offsets[d] = 0
        end
    end
    return
end

# It does the same for `[a;;; b]`.
Base.hvncat(dim::Int, a::AnyOneArray, others...) = cat(a, others...; dims = dim)

for (Left, Right) in (
        (AnyOneArray, AnyOneArray),
        (AnyOneArray, oneDiagonal),
        (oneDiagonal, AnyOneArray),
        (AnyOneVector, AnyOneVector),
    )
    @eval function Base.kron(A::$Left, B::$Right)
        dims = ntuple(d -> size(A, d) * size(B, d), Val(max(ndims(A), ndims(B))))
        return kronecker!(similar(A, Internals.promote_op(*, eltype(A), eltype(B)), dims), A, B)
    end
end

for (Result, Left, Right) in (
        (AnyOneVecOrMat, AnyOneVecOrMat, AnyOneVecOrMat),
        (AnyOneVector, AnyOneVector, AnyOneVector),
        (AnyOneMatrix, oneDiagonal, AnyOneMatrix),
        (AnyOneMatrix, AnyOneMatrix, oneDiagonal),
        (AnyOneMatrix, oneDiagonal, oneDiagonal),
    )
    @eval Base.kron!(C::$Result, A::$Left, B::$Right) = kronecker!(C, A, B)
end

Base.kron!(C::oneDiagonal, A::oneDiagonal, B::oneDiagonal) = (kron!(C.diag, A.diag, B.diag); C)

function kronecker!(C::AbstractVecOrMat, A::AbstractVecOrMat, B::AbstractVecOrMat)
    m, n = size(B, 1), size(B, 2)
    (size(C, 1), size(C, 2)) == (size(A, 1) * m, size(A, 2) * n) ||
        throw(DimensionMismatch("kron!"))
    foreach(require_one_based, (A, B))
    left, right = separate(C, A), separate(C, B)
    return tabulate!(C) do I
        i, p = quotient_remainder(I[1] - 1, m)
        j, q = quotient_remainder(get(Tuple(I), 2, 1) - 1, n)
        return @inbounds left[i + 1, j + 1] * right[p + 1, q + 1]
    end
end
