# `\`, `inv` and determinants of matrices, which choose a factorisation. LinearAlgebra expresses `/`
# through `\`.

const Plain = Union{ViewedMatrix, Flipped{ViewedMatrix}}
const RightSide = Union{ViewedVecOrMat, Flipped{ViewedVecOrMat}, oneStructured, oneDiagonal}

Base.:\(A::Plain, B::RightSide) = solve(A, B)
Base.:\(A::oneHermOrSym, B::Union{ViewedMatrix, Flipped{ViewedVecOrMat}}) = solve(A, B)

function solve(A::AbstractMatrix, B::AbstractVecOrMat)
    require_rows(B, size(A, 1))
    T = float(promote_type(eltype(A), eltype(B)))
    X = similar(storage(B), T, (size(A, 2), Base.tail(size(B))...))
    size(A, 1) == size(A, 2) || return when_reached(least_squares!, X, A, B)::typeof(X)
    F = LinearAlgebra.lu!(packed(A, T))
    ldiv!(F, copyto!(X, B))
    foreach(unsafe_free!, (F.factors, F.ipiv))
    return X
end

# A factorisation's `\` starts from this, to make room for a solution that is longer than `B`.
function Internals._zeros(::Type{T}, b::AnyOneVector, n::Integer) where {T}
    return fill!(similar(b, T, max(length(b), n)), zero(T))
end
function Internals._zeros(::Type{T}, B::Union{AnyOneMatrix, oneStructured}, n::Integer) where {T}
    return fill!(similar(storage(B), T, max(size(B, 1), n), size(B, 2)), zero(T))
end

"""
Set `X` to the shortest of the least-squares solutions. LinearAlgebra finds it by a pivoted QR factorisation, which the
devices' libraries lack. The plain one serves unless it shows that the matrix is near to losing rank.
"""
function least_squares!(X::oneArray{T}, A::AbstractMatrix, B::AbstractVecOrMat) where {T}
    is_tall, right_side = size(A, 1) > size(A, 2), packed(B, T)
    F = LinearAlgebra.qr!(packed(is_tall ? A : A', T))
    sizes, rounding = abs.(parent(host_diagonal(F.factors))), eps(real(T))
    if !isempty(sizes) && minimum(sizes) <= sqrt(rounding) * maximum(sizes)
        G = when_reached(LinearAlgebra.svd!, packed(A, T))
        return copyto!(X, shortest_solution(G, right_side, maximum(size(A)) * rounding))
    end
    return copyto!(X, when_reached(\, is_tall ? F : F', right_side))
end

function Base.inv(A::Strided{<:Any, 2})
    LinearAlgebra.checksquare(A)
    F = lu(A)
    return ldiv!(F, identity_matrix(A, eltype(F), size(A)...))
end

Base.inv(A::Symmetric{<:Any, <:Strided{<:Any, 2}}) = Symmetric(inv(packed(A)), Symbol(A.uplo))
function Base.inv(A::Hermitian{<:Any, <:Strided{<:Any, 2}})
    return Hermitian(make_diagonal_real!(inv(packed(A))), Symbol(A.uplo))
end

LinearAlgebra.det(A::ViewedMatrix) = LinearAlgebra.det(lu(A; check = false))
LinearAlgebra.logabsdet(A::Plain) = LinearAlgebra.logabsdet(lu(A; check = false))
