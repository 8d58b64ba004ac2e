# What a kernel can call: arrays, indices, barriers, atomics, printing, and the methods that stand
# in for those of Base that cannot run on a device.
module Device

using LinearAlgebra: Adjoint, Transpose
using Random: Random

using ..Internals: Internals, LLVMPtr
using ..oneL0: ZePtr
using ..Runtime: MemoryHandle

export oneDeviceArray, oneDeviceVector, oneDeviceMatrix, oneLocalArray
export get_work_dim, get_global_id, get_global_size, get_global_offset, get_global_linear_id
export get_local_id, get_local_size, get_enqueued_local_size, get_local_linear_id
export get_group_id, get_num_groups
export get_sub_group_id, get_sub_group_local_id, get_sub_group_size, get_max_sub_group_size
export get_num_sub_groups, get_enqueued_num_sub_groups, sub_group_shuffle, sub_group_shuffle_xor
export AS, barrier, work_group_barrier, sub_group_barrier
export atomic_work_item_fence, mem_fence, read_mem_fence, write_mem_fence
public @device_override, LOCAL_MEM_FENCE, GLOBAL_MEM_FENCE
public clz, ctz, mad, popcount, rsqrt
public atomic_add!, atomic_sub!, atomic_inc!, atomic_dec!, atomic_min!, atomic_max!
public atomic_and!, atomic_or!, atomic_xor!, atomic_xchg!, atomic_cmpxchg!
public @atomic, AtomicError, @print, @println, @printf, @show

include("intrinsic.jl")
include("pointer.jl")
include("array.jl")
include("indices.jl")
include("fences.jl")
include("cooperation.jl")
include("atomics.jl")
include("updates.jl")
include("printing.jl")
include("random.jl")
include("elementary.jl")
include("float32.jl")
include("float64.jl")
include("integers.jl")
include("opencl.jl")
include("blas.jl")
include("heapless.jl")

end
