# The QR factorisation, as Householder reflectors: the one form that every device's library has.

const oneQR{T} = QR{T, <:Strided{T, 2}}
const oneQ{T} = QRPackedQ{T, <:Strided{T, 2}}

# The libraries choose their own blocks.
function LinearAlgebra.qr!(A::Strided{T, 2}, ::NoPivot; blocksize::Integer = 0) where {T <:
    BlasFloat}
    return QR(LAPACK.geqrf!(A, similar(A, minimum(size(A))))...)
end

function LinearAlgebra.qr!(::Strided{T, 2}, ::LinearAlgebra.ColumnNorm) where {T <: BlasFloat}
    throw_unavailable("a pivoted QR factorisation, which `A \\ B` and `svd` do without")
end

for T in BLAS_TYPES
    @eval function LAPACK.geqrf!(A::Strided{$T, 2}, τ::Strided{$T, 1})
        length(τ) == minimum(size(A)) ||
            throw(DimensionMismatch("τ has length $(length(τ)), but needs $(minimum(size(A)))"))
        dense!("geqrf", "", (size(A)..., 1), (), (A, τ))
        return A, τ
    end

    @eval function LAPACK.orgqr!(A::Strided{$T, 2}, τ::Strided{$T, 1}, k::Integer = length(τ))
        m, n = size(A, 1), minimum(size(A))
        0 <= k <= min(n, length(τ)) || throw(DimensionMismatch("there are not $k reflectors"))
        k == 0 && copyto!(A, identity_matrix(A, $T, size(A)...))
        dense!("orgqr", "", (m, n, Int(k)), (), (A, τ))
        return n < size(A, 2) ? A[:, 1:n] : A
    end

    # `C` may be on the host, since that is how LinearAlgebra converts a `Q`, indexes it and compares it.
    @eval function LAPACK.ormqr!(
        side::AbstractChar,
        trans::AbstractChar,
        A::Strided{$T, 2},
        τ::AbstractVector{$T},
        C::AbstractVecOrMat{$T},
    )
        order = size(C, side == 'L' ? 1 : 2)
        order == size(A, 1) && length(τ) <= minimum(size(A)) ||
            throw(DimensionMismatch(
                "cannot apply $(length(τ)) reflectors of length $(size(A, 1)) to $order elements",
            ))
        options = string(side, $(T <: Real) && trans == 'T' ? 'C' : trans)
        dense!("ormqr", options, (size(C, 1), size(C, 2), length(τ)), (A, τ), (C,))
        return C
    end
end

# As with `Matrix`, these are the thin factor, and `Q * I` is the square one.
oneArray(Q::oneQ{T}) where {T} = lmul!(Q, identity_matrix(Q.factors, T, size(Q, 1), length(Q.τ)))
(::Type{A})(Q::oneQ) where {A <: oneArray} = convert(A, oneArray(Q))

function Base.:*(Q::oneQ{T}, factor::Number) where {T}
    return lmul!(Q, identity_matrix(Q.factors, T, size(Q)...)) .* factor
end

function LinearAlgebra.ldiv!(F::oneQR{T}, B::Strided{T, 2}) where {T}
    m, n = size(F)
    m >= n && return @invoke ldiv!(F::QR{T}, B::AbstractMatrix{T})
    return when_reached(solve_wide!, F, B)::typeof(B)
end

# A wide system has many solutions. The shortest comes from factorising the adjoint of `R`.
function solve_wide!(F::oneQR, B::AbstractMatrix)
    m, n = size(F)
    size(B, 1) >= n || require_rows(B, n)
    lmul!(F.Q', view(B, 1:m, :))
    fill!(view(B, (m + 1):n, :), 0)
    ldiv!(qr(F.R')', view(B, 1:n, :))
    return B
end

function Base.inv(F::oneQR{T}) where {T}
    n = LinearAlgebra.checksquare(F)
    return ldiv!(F, identity_matrix(F.factors, T, n, n))
end
