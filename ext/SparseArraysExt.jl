# SparseArrays' matrices to and from the device, and its accessors for the device's.
module SparseArraysExt

using LinearAlgebra: Adjoint, Hermitian, LowerTriangular, Symmetric, Transpose, UpperTriangular
using oneAPIRs: oneAbstractSparseMatrix, oneMatrix, oneSparseMatrixCSC
using oneAPIRs.oneArrays: AnyOneMatrix, copy_block!
using oneAPIRs.Numerics.Sparse: AnySparse, ByRows, Compressed, FlippedSparse, buffers, entries
using oneAPIRs.Numerics.Sparse: foreach_entry, indices, pointers, stored
using SparseArrays: SparseArrays, SparseMatrixCSC, nonzeros, rowvals, sparse
import oneAPIRs: oneArray

const Wrapped = Union{
    Adjoint{<:Any, S},
    Transpose{<:Any, S},
    Symmetric{<:Any, S},
    Hermitian{<:Any, S},
    LowerTriangular{<:Any, S},
    UpperTriangular{<:Any, S},
    SubArray{<:Any, 2, S},
} where {S <: SparseMatrixCSC}
const HostSparse = Union{SparseMatrixCSC, Wrapped}

function (::Type{S})(source::HostSparse) where {S <: oneAbstractSparseMatrix}
    A = source isa SparseMatrixCSC ? source : sparse(source)
    # The columns of the transpose are the rows. Unlike `transpose`, this leaves each value alone.
    lines = S <: ByRows ? permutedims(A) : A
    return S(lines.colptr, rowvals(lines), nonzeros(lines), size(A))
end

oneArray(A::HostSparse) = oneSparseMatrixCSC(A)
oneArray{T}(A::HostSparse) where {T} = oneSparseMatrixCSC{T}(A)

# A conversion must give the type that it names, so this one asks for a dense matrix.
Base.convert(::Type{D}, A::HostSparse) where {D <: oneArray} = convert(D, oneMatrix(A))

function Base.copyto!(
    dest::AnyOneMatrix,
    to::CartesianIndices{2},
    A::SparseMatrixCSC,
    from::CartesianIndices{2},
)
    return copy_block!(dest, to, A, from)
end

SparseArrays.sparse(A::AnySparse) = copy(A)
SparseArrays.sparse(A::oneMatrix) = oneSparseMatrixCSC(A)

function SparseArrays.SparseMatrixCSC(source::AnySparse)
    A = source isa FlippedSparse ? copy(source) : source
    dims = A isa ByRows ? reverse(size(A)) : size(A)
    lines = SparseMatrixCSC(dims..., map(Array, buffers(A))...)
    return A isa ByRows ? permutedims(lines) : lines
end
function SparseArrays.SparseMatrixCSC{Tv}(A::AnySparse) where {Tv}
    return convert(SparseMatrixCSC{Tv}, SparseMatrixCSC(A))
end
function SparseArrays.SparseMatrixCSC{Tv, Ti}(A::AnySparse) where {Tv, Ti}
    return convert(SparseMatrixCSC{Tv, Ti}, SparseMatrixCSC(A))
end

SparseArrays.issparse(::Compressed) = true
SparseArrays.nnz(A::Compressed) = A.nnz
SparseArrays.nnz(A::FlippedSparse) = stored(A).nnz
SparseArrays.nonzeros(A::Compressed) = A.nzVal
SparseArrays.rowvals(A::Compressed) = A.rowVal

# For a matrix that is stored by rows, these are the entries of a row.
Base.@propagate_inbounds SparseArrays.nzrange(A::Compressed, i::Integer) = entries(
    pointers(A),
    Int(i),
)

function SparseArrays.findnz(source::oneAbstractSparseMatrix)
    # SparseArrays lists the entries column by column.
    A = oneSparseMatrixCSC(source)
    columns = similar(indices(A))
    foreach_entry((_, j, k) -> (@inbounds columns[k] = j), A)
    return copy(indices(A)), columns, nonzeros(A)
end

end
