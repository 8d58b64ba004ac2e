# Numerical methods on `oneArray`s: what LinearAlgebra, AbstractFFTs and SparseArrays ask of a device.
#
# The dense work is done by the device's own libraries, through rust/numerics. LinearAlgebra takes a
# `oneArray` for a strided array, and ends in LAPACK's routines. So the methods here mostly stand in for
# those, and otherwise only for the functions that would go through a matrix element by element.
module Numerics

using LinearAlgebra: LinearAlgebra, Adjoint, Cholesky, Diagonal, Eigen, Hermitian, LAPACK, LU
using LinearAlgebra: LowerTriangular, NoPivot, PosDefException, QR, RowMaximum, SVD
using LinearAlgebra: SingularException, Symmetric, Transpose, UnitLowerTriangular
using LinearAlgebra: UnitUpperTriangular, UpperTriangular, diag, ldiv!, lmul!, lu, mul!, qr

using ..Internals: BlasFloat, BlasReal, HermOrSym, Internals, QRPackedQ
using ..oneL0: ZeError
using ..Runtime: @checked, @query, @release, @resumable, Handle, MemoryHandle, Progress, Resource
using ..Runtime: THIS_PROCESS, device, is_capturing, is_from_here, ordinal, task_stream
import ..Runtime: destroy, noun
using ..oneArrays: AnyOneArray, AnyOneMatrix, AnyOneVecOrMat, AnyOneVector, Flipped, ViewedMatrix
using ..oneArrays: ViewedVecOrMat, allocation, at_least_single, byte_offset, foreach_index
using ..oneArrays: in_precision, map_arrays!, multiply!, oneDiagonal, oneMatrix, oneStructured
using ..oneArrays: oneTriangular, oneVector, require_one_based, same_elements, scale_and_add
using ..oneArrays: separate, start_address, storage, tabulate!, unsafe_free!, when_reached

using ..oneArrays: Float
import ..oneArrays: oneArray

public batched_gemm!

include("calls.jl")
include("checks.jl")
include("products.jl")
include("batched.jl")
include("triangular.jl")
include("lu.jl")
include("cholesky.jl")
include("qr.jl")
include("svd.jl")
include("eigen.jl")
include("division.jl")
include("fourier.jl")

include("sparse/sparse.jl")
using .Sparse
export oneAbstractSparseMatrix, oneSparseMatrixCSC, oneSparseMatrixCSR

end
