# The Rust runtime as Julia sees it: handles, waiting, and which task uses which stream.

using Libdl: Libdl, dlopen, dlsym

export oneL0

include("oneL0.jl")
using .oneL0: AbstractBuffer, DeviceBuffer, HostBuffer, SharedBuffer, ZePtr

include("library.jl")
include("abi.jl")
include("errors.jl")
