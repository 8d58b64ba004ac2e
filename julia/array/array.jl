# `oneArray`, and Base's array operations on it. A few generic kernels do all the device's work;
# the other files express Base's functions through them.
#
# Julia sorts the members of a `Union` by the names of their modules, and that order can decide which of
# two methods is the more specific. The methods here need `oneArray` to come after Base's types.
module oneArrays

using Base.Broadcast: Broadcasted, broadcasted, instantiate
using Base.Order: Ordering
using Base.ScopedValues: ScopedValue
using LinearAlgebra: LinearAlgebra, Adjoint, Diagonal, Transpose, UniformScaling, dot, mul!, norm
using LinearAlgebra: Bidiagonal, Hermitian, LowerTriangular, SymTridiagonal, Symmetric, Tridiagonal
using LinearAlgebra: UpperHessenberg, UpperTriangular
using Random: Random, AbstractRNG

using ..Internals: AbstractArrayOrBroadcasted, HermOrSym, Internals, ReinterpretArray, ReshapedArray
using ..Internals: AdjOrTransAbsMat, CodeInstance, MethodInstance, UpperOrLowerTriangular, ViewIndex
using ..Internals: reduce_first
using ..oneL0: AbstractBuffer, DeviceBuffer, HostBuffer, OutOfGPUMemoryError, SharedBuffer, ZePtr
using ..oneL0: oneL0
using ..Runtime:
    Allocation,
    INTEL,
    Context,
    checked,
    copy_bytes!,
    device_pointer,
    escape!,
    fill_bytes!
using ..Runtime: free!, host_pointer, host_read_pointer, is_capturing, is_from_here, oneDevice
using ..Runtime: overwritten, rearrange!, seed_kernels!, stream_for, task_stream, wrap_allocation
import ..Runtime: context, device
using ..Device: @device_override, @intrinsic, AS, LOCAL_MEM_FENCE, advance, atomic_cmpxchg!
using ..Device: atomic_max!, barrier, get_global_id, get_global_size, get_group_id, get_local_id
using ..Device: halves, linear_index, oneDeviceArray, oneLocalArray, philox, retype, store_element!
using ..Device: ElementRNG, atomic_add!, get_max_sub_group_size, get_sub_group_id
using ..Device: get_sub_group_local_id, sub_group_barrier, sub_group_shuffle
using ..Compiler: LIBRARIES, device_return_type, in_library, is_users, mentions
using ..Launch: @oneapi, Extent, Groups, KernelSlot, Verbatim, find_kernel, kernel_slots
using ..Launch: Envelope, field_value, launch_block, launch_configuration, launch_kernel
using ..Launch: hinted, zefunction
import ..Launch: GlobalArgument, check_argument, is_global_pointer, kernel_convert

export oneArray, oneMatrix, oneVecOrMat, oneVector, is_device, is_host, is_shared
public @allowscalar, dot!, fill, norm!, ones, rand, randn, seed!, unsafe_free!, zeros
public adopt_wrappers, allowscalar, buftype

include("supertype.jl")
include("sharing.jl")
include("type.jl")
include("wrappers.jl")
include("aliasing.jl")
include("mixing.jl")
include("offsets.jl")
include("pointers.jl")
include("scalar.jl")

include("kernels/tuning.jl")
include("kernels/map.jl")
include("kernels/map_long.jl")
include("kernels/map_short.jl")
include("kernels/groups.jl")
include("kernels/readers.jl")
include("results.jl")
include("kernels/reduce.jl")
include("kernels/total.jl")
include("kernels/partials.jl")
include("kernels/scan.jl")
include("kernels/scan_tiles.jl")
include("kernels/compact.jl")
include("kernels/compact_tiles.jl")
include("kernels/scatter.jl")
include("kernels/sort.jl")
include("kernels/radix.jl")
include("kernels/radix_line.jl")
include("kernels/radix_tiles.jl")
include("kernels/permute.jl")
include("kernels/random.jl")
include("kernels/product.jl")

include("construct.jl")
include("copy.jl")
include("resize.jl")
include("views.jl")
include("reinterpret.jl")
include("indexing.jl")
include("broadcast.jl")
include("operands.jl")
include("rearrange.jl")
include("joining.jl")
include("reductions.jl")
include("accumulate.jl")
include("search.jl")
include("sorting.jl")
include("distinct.jl")
include("linalg.jl")
include("totals.jl")
include("diagonal.jl")
include("matmul.jl")
include("random.jl")
include("show.jl")
include("adopting.jl")
include("forwarding.jl")
include("defining.jl")
include("deferring.jl")
include("holding.jl")
include("adoption.jl")
include("special.jl")
include("boxing.jl")

end
