# The Cholesky factorisation.

const oneCholesky{T} = Cholesky{T, <:Strided{T, 2}}

"A Hermitian matrix, real or complex, that a library can work on."
const StridedHermitian = Union{
    Symmetric{T, <:Strided{T, 2}} where {T <: BlasReal},
    Hermitian{T, <:Strided{T, 2}} where {T <: BlasFloat},
}

function LinearAlgebra.cholesky!(A::StridedHermitian, ::NoPivot = NoPivot(); check::Bool = true)
    data, status = make_diagonal_real!(parent(A)), new_status()
    dense!("potrf", string(A.uplo), (size(A)..., 1), (), (data, status))
    return Cholesky(data, A.uplo, conclude(info -> PosDefException(info), status, data, check))
end

for T in BLAS_TYPES
    @eval function LAPACK.potrs!(uplo::AbstractChar, A::Strided{$T, 2}, B::StridedColumns{$T})
        require_rows(B, LinearAlgebra.checksquare(A))
        uplo in "UL" || throw(ArgumentError("uplo must be 'U' or 'L', not $(repr(uplo))"))
        for trans in (uplo == 'U' ? "CN" : "NC")
            dense!("trsm", string('L', uplo, trans, 'N'), (size(B, 1), size(B, 2), 1), (A,), (B,))
        end
        return B
    end

    @eval function LAPACK.potri!(uplo::AbstractChar, A::Strided{$T, 2})
        return make_diagonal_real!(copyto!(A, LAPACK.potrs!(uplo, A, identity_to_solve(A))))
    end
end

determinant_part(F::oneCholesky)::Cholesky = Cholesky(host_diagonal(F.factors), F.uplo, F.info)

LinearAlgebra.det(F::oneCholesky) = LinearAlgebra.det(determinant_part(F))
LinearAlgebra.logdet(F::oneCholesky) = LinearAlgebra.logdet(determinant_part(F))
