# From a Julia call to a launch: convert the arguments, find the kernel, hand both to the runtime.

using LinearAlgebra: LinearAlgebra

export @oneapi, kernel_convert, oneAPIBackend, zefunction
public KernelAdaptor, launch_configuration

include("convert.jl")
include("cache.jl")
include("shape.jl")
include("kernel.jl")
include("macro.jl")
include("spirv.jl")
include("backend.jl")
