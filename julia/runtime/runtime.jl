# The Rust runtime as Julia sees it: handles, waiting, and which task uses which stream.
module Runtime

using Libdl: Libdl, dlopen, dlsym

using ..Internals: Internals
using ..oneL0: AbstractBuffer, DeviceBuffer, HostBuffer, OutOfGPUMemoryError, SharedBuffer, ZeError
using ..oneL0: ZePtr, oneL0

export context, context!, device, device!, devices, driver, driver!
export flush!, global_queue, global_stream, synchronize
public oneStream, record_event, wait_event, @spawn, @sync, capture, replay, with_native_handles
public BATCHING, POOL, pool_status, reclaim, trim_pools!, functional, stats, versioninfo
public @elapsed, @time, @profile

include("abi.jl")
include("location.jl")
include("library.jl")
include("errors.jl")
include("waiting.jl")
include("devices.jl")
include("reports.jl")
include("streams.jl")
include("tasks.jl")
include("events.jl")
include("graphs.jl")
include("memory.jl")
include("pool.jl")
include("kernels.jl")
include("insight.jl")
include("timing.jl")
include("exit.jl")

# Registered before any hook of the program's, so that it runs after them.
__init__() = atexit(shut_down)

end
