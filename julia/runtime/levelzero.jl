# Devices and queues in Level Zero's own terms, as programs written for oneAPI.jl ask for them.

"""
    drivers() -> Vector

The one [`driver`](@ref), which has all of the [`devices`](@ref).
"""
drivers()::Vector{Driver} = [driver()]

"The numbers in a field of one of Level Zero's structures of properties."
function field(dev::oneDevice, structure::Symbol, name::Symbol)::Vector{UInt64}
    start, path = Ref{Ptr{UInt64}}(), "$structure.$name"
    count = @query oneapi_device_field(
        ordinal(dev)::UInt32,
        path::Cstring,
        start::Ref{Ptr{UInt64}},
    )::Csize_t
    return copy(unsafe_wrap(Array, start[], count))
end

"The fields `names`, each as its one number in a `T`."
function fields(::Type{T}, dev::oneDevice, structure::Symbol, names::Symbol...) where {T}
    return NamedTuple{names}(map(name -> T(only(field(dev, structure, name))), names))
end

as_uuid(bytes::Vector{UInt64}) = Internals.UUID(only(reinterpret(UInt128, UInt8.(bytes))))

"""
    properties(dev) -> NamedTuple
    properties(drv) -> NamedTuple

A device's `ze_device_properties_t`, with such fields as `name`, `type`, `vendorId`, `flags` and
`maxMemAllocSize`. For the driver, the `uuid` and `driverVersion` of what serves this task's device.
"""
function properties(dev::oneDevice)
    (; type, flags, subdeviceId) = fields(UInt32, dev, :device, :type, :flags, :subdeviceId)
    return (;
        type,
        fields(UInt16, dev, :device, :vendorId, :deviceId)...,
        flags,
        subdeviceId = iszero(flags & oneL0.ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE) ?
            nothing :
            subdeviceId,
        fields(Int, dev, :device, :coreClockRate, :maxMemAllocSize, :maxHardwareContexts)...,
        fields(Int, dev, :device, :maxCommandQueuePriority, :numThreadsPerEU)...,
        fields(Int, dev, :device, :physicalEUSimdWidth, :numEUsPerSubslice)...,
        fields(Int, dev, :device, :numSubslicesPerSlice, :numSlices, :timerResolution)...,
        fields(Int, dev, :device, :timestampValidBits, :kernelTimestampValidBits)...,
        uuid = as_uuid(field(dev, :device, :uuid)),
        dev.name,
    )
end

function properties(::Driver)
    version = only(field(device(), :driver, :driverVersion))
    return (;
        uuid = as_uuid(field(device(), :driver, :uuid)),
        driverVersion = VersionNumber(version >> 24, version >> 16 & 0xff, version & 0xffff),
    )
end

"""
    api_version(drv) -> VersionNumber

The version of Level Zero in the driver of this task's device.
"""
api_version(::Driver)::VersionNumber = VersionNumber(device().info.api_version...)

"""
    compute_properties(dev) -> NamedTuple

A device's `ze_device_compute_properties_t`, with such fields as `maxTotalGroupSize`,
`maxSharedLocalMemory` and `subGroupSizes`.
"""
compute_properties(dev::oneDevice) = (;
    fields(Int, dev, :compute, :maxTotalGroupSize, Symbol.(:maxGroupSize, (:X, :Y, :Z))...)...,
    fields(Int, dev, :compute, Symbol.(:maxGroupCount, (:X, :Y, :Z))..., :maxSharedLocalMemory)...,
    subGroupSizes = Tuple(Int.(field(dev, :compute, :subGroupSizes))),
)

"""
    module_properties(dev) -> NamedTuple

A device's `ze_device_module_properties_t`. Its `flags` have `oneL0.ZE_DEVICE_MODULE_FLAG_FP64` if
kernels may use Float64, and its `fp64flags` are then not zero; likewise for Float16.
"""
function module_properties(dev::oneDevice)
    spirv = only(field(dev, :module, :spirvVersionSupported))
    return (;
        spirvVersionSupported = iszero(spirv) ?
            nothing :
            VersionNumber(spirv >> 16, spirv & 0xffff),
        fields(UInt32, dev, :module, :flags, :fp16flags, :fp32flags, :fp64flags)...,
        fields(Int, dev, :module, :maxArgumentsSize, :printfBufferSize)...,
        nativeKernelSupported = as_uuid(field(dev, :module, :nativeKernelSupported)),
    )
end

"""
    memory_properties(dev) -> Vector{<:NamedTuple}

The `maxClockRate`, `maxBusWidth` and `totalSize` of each of a device's memories.
"""
function memory_properties(dev::oneDevice)
    names = (:maxClockRate, :maxBusWidth, :totalSize)
    columns = map(name -> Int.(field(dev, :memory, name)), names)
    return map(NamedTuple{names}, zip(columns...))
end

"""
    is_integrated(dev = device()) -> Bool

Whether a device shares the host's memory, as an integrated GPU and the CPU do.
"""
function is_integrated(dev::oneDevice = device())::Bool
    return !iszero(only(field(dev, :device, :flags)) & oneL0.ZE_DEVICE_PROPERTY_FLAG_INTEGRATED)
end

"""
    ZeCommandQueue(context(), device(); flags = 0, mode, priority = :normal)

A stream on a native command queue, for `@oneapi queue=` and for libraries that need a queue's
handle. It never batches, and runs its work in order whether or not `flags` has
`oneL0.ZE_COMMAND_QUEUE_FLAG_IN_ORDER`. `priority` is `:low`, `:normal` or `:high`, or Level Zero's
constant. The queue is the first that computes, and its `mode` cannot be synchronous.
"""
function ZeCommandQueue(
    ctx::Context,
    dev::oneDevice,
    group::Integer = 1,
    index::Integer = 1;
    flags::Integer = 0,
    mode::Integer = oneL0.ZE_COMMAND_QUEUE_MODE_DEFAULT,
    priority::Union{Symbol, Integer} = :normal,
)::oneStream
    require(holds::Bool, message::String) = holds || throw(ArgumentError(message))
    known = oneL0.ZE_COMMAND_QUEUE_FLAG_EXPLICIT_ONLY | oneL0.ZE_COMMAND_QUEUE_FLAG_IN_ORDER
    require(group == index == 1, "a queue's ordinal and index must be 1, not $group and $index")
    require(flags | known == known, "$flags is not a combination of a queue's flags")
    require(
        mode in (oneL0.ZE_COMMAND_QUEUE_MODE_DEFAULT, oneL0.ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS),
        "a queue is always asynchronous; call `synchronize(queue)` to wait for its work",
    )
    if priority isa Integer
        require(priority + 1 in eachindex(PRIORITIES), "$priority is not a queue's priority")
        priority = PRIORITIES[priority + 1]
    end
    return oneStream(check_context(ctx, dev), :queue, priority, true)
end
