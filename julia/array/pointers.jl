# Raw pointers into arrays, and arrays over raw pointers, for other libraries.

const HostVisible = Union{SharedBuffer, HostBuffer}

"""
    pointer(a::oneArray, i = 1; type = oneL0.DeviceBuffer)

The address of `a[i]`, as a `ZePtr`. The task's stream takes ownership of the memory, and nothing
waits. With `type = oneL0.HostBuffer` it is a `Ptr` to shared or host memory, and the call waits
until the device has finished with that memory.
"""
function Base.pointer(a::oneArray{T}, i::Integer = 1; type::Type = DeviceBuffer) where {T}
    type <: HostVisible && escape!(allocation(a))
    start = Base.unsafe_convert(type <: HostVisible ? Ptr{T} : ZePtr{T}, a)
    return start + (i - 1) * Base.elsize(a)
end

function Base.unsafe_convert(::Type{ZePtr{T}}, a::oneArray) where {T}
    return ZePtr{T}(device_pointer(allocation(a))) + byte_offset(a)
end

function Base.unsafe_convert(::Type{Ptr{T}}, a::oneArray) where {T}
    is_device(a) && throw_host_access()
    return Ptr{T}(host_pointer(allocation(a))) + byte_offset(a)
end

const StridedView{T} = SubArray{T, <:Any, <:oneArray, <:Tuple{Vararg{Internals.RangeIndex}}}

function Base.unsafe_convert(::Type{ZePtr{T}}, v::StridedView) where {T}
    return Base.unsafe_convert(ZePtr{T}, v.parent) + (Internals.first_index(v) - 1) * Base.elsize(v)
end

"""
    unsafe_wrap(Array, a::oneArray)

An `Array` over the shared or host memory of `a`, once the device has finished with it. Keep `a`
alive, and call `synchronize` before using the `Array` after further work on `a`.
"""
function Base.unsafe_wrap(
    ::Union{Type{Array}, Type{Array{T}}, Type{Array{T, N}}},
    a::oneArray{T, N},
) where {T, N}
    return unsafe_wrap(Array{T, N}, Base.unsafe_convert(Ptr{T}, a), size(a))
end

"""
    unsafe_wrap(oneArray, pointer::ZePtr{T}, dims)
    unsafe_wrap(oneArray{T, N, B}, pointer::ZePtr{T}, dims)

A `oneArray` over memory of the current device that something else owns, and must keep alive. `B`
is the kind of that memory. Work on the result is not ordered with other streams' work on other
arrays over the same memory.
"""
function Base.unsafe_wrap(
    ::Type{oneArray{T, N, B}},
    start::ZePtr{T},
    dims::Union{Integer, NTuple{N, Integer}},
) where {T, N, B}
    shape = Dims{N}(dims)
    bytes = byte_count(T, shape)
    UInt(start) % Internals.datatype_alignment(T) == 0 && (UInt(start) != 0 || bytes == 0) ||
        throw(ArgumentError("$start is null, or not aligned for a $T"))
    return oneArray{T, N, B}(whole_window(wrap_allocation(B, UInt(start), bytes)), shape)
end

function Base.unsafe_wrap(
    ::Union{Type{oneArray}, Type{oneArray{T}}, Type{oneArray{T, N}}},
    start::ZePtr{T},
    dims::NTuple{N, Integer},
) where {T, N}
    return unsafe_wrap(oneArray{T, N, DeviceBuffer}, start, dims)
end

function Base.unsafe_wrap(
    A::Union{Type{oneArray}, Type{oneArray{T}}, Type{oneVector{T}}},
    start::ZePtr{T},
    n::Integer,
) where {T}
    return unsafe_wrap(A, start, (n,))
end

# A kernel from another compiler gets an array as a bare pointer.
is_global_pointer(::Type{<:oneArray})::Bool = true
GlobalArgument(a::oneArray) = GlobalArgument(start_address(a), allocation(a).handle)
