# Adapt.jl's rules for sparse matrices, which stay sparse on their way to the device and back.
module AdaptSparseArraysExt

using Adapt: Adapt
using oneAPIRs: oneAbstractSparseMatrix, oneArray
using SparseArrays: SparseMatrixCSC

# Adapt.jl names the elements' type, if it names one, as the parameter of an array type.
Adapt.adapt_storage(::Type{<:oneArray}, A::SparseMatrixCSC) = oneArray(A)
Adapt.adapt_storage(::Type{<:oneArray{T}}, A::SparseMatrixCSC) where {T} = oneArray{T}(A)

Adapt.adapt_storage(::Type{<:oneArray}, A::oneAbstractSparseMatrix) = A
function Adapt.adapt_storage(::Type{<:oneArray{T}}, A::oneAbstractSparseMatrix) where {T}
    return eltype(A) === T ? A : oneArray{T}(A)
end

Adapt.adapt_storage(::Type{Array}, A::oneAbstractSparseMatrix) = SparseMatrixCSC(A)
Adapt.adapt_storage(::Type{<:Array{T}}, A::oneAbstractSparseMatrix) where {T} = SparseMatrixCSC{T}(
    A,
)

end
