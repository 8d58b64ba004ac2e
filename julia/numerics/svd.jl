# The singular value decomposition.

const oneSVD = SVD{<:Any, <:Any, <:AnyOneMatrix}

# Each library has its own algorithm, so `alg` is accepted and has no effect.
function LinearAlgebra.svd!(A::Strided{T, 2}; full::Bool = false, alg = nothing) where {T <:
    BlasFloat}
    m, n = size(A)
    isempty(A) &&
        return SVD(
            identity_matrix(A, T, m, full ? m : n),
            similar(A, real(T), 0),
            identity_matrix(A, T, n, n),
        )
    m >= n && return SVD(gesvd!(full ? "A" : "S", A)...)
    U, S, Vt = gesvd!(full ? "A" : "S", copy(A'))
    return SVD(copy(Vt'), S, copy(U'))
end

function LinearAlgebra.svd!(x::Strided{T, 1}; options...) where {T <: BlasFloat}
    return LinearAlgebra.svd!(reshape(packed(x), :, 1); options...)
end

function LinearAlgebra.svdvals!(A::Strided{T, 2}) where {T <: BlasFloat}
    return gesvd!("N", size(A, 1) >= size(A, 2) ? A : copy(A'))[2]
end

LinearAlgebra.svd(A::StridedHermitian; full::Bool = false) = LinearAlgebra.svd!(packed(A); full)
LinearAlgebra.svdvals!(A::StridedHermitian) = LinearAlgebra.svdvals!(packed(A))

# LinearAlgebra would take the largest singular value from the device by indexing.
function Internals.opnorm2(A::AnyOneMatrix)
    values = Array(LinearAlgebra.svdvals(A))
    return maximum(values; init = zero(eltype(values)))
end

function LinearAlgebra.rank(
    A::AnyOneMatrix;
    atol::Real = 0,
    rtol::Real = minimum(size(A)) * eps(real(float(eltype(A)))) * iszero(atol),
)::Int
    values = Array(LinearAlgebra.svdvals(A))
    return isempty(values) ? 0 : count(>(max(atol, rtol * first(values))), values)
end

"Decompose a matrix that is not wide, which is all that cuSOLVER takes."
function gesvd!(job::String, A::Strided{T, 2}) where {T}
    require_finite(A)
    m, n = size(A)
    U = similar(A, m, job == "A" ? m : job == "S" ? n : 0)
    S, Vt, status = similar(A, real(T), n), similar(A, n, job == "N" ? 0 : n), new_status()
    dense!("gesvd", job, (m, n, 1), (), (A, S, U, Vt, status))
    conclude(info -> LinearAlgebra.LAPACKException(info), status, S)
    return U, S, Vt
end

"The shortest least-squares solution, with singular values up to `cutoff` times the largest taken as zero."
function shortest_solution(F::oneSVD, B::AbstractVecOrMat, cutoff::Real)
    S, count = F.S, length(F.S)
    Y = view(F.U, :, 1:count)' * B
    tabulate!(I -> S[I[1]] > cutoff * S[1] ? Y[I] / S[I[1]] : zero(Y[I]), Y)
    return view(F.Vt, 1:count, :)' * Y
end

function LinearAlgebra.ldiv!(F::oneSVD, B::ViewedVecOrMat)
    m, n = size(F)
    size(B, 1) >= max(m, n) || require_rows(B, max(m, n))
    copyto!(view(B, 1:n, :), shortest_solution(F, view(B, 1:m, :), eps(eltype(F.S))))
    return B
end

function Base.inv(F::oneSVD)
    LinearAlgebra.checksquare(F)
    return ldiv!(F, identity_to_solve(Diagonal(F.S), eltype(F)))
end
