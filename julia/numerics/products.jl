# Matrix products. LinearAlgebra expresses `*` and the three-argument `mul!` through the methods here.
#
# A large product of floating-point matrices goes to the device's BLAS. Our own kernel takes the rest: other
# types of element, products that are quicker if they stay in the batch, and all where there is no BLAS.

const Factor = Union{AnyOneVecOrMat, oneStructured}

function LinearAlgebra.mul!(C::AnyOneMatrix, A::Factor, B::Factor, α::Number, β::Number)
    return product!(C, A, B, α, β)
end
function LinearAlgebra.mul!(y::AnyOneVector, A::Factor, x::AnyOneVector, α::Number, β::Number)
    return product!(y, A, x, α, β)
end

function product!(C::AbstractArray, A::AbstractArray, B::AbstractArray, α::Number, β::Number)
    Internals.matmul_size_check(size(C), size(A), size(B))
    if A isa oneTriangular || B isa oneTriangular
        # As in LinearAlgebra, the result may then take the place of the other factor.
        left, right = separate(C, A), separate(C, B)
        suits_blas(C, left, right, α, β) &&
            when_reached(blas_triangular!, C, left, right, α, β)::Bool &&
            return C
        return multiply!(C, as_entries(left, right), as_entries(right, left), α, β)
    end
    suits_blas(C, A, B, α, β) && when_reached(blas_product!, C, A, B, α, β)::Bool && return C
    return multiply!(C, A, B, α, β)
end

"Whether a factor of `S`s can be converted to `T`s, and leave the result as it would be."
function converts_exactly(::Type{T}, ::Type{S})::Bool where {T, S}
    return T <: Float && S <: Float && (S <: Real) == (T <: Real) && promote_type(T, S) === T
end

function have_blas_types(
    C::AbstractArray,
    A::AbstractArray,
    B::AbstractArray,
    α::Number,
    β::Number,
)::Bool
    T = eltype(C)
    is_factor(x) = x isa Real || T <: Complex && x isa Complex
    return converts_exactly(T, eltype(A)) &&
        converts_exactly(T, eltype(B)) &&
        is_factor(α) &&
        is_factor(β)
end

function suits_blas(
    C::AbstractArray{T},
    A::AbstractArray,
    B::AbstractArray,
    α::Number,
    β::Number,
)::Bool where {T}
    have_blas_types(C, A, B, α, β) && is_large(length(C), size(A, 2), size(C, 2) == 1) ||
        return false
    # `multiply!` has a short cut or an error for each of these.
    (iszero(α) || C === A || C === B || Base.has_offset_axes(C, A, B)) && return false
    # Copying a matrix costs more than one use of each element does.
    size(C, 2) > 1 && return true
    return eltype(A) === T &&
        T <: BlasFloat &&
        is_addressable(transposition(A isa oneTriangular ? parent(A) : A)[2])
end

"""
Whether so many sums of so many terms repay a library's call, which ends the batch. docs/numerics.md gives
the same figures.
"""
function is_large(sums::Int, terms::Int, is_vector::Bool)::Bool
    sums > 0 || return false
    dev = device()
    dev.is_cpu && return sums * terms >= 2^15
    is_vector && return sums * terms >= 2^15 * dev.compute_units
    # In our kernel one work-item takes all the terms of a sum, however few the sums.
    return terms >= 192 || sums * terms >= 2^18 * dev.compute_units
end

function blas_product!(
    C::AbstractArray,
    A::AbstractArray,
    B::AbstractArray,
    α::Number,
    β::Number,
)::Bool
    (ta, left), (tb, right) = transposition(A), transposition(B)
    return gemm!(ta * tb, C, left, right, size(A, 2), ComplexF64(α), ComplexF64(β))
end

"Multiply matrices or batches, with `terms` terms in each sum, and say whether a library did."
function gemm!(
    options::String,
    C::AbstractArray{T},
    @nospecialize(A::AbstractArray),
    @nospecialize(B::AbstractArray),
    terms::Int,
    α::ComplexF64,
    β::ComplexF64,
)::Bool where {T}
    sizes, batch = (size(C, 1), size(C, 2), terms), size(C, 3)
    if T !== ComplexF16
        inputs = (with_eltype(T, A), with_eltype(T, B))
        is_done = dense!("gemm", options, sizes, inputs, (C,); batch, α, β, optional = true)
        foreach((copy, X) -> copy === X || unsafe_free!(copy), inputs, (A, B))
        is_done && return true
    end
    # A library with no product of Float16s has one of Float32s.
    at_least_single(T) === T && return false
    wide = packed(C, at_least_single(T))
    is_done = gemm!(options, wide, A, B, terms, α, β)
    is_done && copyto!(C, wide)
    unsafe_free!(wide)
    return is_done
end
