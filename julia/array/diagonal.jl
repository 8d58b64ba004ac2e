# `Diagonal` matrices over device vectors, and the identity `I`.

diagonal_row(D::Diagonal) = permutedims(D.diag)

for Result in (AnyOneVector, AnyOneMatrix)
    @eval function LinearAlgebra.mul!(C::$Result, D::oneDiagonal, B::$Result, α::Number, β::Number)
        Internals.matmul_size_check(size(C), size(D), size(B))
        iszero(α) && return Internals._rmul_or_fill!(C, β)
        return C .= update.(D.diag .* B, α, C, β)
    end
end

function LinearAlgebra.mul!(C::AnyOneMatrix, A::AnyOneMatrix, D::oneDiagonal, α::Number, β::Number)
    Internals.matmul_size_check(size(C), size(A), size(D))
    iszero(α) && return Internals._rmul_or_fill!(C, β)
    return C .= update.(A .* diagonal_row(D), α, C, β)
end

LinearAlgebra.lmul!(D::oneDiagonal, B::ViewedVecOrMat) = mul!(B, D, B)
LinearAlgebra.rmul!(A::ViewedMatrix, D::oneDiagonal) = mul!(A, A, D)

function check_invertible(D::Diagonal)
    position = findfirst(iszero, D.diag)
    isnothing(position) || throw(LinearAlgebra.SingularException(position))
    return
end

function LinearAlgebra.ldiv!(X::ViewedVecOrMat, D::oneDiagonal, B::AbstractVecOrMat)
    Internals.matmul_size_check(size(X), size(D), size(B))
    check_invertible(D)
    return X .= D.diag .\ B
end

function Internals._rdiv!(X::ViewedVecOrMat, A::AbstractVecOrMat, D::oneDiagonal)
    Internals.matmul_size_check(size(X), size(A), size(D))
    check_invertible(D)
    return X .= A ./ diagonal_row(D)
end

const Band = Pair{<:Integer, <:ViewedVector}

# Every form of `diagm` comes here.
function Internals._diagm(dims, band::Band, others::Band...)
    bands = (band, others...)
    T = promote_type(map(eltype ∘ last, bands)...)
    A = fill!(similar(last(band), T, Internals.diagm_size(dims, bands...)), zero(T))
    for (k, v) in bands
        view(A, LinearAlgebra.diagind(A, k)[eachindex(v)]) .+= v
    end
    return A
end

function LinearAlgebra.norm(D::oneDiagonal, p::Real = 2)
    return p < 0 ? norm(oneArray(D), p) : norm(D.diag, p)
end

Base.inv(D::oneDiagonal) = (check_invertible(D); Diagonal(inv.(D.diag)))

Base.Matrix{T}(D::oneDiagonal) where {T} = Matrix{T}(Diagonal(Array(D.diag)))

scaled_identity(λ, I::CartesianIndex{2}) = ifelse(I[1] == I[2], λ, zero(λ))

function Base.copyto!(A::AnyOneMatrix, J::UniformScaling)
    λ = convert(eltype(A), J.λ)
    return tabulate!(I -> scaled_identity(λ, I), A)
end

function Base.:+(A::AnyOneMatrix, J::UniformScaling)
    LinearAlgebra.checksquare(A)
    return ((x, I) -> I[1] == I[2] ? x + J.λ : oftype(x + J.λ, x)).(A, CartesianIndices(A))
end

Base.:-(J::UniformScaling, A::AnyOneMatrix) = -A + J

function Base.:(==)(A::oneMatrix, J::UniformScaling)
    return size(A, 1) == size(A, 2) &&
        mapreduce((x, I) -> x == scaled_identity(J.λ, I), &, A, CartesianIndices(A); init = true)
end

Base.isone(A::oneMatrix) = A == LinearAlgebra.I

function Base.one(A::AnyOneMatrix)
    LinearAlgebra.checksquare(A)
    return copyto!(similar(A, typeof(one(eltype(A)))), UniformScaling(one(eltype(A))))
end
