"""
The Level Zero names that programs use: kinds of memory, device pointers, queues and errors.
"""
module oneL0

using ..Internals: Internals

export OutOfGPUMemoryError, ZeCommandQueue, ZeError, ZePtr, ZE_NULL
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

"""
    ZeCommandQueue(context(), device(); priority = :normal)

A stream on a native command queue, for `@oneapi queue=` and for libraries that need a queue's
handle. It runs its work in order and never batches.
"""
function ZeCommandQueue end

"""
    ZeError

A failure of the runtime, the driver or the device. Its `status` is one of `:no_device`,
`:build_failed`, `:driver_failed`, `:submission_failed`, `:device_lost`, `:invalid_state`,
`:unsupported` and `:internal`.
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
