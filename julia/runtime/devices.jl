# The devices, and the driver and contexts that oneAPI.jl programs expect around them.

"A device, from [`device`](@ref) or [`devices`](@ref)."
mutable struct oneDevice <: ZeDevice
    const index::Int
    const name::String
    const is_cpu::Bool
    const has_float16::Bool
    const has_float64::Bool
    const max_items::Int
    const max_items_per_dim::Dims{3}
    const max_groups::Dims{3}
    const local_memory::Int
    const compute_units::Int
    const sub_group_size::Int
    const info::DeviceInfo
    # Whether each launch is waited for, as `ONEAPI_SYNC_EACH_SUBMISSION` asks.
    const synchronous::Bool
end

function oneDevice(index::Int)
    info = @describe oneapi_device_info((index - 1)::UInt32)::DeviceInfo
    name = Ref(info.name)
    return oneDevice(
        index,
        GC.@preserve(name, unsafe_string(Ptr{UInt8}(pointer_from_objref(name)))),
        info.is_cpu,
        info.float16,
        info.float64,
        info.max_items,
        info.max_items_per_dim,
        info.max_groups,
        info.local_memory,
        info.compute_units,
        info.sub_group_size,
        info,
        settings().sync_each_submission,
    )
end

"The number that the library knows a device by."
ordinal(dev::oneDevice)::UInt32 = dev.index - 1

Base.show(io::IO, dev::oneDevice) = print(io, "device ", dev.index, " (", dev.name, ")")

"The Level Zero driver that was chosen at the start, by `ONEAPI_DEVICE`."
struct Driver <: ZeDriver end

"The context of a device. Each device has one, which owns its memory."
struct Context <: ZeContext
    device::oneDevice
end

"Empty until the runtime has started."
const DEVICES = Base.Lockable(oneDevice[])

"The index of the device that a task starts on."
const DEFAULT_DEVICE = Threads.Atomic{Int}(1)

function started_devices()::Vector{oneDevice}
    @lock DEVICES begin
        if isempty(DEVICES[])
            count = start_runtime()
            append!(DEVICES[], oneDevice[oneDevice(index) for index in 1:Int(count)])
        end
        return DEVICES[]
    end
end

# A collection stops threads by a page fault, which Intel's driver mishandles until the runtime has
# put its own handler in front. So there is none while the devices start.
function start_runtime()::UInt32
    was_collecting = GC.enable(false)
    try
        return @query gc_safe oneapi_device_count()::UInt32
    finally
        GC.enable(was_collecting)
    end
end

"""
    oneAPIRs.functional(show_reason = false) -> Bool

Whether there is a device to run on. With `show_reason`, log why there is none.
"""
function functional(show_reason::Bool = false)::Bool
    try
        return !isempty(started_devices())
    catch failure
        failure isa Union{ZeError, ErrorException} || rethrow()
        show_reason && @error "oneAPIRs is not functional: $(sprint(showerror, failure))"
        return false
    end
end

"""
    devices([driver]) -> Vector

The devices that `ONEAPI_DEVICE` chose. Throws, with the reasons, if there is none.
"""
devices(::Driver = Driver())::Vector{oneDevice} = copy(started_devices())

"""
    device()
    device(a::oneArray)

The device that this task works on, which is the first until [`device!`](@ref) changes it; or the
device that holds an array.
"""
device()::oneDevice = task_state().device

"""
    device!(dev; default = false)
    device!(index::Integer; default = false)

Make this task work on another of the [`devices`](@ref), and return it. With `default = true`, tasks
that have not used a device yet start on it too. A `Distributed` worker needs that, since it runs
each remote call in a new task.
"""
function device!(dev::oneDevice; default::Bool = false)::oneDevice
    default && (DEFAULT_DEVICE[] = dev.index)
    return switch_device!(task_state(), dev)
end

function device!(index::Integer; default::Bool = false)::oneDevice
    all = started_devices()
    index in eachindex(all) ||
        throw(ArgumentError("there is no device $index; `devices()` has $(length(all))"))
    return device!(all[index]; default)
end

"""
    driver()

The driver of the [`devices`](@ref). `ONEAPI_DEVICE` chooses it when the first device starts.
"""
driver()::Driver = (started_devices(); Driver())

"""
    driver!(drv)

Make this task work on the first device of `drv`.
"""
driver!(drv::Driver)::Driver = (device!(1); drv)

"""
    context()

The context of this task's device.
"""
context()::Context = Context(device())

"""
    context!(ctx)

Make this task work on the device of `ctx`.
"""
context!(ctx::Context)::Context = (device!(ctx.device); ctx)

function check_context(ctx::Context, dev::oneDevice)::oneDevice
    ctx.device === dev || throw(ArgumentError("the context belongs to $(ctx.device), not to $dev"))
    return dev
end
