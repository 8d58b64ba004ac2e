"""
Run Julia code on a GPU, or on the CPU, through Level Zero. Start with [`oneArray`](@ref) and
[`@oneapi`](@ref).
"""
module oneAPIRs

include("runtime/runtime.jl")
include("device/device.jl")
include("compiler/compiler.jl")

end
