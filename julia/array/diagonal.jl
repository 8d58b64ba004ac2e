# `Diagonal` matrices over device vectors, and the identity `I`.

diagonal_row(D::Diagonal) = permutedims(D.diag)

for Result in (AnyOneVector, AnyOneMatrix)
    @eval function LinearAlgebra.mul!(C::$Result, D::oneDiagonal, B::$Result, α::Number, β::Number)
        Internals.matmul_size_check(size(C), size(D), size(B))
        iszero(α) && return Internals._rmul_or_fill!(C, β)
        return C .= scale_and_add.(D.diag .* B, α, C, β)
    end
end

function LinearAlgebra.mul!(C::AnyOneMatrix, A::AnyOneMatrix, D::oneDiagonal, α::Number, β::Number)
    Internals.matmul_size_check(size(C), size(A), size(D))
    iszero(α) && return Internals._rmul_or_fill!(C, β)
    return C .= scale_and_add.(A .* diagonal_row(D), α, C, β)
end

for Result in (AnyOneMatrix, oneDiagonal)
    @eval function LinearAlgebra.mul!(
        C::$Result,
        A::oneDiagonal,
        B::oneDiagonal,
        α::Number,
        β::Number,
    )
        Internals.matmul_size_check(size(C), size(A), size(B))
        iszero(α) && return Internals._rmul_or_fill!(C, β)
        product = Diagonal(A.diag .* B.diag)
        C isa Diagonal ?
            (C.diag .= scale_and_add.(product.diag, α, C.diag, β)) :
            (C .= scale_and_add.(product, α, C, β))
        unsafe_free!(product.diag)
        return C
    end
end

function LinearAlgebra.mul!(C::oneDiagonal, A::AnyOneMatrix, B::AnyOneMatrix, α::Number, β::Number)
    product = mul!(oneArray(C), A, B, α, β)
    LinearAlgebra.isdiag(product) || throw(ArgumentError("the product is not diagonal"))
    copy_all!(C.diag, LinearAlgebra.diagview(product))
    return C
end

LinearAlgebra.lmul!(D::oneDiagonal, B::AnyOneVecOrMat) = mul!(B, D, B)
LinearAlgebra.rmul!(A::AnyOneMatrix, D::oneDiagonal) = mul!(A, A, D)

function check_invertible(D::Diagonal)
    position = findfirst(iszero, D.diag)
    isnothing(position) || throw(LinearAlgebra.SingularException(position))
    return
end

function LinearAlgebra.ldiv!(X::AnyOneVecOrMat, D::oneDiagonal, B::AbstractVecOrMat)
    Internals.matmul_size_check(size(X), size(D), size(B))
    check_invertible(D)
    return X .= D.diag .\ B
end

function Internals._rdiv!(X::AnyOneVecOrMat, A::AbstractVecOrMat, D::oneDiagonal)
    Internals.matmul_size_check(size(X), size(A), size(D))
    check_invertible(D)
    return X .= A ./ diagonal_row(D)
end

const Band = Pair{<:Integer, <:AnyOneVector}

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

Base.inv(D::oneDiagonal) = (check_invertible(D); Diagonal(inv.(D.diag)))

function LinearAlgebra.cholesky!(
    D::oneDiagonal,
    ::LinearAlgebra.NoPivot = LinearAlgebra.NoPivot();
    check::Bool = true,
)
    failed = something(findfirst(x -> !(isreal(x) && real(x) > 0), D.diag), 0)
    check && failed > 0 && throw(LinearAlgebra.PosDefException(failed))
    done = view(D.diag, 1:(failed > 0 ? failed - 1 : length(D.diag)))
    done .= sqrt.(done)
    return LinearAlgebra.Cholesky(D, 'U', failed)
end

scaled_identity(λ, I::CartesianIndex{2}) = ifelse(I[1] == I[2], λ, zero(λ))

function Base.copyto!(A::AnyOneMatrix, J::UniformScaling)
    λ = convert(eltype(A), J.λ)
    return tabulate!(I -> scaled_identity(λ, I), A)
end

function LinearAlgebra.mul!(C::AnyOneMatrix, s::Number, J::UniformScaling, α::Number, β::Number)
    LinearAlgebra.checksquare(C)
    LinearAlgebra.diagview(Internals._rmul_or_fill!(C, β)) .+= convert(eltype(C), s * J.λ * α)
    return C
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

for unit in (:one, :oneunit)
    @eval function Base.$unit(A::AnyOneMatrix)
        LinearAlgebra.checksquare(A)
        return copyto!(similar(A, typeof($unit(eltype(A)))), UniformScaling($unit(eltype(A))))
    end
end
