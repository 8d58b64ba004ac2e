"""
Run Julia code on a GPU, or on the CPU, through Level Zero. Start with [`oneArray`](@ref) and
[`@oneapi`](@ref).
"""
module oneAPIRs

include("version.jl")
require_julia(VERSION)

include("runtime/runtime.jl")
include("device/device.jl")
include("compiler/compiler.jl")
include("launch/launch.jl")
include("array/array.jl")
include("precompile/precompile.jl")

end
