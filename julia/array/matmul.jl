# Matrix products by our own kernels, for any elements. julia/numerics decides when they are used.

"`mul!`, for any arrays that a kernel can read."
function multiply!(C::AbstractArray, A::AbstractArray, B::AbstractArray, α::Number, β::Number)
    Internals.matmul_size_check(size(C), size(A), size(B))
    foreach(require_one_based, (C, A, B))
    isempty(C) && return C
    (C === A || C === B) &&
        throw(ArgumentError("output matrix must not be aliased with input matrix"))
    a, b = in_precision(eltype(C), α), in_precision(eltype(C), β)
    if iszero(a) || isempty(A)
        return iszero(b) ?
            fill!(C, zero(eltype(C))) :
            when_reached(LinearAlgebra.rmul!, C, b)::typeof(C)
    end
    # Sums of narrow elements are kept in the result's type, if that is wider.
    T = promote_type(Internals.promote_op(Internals.matprod, eltype(A), eltype(B)), eltype(C))
    product! = C isa AbstractVector ? matrix_vector_product! : tiled_product!
    return product!(C, separate(C, A), separate(C, B), a, b, at_least_single(T))
end

# Each element of `A` is used once, so there is nothing to tile: this is a reduction along its
# rows, with neighbouring work-items on whichever way is adjacent in memory.
function matrix_vector_product!(y, A, x, α::Number, β::Number, ::Type{T}) where {T}
    m, n = size(A, 1), size(A, 2)
    sums = if A isa Union{Adjoint, Transpose}
        fold_lines(+, T, DeviceBuffer, Lines(1, n, m)) do place
            k = place.index - (place.slab - 1) * n
            return @inbounds wide_product(T, A[place.slab, k], x[k])
        end
    else
        fold_lines(+, T, DeviceBuffer, Lines(m, n, 1); interleave = false) do place
            return @inbounds wide_product(T, A[place.lane, place.row + 1], x[place.row + 1])
        end
    end
    map_arrays!((total, old) -> scale_and_add(total, α, old, β), y, (sums, y))
    unsafe_free!(sums)
    return y
end

"`a * b` as a term of a sum of type `T`. Integers are widened first, as in a product of matrices."
wide_product(::Type, a, b) = a * b
wide_product(::Type{T}, a::Integer, b::Integer) where {T <: Integer} = (a % T) * (b % T)

"Any matrix of ours but a transposed vector, whose products LinearAlgebra has methods for."
const ProperMatrix = Union{unflipped(2), FlippedMatrix}

"""
`A * B`, where one of the two is isbits and goes to the kernel as an argument. LinearAlgebra would make
the result like `B`, and so perhaps on the host.
"""
function product_with_argument(A::AbstractMatrix, B::AbstractVecOrMat)
    T = Internals.promote_op(Internals.matprod, eltype(A), eltype(B))
    C = similar_to_device((A, B), T, (size(A, 1), Base.tail(size(B))...))
    return multiply!(C, A, B, true, false)
end
