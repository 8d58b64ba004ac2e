# From a Julia call to a launch: convert the arguments, find the kernel, hand both to the runtime.
module Launch

using LinearAlgebra: LinearAlgebra

using ..Internals: Internals
using ..oneL0: ZePtr
using ..Runtime: BY_VALUE, LOCAL_BYTES, MemoryHandle, NativeKernel, POINTER, Parameter, USES, device
using ..Runtime: launch, launch_over, note_launch, oneDevice, oneStream, task_stream
using ..Device: AS, oneDeviceArray
using ..Compiler: CompiledKernel, add_to_block!, compile, is_current, is_reflecting, reflect

export @oneapi, kernel_convert, zefunction
public KernelAdaptor, launch_configuration

include("convert.jl")
include("cache.jl")
include("shape.jl")
include("kernel.jl")
include("macro.jl")
include("spirv.jl")

end
