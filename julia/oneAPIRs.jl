"""
Run Julia code on a GPU, or on the CPU, through Level Zero. Start with [`oneArray`](@ref) and
[`@oneapi`](@ref).
"""
module oneAPIRs

include("version.jl")
require_julia(VERSION)

# Each of these modules imports only from those before it.
include("internals.jl")
include("oneL0.jl")
include("runtime/runtime.jl")
include("device/device.jl")
include("compiler/compiler.jl")
include("launch/launch.jl")
include("array/array.jl")
include("numerics/numerics.jl")

# What a layer exports or makes public, the package does too.
for layer in (Runtime, Device, Compiler, Launch, oneArrays, Numerics), name in names(layer)
    name === nameof(layer) && continue
    @eval using .$(nameof(layer)): $name
    eval(Expr(Base.isexported(layer, name) ? :export : :public, name))
end

export oneAPIBackend, oneL0

include("aliases.jl")
include("backend.jl")
include("precompile/precompile.jl")

end
