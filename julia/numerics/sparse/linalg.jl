# Scaling and shifting a sparse matrix, and its diagonal, sums and norms.

LinearAlgebra.rmul!(A::oneAbstractSparseMatrix, x::Number) = (LinearAlgebra.rmul!(A.nzVal, x); A)
LinearAlgebra.lmul!(x::Number, A::oneAbstractSparseMatrix) = (LinearAlgebra.lmul!(x, A.nzVal); A)

"Set the values of `dest`, which has the pattern of `A`, to those of `D * A` or of `A * D`."
function scale_entries!(
    dest::oneAbstractSparseMatrix,
    A,
    D::Diagonal,
    ::Val{is_left},
) where {is_left}
    Internals.matmul_size_check((is_left ? (size(D), size(A)) : (size(A), size(D)))...)
    require_device(D.diag)
    new, old, factors = dest.nzVal, A.nzVal, separate(dest.nzVal, D.diag)
    foreach_entry(A) do i, j, k
        @inbounds new[k] = is_left ? factors[i] * old[k] : old[k] * factors[j]
    end
    return dest
end

LinearAlgebra.lmul!(D::Diagonal, A::oneAbstractSparseMatrix) = scale_entries!(A, A, D, Val(true))
LinearAlgebra.rmul!(A::oneAbstractSparseMatrix, D::Diagonal) = scale_entries!(A, A, D, Val(false))

function Base.:*(D::Diagonal, A::oneAbstractSparseMatrix)
    return scale_entries!(
        similar(A, Internals.promote_op(*, eltype(D), eltype(A))),
        A,
        D,
        Val(true),
    )
end
function Base.:*(A::oneAbstractSparseMatrix, D::Diagonal)
    return scale_entries!(
        similar(A, Internals.promote_op(*, eltype(A), eltype(D))),
        A,
        D,
        Val(false),
    )
end

function LinearAlgebra.diag(A::oneAbstractSparseMatrix, k::Integer = 0)
    above, left = max(-Int(k), 0), max(Int(k), 0)
    diagonal = similar(A.nzVal, max(minimum(size(A) .- (above, left)), 0))
    foreach_index(i -> (@inbounds diagonal[i] = A[above + i, left + i]), length(diagonal))
    return diagonal
end

"`J` as a matrix of the size and format of `A`."
function sparse_identity(J::UniformScaling, A::AnySparse)
    n = LinearAlgebra.checksquare(A)
    Format = format(stored(A)){eltype(J), eltype(indices(stored(A)))}
    return Format(1:(n + 1), 1:n, fill!(Buffer{eltype(J)}(undef, n), J.λ), (n, n))
end

# LinearAlgebra expresses `J + A` and `A - J` through the first.
Base.:+(A::AnySparse, J::UniformScaling) = A + sparse_identity(J, A)
Base.:-(J::UniformScaling, A::AnySparse) = sparse_identity(J, A) - A

LinearAlgebra.issymmetric(A::oneAbstractSparseMatrix) = A == transpose(A)
LinearAlgebra.ishermitian(A::oneAbstractSparseMatrix) = A == A'

function Base.sum(A::oneAbstractSparseMatrix; dims::Union{Colon, Integer} = :)
    dims isa Colon && return sum(A.nzVal)
    dims in 1:2 ||
        throw(ArgumentError("a sparse matrix is summed along dimension 1 or 2, not $dims"))
    # The factor has the type of a sum, which for small integers is wider than theirs.
    T = Internals.promote_op(Internals.add_sum, eltype(A), eltype(A))
    units(sizes...) = fill!(similar(A.nzVal, T, sizes), one(T))
    return dims == 1 ? units(1, size(A, 1)) * A : A * units(size(A, 2), 1)
end

function LinearAlgebra.norm(A::oneAbstractSparseMatrix, p::Real = 2)
    # Only a negative `p` takes any notice of the zeros.
    result = LinearAlgebra.norm(A.nzVal, p)
    return p < 0 && A.nnz < length(A) ? zero(result) : result
end
