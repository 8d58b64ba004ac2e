# Looking at the memory pool, and giving memory back to the driver.

memory_usage(dev::oneDevice = device())::MemoryUsage = @describe oneapi_device_memory_usage(
    ordinal(dev)::UInt32,
)::MemoryUsage

"""
    oneAPIRs.trim_pools!()

Return every slab and block that is empty and idle to the driver, on all devices. It neither
collects garbage nor waits; [`reclaim`](@ref) does both.
"""
function trim_pools!()::Nothing
    for dev in started_devices()
        @checked gc_safe oneapi_device_trim(ordinal(dev)::UInt32)
    end
    return
end

"""
    oneAPIRs.reclaim() -> Int

Collect garbage, wait for the work that still uses freed memory, and return all unused memory of
this task's device to the driver. The result is the number of bytes returned. Use it before another
library needs the device's memory; an allocation that runs short does all this by itself.
"""
function reclaim()::Int
    before = Int(memory_usage().reserved)
    collect_garbage(true)
    @checked gc_safe oneapi_device_reclaim(ordinal(device())::UInt32)
    return max(0, before - Int(memory_usage().reserved))
end

"""
    oneAPIRs.pool_status([io])

Print how much memory of this task's device is in use, reserved by the pool, and allowed.
"""
function pool_status(io::IO = stdout)::Nothing
    (; used, reserved, limit) = memory_usage()
    share = round(100 * reserved / limit; digits = 2)
    used, reserved, limit = map(Internals.format_bytes, (used, reserved, limit))
    println(io, "Memory of ", device(), ": ", share, "% of the limit of ", limit)
    println(io, "Pool: ", used, " in use, ", reserved, " reserved")
    return
end
