# The back end for KernelAbstractions.jl 0.9.
module KernelAbstractionsExt

using Adapt: Adapt, adapt
using KernelAbstractions: KernelAbstractions as KA, CompilerMetadata, Kernel
using KernelAbstractions.NDIteration: DynamicCheck, DynamicSize, NoDynamicCheck, StaticSize
using KernelAbstractions.NDIteration: blocks, expand, workitems
using oneAPIRs: oneAPIRs, @device_override, Device, Groups, KernelSlot, NativeKernel
using oneAPIRs: kernel_convert, oneArray, oneL0
using StaticArrays: MArray

include("backend.jl")
include("language.jl")
include("plan.jl")
include("launch.jl")
include("precompile.jl")

__init__() = oneAPIRs.bind_backend(oneAPIBackend)

end
