# Symmetric, Hermitian and triangular views of device matrices. Kernels read them as Base does,
# element by element, so these methods only keep LinearAlgebra from calling BLAS or looping.

Broadcast.BroadcastStyle(A::Type{<:oneStructured}) = style_of(storage_type(A), Val(2))

Base.Matrix{T}(A::oneStructured) where {T} = Matrix{T}(oneArray(A))

for (Result, Left, Right) in (
        (oneVector, oneStructured, oneVector),
        (oneMatrix, oneStructured, WholeMatrix),
        (oneMatrix, WholeMatrix, oneStructured),
    )
    @eval function LinearAlgebra.mul!(C::$Result, A::$Left, B::$Right, α::Number, β::Number)
        return multiply!(C, A, B, α, β)
    end
end

LinearAlgebra.lmul!(A::oneTriangular, B::oneVecOrMat) = mul!(B, A, copy(B))
LinearAlgebra.rmul!(A::oneMatrix, B::oneTriangular) = mul!(A, copy(A), B)

function LinearAlgebra.copytri!(
    A::ViewedMatrix,
    uplo::AbstractChar,
    conjugate::Bool = false,
    diag::Bool = false,
)
    LinearAlgebra.checksquare(A)
    uplo in ('U', 'L') ||
        throw(ArgumentError("uplo argument must be 'U' (upper) or 'L' (lower), got $uplo"))
    flip, upper = conjugate ? adjoint : transpose, uplo == 'U'
    foreach_index(size(A)) do I
        i, j = Tuple(I)
        (i == j ? diag : (i > j) == upper) && @inbounds A[i, j] = flip(A[j, i])
    end
    return A
end
