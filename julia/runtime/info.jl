# The switches, the counts, and a description of what is running.

settings()::Settings = @describe oneapi_settings()::Settings

"A setting that can be changed while the program runs. The runtime holds its value."
struct Switch{Name} <: Ref{Bool} end

"""
    oneAPIRs.BATCHING[]

Whether launches are batched; see [`flush!`](@ref). It starts as `ONEAPI_COMMAND_BATCHING` says,
and may be assigned at any time. There is no batching without the driver's extension for it, with
`ONEAPI_SYNC_EACH_SUBMISSION=1`, or on a `ZeCommandQueue`.
"""
const BATCHING = Switch{:batching}()

"""
    oneAPIRs.POOL[]

Whether arrays take their memory from the pool, rather than each from the driver. It starts as
`ONEAPI_MEMORY_POOL` says, and may be assigned at any time, even while arrays are alive.
"""
const POOL = Switch{:pool}()

function Base.getindex(::Switch{Name})::Bool where {Name}
    started_devices()
    return getfield(settings(), Name)
end

function Base.setindex!(switch::Switch, on::Bool)
    started_devices()
    if switch === BATCHING
        @checked oneapi_set_batching(on::Bool)
    else
        @checked oneapi_set_pool(on::Bool)
    end
    return switch
end

Base.show(io::IO, switch::Switch{Name}) where {Name} = print(io, Name, switch[] ? " on" : " off")

"""
    oneAPIRs.stats() -> NamedTuple

Counts for the whole process. Later versions may add fields.

| field | counts |
|:--|:--|
| `launches` | kernels launched |
| `submissions` | appends to an immediate list or a queue |
| `driver_allocations` | slabs and blocks asked of the driver for arrays |
| `reserved_bytes` | bytes of those that are held now |
| `used_bytes` | bytes of those that live arrays occupy |
| `retained_kernels` | distinct kernels with unfinished launches, summed over streams |
| `native_events` | Level Zero events alive |
| `native_lists` | immediate lists and queues alive |
| `compilations` | kernels compiled |
| `cache_hits` | those of them whose native code came from the disk cache |
| `allocations`, `allocated_bytes` | arrays allocated, and the bytes that they have added up to |
"""
function stats()::Stats
    started_devices()
    return @describe oneapi_stats()::Stats
end

"""
    oneAPIRs.versioninfo([io])

Print the versions, the driver, the devices and the settings in force, and why any GPU was passed
over. It works with no device too, and then says why there is none.
"""
function versioninfo(io::IO = stdout)::Nothing
    println(io, "oneAPIRs ", PACKAGE_VERSION, " on Julia ", VERSION)
    try
        println(io, "Libraries: ", library_folder())
        started_devices()
    catch failure
        failure isa Union{ZeError, ErrorException} || rethrow()
        return println(io, "Not functional: ", sprint(showerror, failure))
    end
    describe_devices(io)
    describe_settings(io)
    notes = unsafe_string(@query oneapi_notes()::Cstring)
    isempty(notes) || println(io, "Passed over:\n  ", replace(notes, "\n" => "\n  "))
    return
end

const INTEL = 0x8086

function describe_devices(io::IO)::Nothing
    (; info, is_cpu) = device()
    maker = info.vendor == INTEL && !is_cpu ? "Intel's" : "oneAPIRs' portable driver"
    level_zero = join(info.api_version, ".")
    println(io, "Driver: $maker, version $(info.driver_version), Level Zero $level_zero")
    println(io, "Devices:")
    for dev in started_devices()
        traits = [Internals.format_bytes(dev.info.memory), "groups of up to $(dev.max_items) items"]
        dev.has_float64 || push!(traits, "no Float64")
        dev.info.batching || push!(traits, "no batching")
        marker = dev === device() ? "*" : " "
        println(io, "$marker $(dev.index): $(dev.name) ($(join(traits, ", ")))")
    end
    return
end

function describe_settings(io::IO)::Nothing
    now = settings()
    values = Pair{
        String,
        UInt64,
    }[
        "ONEAPI_COMMAND_BATCHING" => now.batching,
        "ONEAPI_MEMORY_POOL" => now.pool,
        "ONEAPI_BATCH_TIMEOUT_US" => now.batch_timeout_us,
        "ONEAPI_EVENT_REUSE" => now.event_reuse,
        "ONEAPI_MEMORY_LIMIT" => memory_usage().limit,
        "ONEAPI_SYNC_EACH_SUBMISSION" => now.sync_each_submission,
        "ONEAPI_SCRATCH_HEDGE" => now.scratch_hedge,
    ]
    println(io, "Settings:")
    foreach(((variable, value),) -> println(io, "  $variable=$value"), values)
    return
end
