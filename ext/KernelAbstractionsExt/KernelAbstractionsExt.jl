# The back end for KernelAbstractions.jl 0.9.
module KernelAbstractionsExt

using Adapt: Adapt, adapt
using KernelAbstractions: KernelAbstractions as KA, CompilerMetadata, Kernel
using KernelAbstractions.NDIteration: DynamicCheck, DynamicSize, NoDynamicCheck, StaticSize
using KernelAbstractions.NDIteration: blocks, expand, workitems
using oneAPIRs: @device_override, kernel_convert, oneAPIRs, oneArray, oneL0
using oneAPIRs.Launch: Groups, KernelSlot
using oneAPIRs.Runtime: NativeKernel, oneDevice
using StaticArrays: MArray

include("backend.jl")
include("language.jl")
include("plan.jl")
include("launch.jl")
include("precompile.jl")

__init__() = oneAPIRs.bind_backend(oneAPIBackend)

end
