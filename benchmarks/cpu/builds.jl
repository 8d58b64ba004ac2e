# From a small kernel's SPIR-V to a kernel that can be launched, with nothing in the disk cache.

using oneAPIRs

include("../launch/sampling.jl")

# The other checkout may have no submodules.
part(name::Symbol)::Module = isdefined(oneAPIRs, name) ? getfield(oneAPIRs, name) : oneAPIRs

# The constant makes a module that no cache has seen.
shift!(a, ::Val{N}) where {N} = (i = get_global_id(); i <= length(a) && (a[i] += N); nothing)

function build_time(a::oneVector)::Float64
    signature = Tuple{typeof(shift!), typeof(kernel_convert(a)), Val{rand(Float32)}}
    (; spirv, name, parameters, indirect) = part(:Compiler).compile(signature, true)
    build = part(:Runtime).NativeKernel
    return nanoseconds(_ -> build(device(), spirv, name, parameters, indirect), 1)
end

let a = oneAPIRs.zeros(Float32, 1)
    first, further = build_time(a), [build_time(a) for _ in 1:9]
    report("building a small kernel", further)
    report("building the first kernel in a process", first)
end
