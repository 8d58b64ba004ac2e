# Numerical methods on `oneArray`s: what LinearAlgebra, AbstractFFTs and SparseArrays ask of a device.
module Numerics

include("sparse/sparse.jl")
using .Sparse
export oneAbstractSparseMatrix, oneSparseMatrixCSC, oneSparseMatrixCSR

end
