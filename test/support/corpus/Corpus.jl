"""
Records the launches of a Julia program as cases that `oneapi-corpus` replays on any device.

A case holds kernels, launches, and the memory that they name as it was before and after. Loading
this module replaces the methods that build, launch and print, so the package itself carries no
hook. It records on the CPU device, whose memory the host can read where it lies.
"""
module Corpus

using SHA: sha1
using TOML: TOML
using oneAPIRs: oneAPIRs, CompiledKernel, Device, KernelException, KernelName, NativeKernel
using oneAPIRs: oneDeviceArray

include("gpu.jl")
include("layout.jl")
include("memory.jl")
include("case.jl")
include("record.jl")

"A module with the definitions of an example, whose `main()` is not run."
function load_example(name::String)::Module
    sandbox = Module()
    path = joinpath(pkgdir(oneAPIRs), "examples", "$name.jl")
    Base.include(code -> code == :(main()) ? nothing : code, sandbox, path)
    return sandbox
end

end
