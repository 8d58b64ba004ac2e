# Untyped memory: allocating it, reaching it, and moving bytes on this task's stream.

memory_code(::Type{DeviceBuffer})::UInt32 = 0
memory_code(::Type{SharedBuffer})::UInt32 = 1
memory_code(::Type{HostBuffer})::UInt32 = 2

"Memory whose uses the runtime orders. Arrays and their views share one."
mutable struct Allocation <: Resource
    const handle::MemoryHandle
    const address::UInt
    const bytes::Int
    const device::oneDevice
    const process::Ptr{Cvoid}

    Allocation(handle, address, bytes, device) = new(handle, address, bytes, device, THIS_PROCESS)
end

noun(::Allocation)::String = "array"

Base.unsafe_convert(::Type{Handle}, memory::Allocation) = reinterpret(Handle, memory.handle.bits)

function Allocation(::Type{B}, bytes::Int, alignment::Int)::Allocation where {B <: AbstractBuffer}
    return allocate(memory_code(B), bytes, alignment)
end

function allocate(kind::UInt32, bytes::Int, alignment::Int)::Allocation
    bytes >= 0 || throw(ArgumentError("cannot allocate $bytes bytes"))
    stream, handle, address = task_stream(), Ref{MemoryHandle}(), Ref{UInt64}()
    @resumable gc_safe oneapi_memory_allocate(
        stream::Handle,
        kind::UInt32,
        bytes::UInt64,
        alignment::UInt64,
        handle::Ref{MemoryHandle},
        address::Ref{UInt64},
    )
    return finalizer(free!, Allocation(handle[], address[], bytes, stream.device))
end

"An `Allocation` over memory of this task's device that somebody else owns."
function wrap_allocation(::Type{B}, address::UInt, bytes::Int)::Allocation where {B <:
    AbstractBuffer}
    dev = device()
    handle = @query oneapi_memory_wrap(
        ordinal(dev)::UInt32,
        memory_code(B)::UInt32,
        address::UInt64,
        bytes::UInt64,
    )::MemoryHandle
    return finalizer(free!, Allocation(handle, address, bytes, dev))
end

"Free `memory` once the device has finished with it. Freeing it again does nothing."
function free!(memory::Allocation)::Nothing
    is_from_here(memory) && @release oneapi_memory_free(memory.handle.bits)
    return
end

"The start of shared or host memory, once the device has finished with it."
host_pointer(memory::Allocation)::Ptr{Cvoid} = @query oneapi_memory_host_pointer(
    stream_for(memory)::Handle,
    memory::Handle,
)::Ptr{Cvoid}

"The same for reading alone, which waits for no kernel that only reads."
host_read_pointer(memory::Allocation)::Ptr{Cvoid} = @query oneapi_memory_host_read_pointer(
    stream_for(memory)::Handle,
    memory::Handle,
)::Ptr{Cvoid}

"The start of `memory`, which this task's stream takes ownership of. It does not wait."
device_pointer(memory::Allocation)::ZePtr{Cvoid} = @query oneapi_memory_device_pointer(
    task_stream()::Handle,
    memory::Handle,
)::ZePtr{Cvoid}

"Note that a pointer into `memory` may reach a kernel, so freeing it must outwait every stream."
escape!(memory::Allocation)::Nothing = @checked oneapi_memory_escape(memory::Handle)

"Note that the elements in `memory` have moved or changed in number, which outdates its graphs."
rearrange!(memory::Allocation)::Nothing = @checked oneapi_memory_rearrange(memory::Handle)

"Copy bytes. To the host it returns when they are there; from the host, when `from` is free again."
function copy_bytes!(to::Allocation, to_offset::Int, from::Allocation, from_offset::Int, bytes::Int)
    to.device === from.device || return copy_across!(to, to_offset, from, from_offset, bytes)
    @checked oneapi_memory_copy(
        stream_for(to)::Handle,
        to::Handle,
        to_offset::UInt64,
        from::Handle,
        from_offset::UInt64,
        bytes::UInt64,
    )
    return
end

function copy_bytes!(to::Allocation, offset::Int, from::Ptr, bytes::Int)
    @resumable gc_safe oneapi_memory_upload(
        stream_for(to)::Handle,
        to::Handle,
        offset::UInt64,
        from::Ptr{Cvoid},
        bytes::Csize_t,
    )
    return
end

function copy_bytes!(to::Ptr, from::Allocation, offset::Int, bytes::Int)
    try
        @resumable gc_safe oneapi_memory_download(
            stream_for(from)::Handle,
            to::Ptr{Cvoid},
            from::Handle,
            offset::UInt64,
            bytes::Csize_t,
        )
    finally
        print_output(from.device)
    end
    return
end

"Devices share no context, so a copy between them passes through the host."
function copy_across!(
    to::Allocation,
    to_offset::Int,
    from::Allocation,
    from_offset::Int,
    bytes::Int,
)
    passing = Vector{UInt8}(undef, bytes)
    GC.@preserve passing begin
        copy_bytes!(pointer(passing), from, from_offset, bytes)
        copy_bytes!(to, to_offset, pointer(passing), bytes)
    end
    return
end

"This task's stream on the device of `memory`."
stream_for(memory::Allocation)::oneStream = task_stream(checked(memory).device)

"Write `value` `count` times, or return false if that takes a kernel."
function fill_bytes!(to::Allocation, offset::Int, value::T, count::Int)::Bool where {T}
    sizeof(T) == 0 && return true
    sizeof(T) == Internals.aligned_sizeof(T) || return false
    pattern = Ref(value)
    return GC.@preserve pattern fill_bytes!(
        to,
        offset,
        pointer_from_objref(pattern),
        sizeof(T),
        count,
    )
end

function fill_bytes!(to::Allocation, offset::Int, pattern::Ptr{Cvoid}, size::Int, count::Int)::Bool
    while true
        failure = @capi oneapi_memory_fill(
            stream_for(to)::Handle,
            to::Handle,
            offset::UInt64,
            pattern::Ptr{Cvoid},
            size::Csize_t,
            count::UInt64,
        )::Ptr{Cvoid}
        failure == C_NULL && return true
        status(failure) === :unsupported && (free_error(failure); return false)
        recover(failure)
    end
end
