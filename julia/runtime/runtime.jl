# The Rust runtime as Julia sees it: handles, waiting, and which task uses which stream.
module Runtime

using Libdl: Libdl, dlopen, dlsym

using ..Internals: Internals
using ..oneL0: AbstractBuffer, DeviceBuffer, HostBuffer, OutOfGPUMemoryError, SharedBuffer, ZeError
using ..oneL0: ZeContext, ZeDevice, ZeDriver, ZePtr, oneL0
import ..oneL0: ZeCommandQueue, api_version, compute_properties, devices, drivers
import ..oneL0: memory_properties, module_properties, properties, synchronize

export context, context!, device, device!, devices, driver, driver!, drivers, is_integrated
export flush!, global_queue, global_stream, synchronize
public oneStream, record_event, wait_event, @spawn, @sync, capture, replay, with_native_handles
public BATCHING, POOL, pool_status, reclaim, trim_pools!, functional, stats, versioninfo
public ZeCommandQueue, ZeContext, ZeDevice, ZeDriver, api_version
public properties, compute_properties, memory_properties, module_properties
public @elapsed, @time, @profile

include("abi.jl")
include("location.jl")
include("library.jl")
include("errors.jl")
include("waiting.jl")
include("devices.jl")
include("reports.jl")
include("streams.jl")
include("levelzero.jl")
include("tasks.jl")
include("events.jl")
include("graphs.jl")
include("memory.jl")
include("pool.jl")
include("kernels.jl")
include("info.jl")
include("timing.jl")
include("exit.jl")

# Registered before any hook of the program's, so that it runs after them.
__init__() = atexit(shut_down)

end
