# The LU factorisation. Its factors and its pivots stay on the device.

const oneLU{T} = LU{T, <:Strided{T, 2}}
const Pivoting = Union{RowMaximum, NoPivot, LinearAlgebra.RowNonZero}
const oneHermOrSym{T} = HermOrSym{T, <:AnyOneMatrix}

function LinearAlgebra.lu!(
    A::Strided{T, 2},
    ::RowMaximum;
    check::Bool = true,
    allowsingular::Bool = false,
) where {T <: BlasFloat}
    pivots = similar(A, Int, minimum(size(A)))
    if !require_finite(A, A, check)
        # cuSOLVER turns NaNs into zeros, and so would give factors and a determinant that look sound.
        when_reached(fill!, A, NaN)
        return LU(A, copyto!(pivots, collect(eachindex(pivots))), 0)
    end
    status = new_status()
    dense!("getrf", "", (size(A)..., 1), (), (A, pivots, status))
    return LU(
        A,
        pivots,
        conclude(info -> SingularException(info), status, A, check && !allowsingular),
    )
end

function Internals.generic_lufact!(A::Strided{T, 2}, pivot::Pivoting; _...) where {T}
    throw_unavailable("an LU factorisation of $(T)s with $pivot")
end

# No device's library has the Bunch-Kaufman factorisation, so a symmetric matrix is solved as any other.
Internals._factorize(A::oneHermOrSym; check::Bool = true) = lu(A; check)
function LinearAlgebra.lu(
    A::oneHermOrSym{T},
    pivot::RowMaximum = RowMaximum();
    options...,
) where {T}
    return LinearAlgebra.lu!(packed(A, float(T)), pivot; options...)
end

for T in BLAS_TYPES
    @eval function LAPACK.getrs!(
        trans::AbstractChar,
        A::Strided{$T, 2},
        pivots::AbstractVector{Int},
        B::StridedColumns{$T},
    )
        n = LinearAlgebra.checksquare(A)
        require_rows(B, n)
        length(pivots) == n ||
            throw(DimensionMismatch("$n rows need as many pivots, not $(length(pivots))"))
        dense!("getrs", string(trans), (n, size(B, 2), 1), (A, pivots), (B,))
        return B
    end

    @eval function LAPACK.getri!(A::Strided{$T, 2}, pivots::AbstractVector{Int})
        return copyto!(A, LAPACK.getrs!('N', A, pivots, identity_to_solve(A)))
    end
end

const FlippedLU = Union{
    LinearAlgebra.AdjointFactorization{<:Any, <:oneLU},
    LinearAlgebra.TransposeFactorization{<:Any, <:oneLU},
}

function LinearAlgebra.rdiv!(B::ViewedMatrix, F::Union{oneLU, FlippedLU})
    flip = F isa LinearAlgebra.TransposeFactorization ? transpose : adjoint
    return copyto!(B, flip(ldiv!(flip(F), packed(flip(B)))))
end

function Base.getproperty(F::oneLU{T}, name::Symbol) where {T}
    name in (:L, :U, :p, :P) || return getfield(F, name)
    A, (m, n) = getfield(F, :factors), size(F)
    if name === :L
        return tabulate!(I -> I[1] > I[2] ? A[I] : T(I[1] == I[2]), similar(A, m, min(m, n)))
    elseif name === :U
        return tabulate!(I -> I[1] <= I[2] ? A[I] : zero(T), similar(A, min(m, n), n))
    end
    rows = collect(1:m)
    for (row, pivot) in enumerate(Array(getfield(F, :ipiv)))
        rows[row], rows[pivot] = rows[pivot], rows[row]
    end
    return name === :p ? rows : identity_matrix(A, T, m, m)[rows, :]
end

function determinant_part(F::oneLU)::LU
    LinearAlgebra.checksquare(F)
    return LU(host_diagonal(F.factors), Array(F.ipiv), F.info)
end

LinearAlgebra.det(F::oneLU) = LinearAlgebra.det(determinant_part(F))
LinearAlgebra.logabsdet(F::oneLU) = LinearAlgebra.logabsdet(determinant_part(F))
