# Sparse matrices, compressed by rows or by columns, and their products with dense arrays.
#
# Nothing here needs SparseArrays, which is slow to load. Its extension adds the conversions.
module Sparse

using Base.Broadcast: Broadcasted, broadcasted
using LinearAlgebra: LinearAlgebra, Adjoint, Diagonal, Transpose, UniformScaling

using ...Internals: Internals
using ...oneL0: DeviceBuffer
using ...Runtime: is_capturing, task_stream
using ...Device: AS, LOCAL_MEM_FENCE, barrier, get_group_id, get_local_id, oneDeviceVector
using ...Device: oneLocalArray
using ...Launch: Groups, launch_kernel
using ...oneArrays: GROUP_ITEMS, SCALAR_INDEXING, SCALAR_SETTING, at_least_single, borrow
using ...oneArrays: foreach_index, in_precision, launch_in_groups, oneMatrix, oneVector
using ...oneArrays: quotient_remainder, require_device, retained, scalar_setting, separate
using ...oneArrays: Flipped, show_elements, tuning, unrolled, when_reached
import ...Runtime: device
import ...Launch: kernel_convert
import ...oneArrays: oneArray, unsafe_free!

export oneAbstractSparseMatrix, oneSparseMatrixCSC, oneSparseMatrixCSR

include("type.jl")
include("rows.jl")
include("convert.jl")
include("kernel.jl")
include("product.jl")
include("elementwise.jl")
include("linalg.jl")
include("show.jl")

end
