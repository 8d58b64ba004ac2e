"""
The Level Zero names that programs use: kinds of memory, device pointers, the properties of devices,
queues and errors.
"""
module oneL0

using ..Internals: Internals

export OutOfGPUMemoryError, ZeCommandQueue, ZeError, ZePtr, ZE_NULL
export ZeContext, ZeDevice, ZeDriver, devices, drivers, synchronize
export api_version, properties, compute_properties, memory_properties, module_properties
public DeviceBuffer, SharedBuffer, HostBuffer

abstract type AbstractBuffer end

"Memory that only the device can touch. It is the fastest kind, and the default."
struct DeviceBuffer <: AbstractBuffer end

"Memory that migrates to whichever of the host and the device touches it."
struct SharedBuffer <: AbstractBuffer end

"Pinned host memory, which the device reaches over its bus."
struct HostBuffer <: AbstractBuffer end

"""
    ZePtr{T}

The address of a `T` in memory that the device can reach. Unlike a `Ptr`, the host cannot load
through it.
"""
primitive type ZePtr{T} 64 end

ZePtr{T}(address::Union{Int, UInt, ZePtr}) where {T} = Internals.bitcast(ZePtr{T}, address)

"The null [`ZePtr`](@ref)."
const ZE_NULL = ZePtr{Cvoid}(0)

Base.UInt(p::ZePtr) = Internals.bitcast(UInt, p)
Base.Int(p::ZePtr) = Internals.bitcast(Int, p)
Base.convert(::Type{ZePtr{T}}, p::Union{Int, UInt, ZePtr}) where {T} = ZePtr{T}(p)
Base.convert(::Type{I}, p::ZePtr) where {I <: Union{Int, UInt}} = I(p)
Base.unsafe_convert(::Type{ZePtr{T}}, p::ZePtr) where {T} = ZePtr{T}(p)
Base.eltype(::Type{ZePtr{T}}) where {T} = T

Base.:(==)(p::ZePtr, q::ZePtr) = UInt(p) == UInt(q)
Base.isless(p::ZePtr, q::ZePtr) = UInt(p) < UInt(q)
Base.hash(p::ZePtr, seed::UInt) = hash(UInt(p), seed)
Base.:+(p::ZePtr{T}, bytes::Integer) where {T} = ZePtr{T}(UInt(p) + bytes % UInt)
Base.:+(bytes::Integer, p::ZePtr) = p + bytes
Base.:-(p::ZePtr{T}, bytes::Integer) where {T} = ZePtr{T}(UInt(p) - bytes % UInt)
Base.:-(p::ZePtr, q::ZePtr) = UInt(p) - UInt(q)
Base.show(io::IO, p::ZePtr) = print(io, typeof(p), "(", repr(UInt(p)), ")")

"What [`drivers`](@ref) holds."
abstract type ZeDriver end

"What [`devices`](@ref) holds."
abstract type ZeDevice end

"What `context()` gives."
abstract type ZeContext end

# The runtime gives these their methods and their documentation.
function ZeCommandQueue end
function devices end
function drivers end
function synchronize end
function api_version end
function properties end
function compute_properties end
function memory_properties end
function module_properties end

# Each entry: a prefix, and the names and numbers that follow it in Level Zero's header.
for (prefix, numbers) in (
        :ZE_DEVICE_TYPE => (GPU = 1, CPU = 2, FPGA = 3, MCA = 4, VPU = 5),
        :ZE_DEVICE_PROPERTY_FLAG => (INTEGRATED = 1, SUBDEVICE = 2, ECC = 4, ONDEMANDPAGING = 8),
        :ZE_DEVICE_MODULE_FLAG => (FP16 = 1, FP64 = 2, INT64_ATOMICS = 4, DP4A = 8),
        :ZE_DEVICE_FP_FLAG => (DENORM = 1, INF_NAN = 2, ROUND_TO_NEAREST = 4, ROUND_TO_ZERO = 8),
        :ZE_DEVICE_FP_FLAG => (ROUND_TO_INF = 16, FMA = 32, ROUNDED_DIVIDE_SQRT = 64),
        :ZE_DEVICE_FP_FLAG => (SOFT_FLOAT = 128,),
        :ZE_COMMAND_QUEUE_FLAG => (EXPLICIT_ONLY = 1, IN_ORDER = 2),
        :ZE_COMMAND_QUEUE_MODE => (DEFAULT = 0, SYNCHRONOUS = 1, ASYNCHRONOUS = 2),
        :ZE_COMMAND_QUEUE_PRIORITY => (NORMAL = 0, PRIORITY_LOW = 1, PRIORITY_HIGH = 2),
    ), (suffix, number) in pairs(numbers)
    name = Symbol(prefix, :_, suffix)
    @eval @doc "Level Zero's constant of this name." const $name = $(UInt32(number))
    eval(Expr(:public, name))
end

"""
    ZeError

A failure of the runtime, the driver or the device. Its `status` is one of `:no_device`,
`:build_failed`, `:driver_failed`, `:submission_failed`, `:device_lost`, `:invalid_state`,
`:unsupported`, `:library_failed` and `:internal`.
"""
struct ZeError <: Exception
    status::Symbol
    message::String
end

"Nothing that could be collected, waited for or trimmed made room for an allocation."
struct OutOfGPUMemoryError <: Exception
    message::String
end

Base.showerror(io::IO, e::Union{ZeError, OutOfGPUMemoryError}) = print(
    io,
    nameof(typeof(e)),
    ": ",
    e.message,
)

end
