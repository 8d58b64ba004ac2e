# Arrays as kernels see them: a pointer and sizes.

"""
    oneDeviceArray{T,N,A} <: DenseArray{T,N}

What a kernel receives in place of a `oneArray`, and what [`oneLocalArray`](@ref) gives. `A` is its
address space, one of `oneAPIRs.AS`. Its elements can be read and written only inside a kernel.
"""
struct oneDeviceArray{T, N, A} <: DenseArray{T, N}
    ptr::LLVMPtr{T, A}
    dims::Dims{N}
    # Unused on the device. A launch takes ownership of every allocation that its arguments name.
    memory::MemoryHandle

    function oneDeviceArray{T, N, A}(
        dims::Dims{N},
        start::Union{UInt, LLVMPtr{T, A}},
        memory::MemoryHandle = MemoryHandle(0),
    ) where {T, N, A}
        return new(Internals.bitcast(LLVMPtr{T, A}, start), dims, memory)
    end
end

"A one-dimensional [`oneDeviceArray`](@ref)."
const oneDeviceVector{T, A} = oneDeviceArray{T, 1, A}

"A two-dimensional [`oneDeviceArray`](@ref)."
const oneDeviceMatrix{T, A} = oneDeviceArray{T, 2, A}

function oneDeviceArray(dims::NTuple{N, Integer}, p::LLVMPtr{T, A}) where {T, N, A}
    return oneDeviceArray{T, N, A}(map(Int, dims), p)
end
oneDeviceArray(len::Integer, p::LLVMPtr) = oneDeviceArray((len,), p)

"""
    oneLocalArray(T, dims)

Inside a kernel, an uninitialised array that the items of a group share. `dims` must be known when
the kernel is compiled: a literal, a constant or a `Val`'s parameter. Each call in the kernel's text
makes one array, even in a loop.
"""
Base.@constprop :aggressive @inline function oneLocalArray(
    ::Type{T},
    dims::Tuple{Vararg{Integer}},
) where {T}
    bytes = prod(map(Int, dims)) * Internals.aligned_sizeof(T)
    start = @intrinsic local_memory(bytes)::LLVMPtr{T, AS.Workgroup}
    return oneDeviceArray(dims, start)
end
Base.@constprop :aggressive @inline oneLocalArray(
    ::Type{T},
    len::Integer,
) where {T} = oneLocalArray(T, (len,))

Base.size(a::oneDeviceArray) = a.dims
Base.elsize(::Type{<:oneDeviceArray{T}}) where {T} = Internals.aligned_sizeof(T)
Base.sizeof(a::oneDeviceArray) = Base.elsize(a) * length(a)
Base.IndexStyle(::Type{<:oneDeviceArray}) = IndexLinear()
Internals.dataids(a::oneDeviceArray) = (address(a.ptr),)

Base.pointer(a::oneDeviceArray) = a.ptr
Base.pointer(a::oneDeviceArray, i::Integer) = advance(a.ptr, (Int(i) - 1) * Base.elsize(a))
Base.unsafe_convert(::Type{LLVMPtr{T, A}}, a::oneDeviceArray{T, <:Any, A}) where {T, A} = a.ptr
Base.unsafe_convert(::Type{Ptr{T}}, a::oneDeviceArray{T}) where {T} = Internals.bitcast(
    Ptr{T},
    a.ptr,
)

# One unsigned comparison an index, and far less for inference to do than Base's `checkbounds`.
@inline is_within(i::Int, n::Int) = (i - 1) % UInt < n % UInt
@inline is_within(::Tuple{}, ::Tuple{}) = true
@inline is_within(indices::Dims, dims::Dims) = is_within(indices[1], dims[1]) &
    is_within(Base.tail(indices), Base.tail(dims))

@inline linear_index(::Tuple{}, ::Tuple{}) = 1
@inline linear_index(indices::Dims, dims::Dims) = indices[1] +
    dims[1] * (linear_index(Base.tail(indices), Base.tail(dims)) - 1)

@inline function Base.getindex(a::oneDeviceArray, i::Int)
    @boundscheck is_within(i, length(a)) || throw(BoundsError())
    return load_element(a.ptr, i)
end

@inline function Base.setindex!(a::oneDeviceArray{T}, value, i::Int) where {T}
    @boundscheck is_within(i, length(a)) || throw(BoundsError())
    store_element!(a.ptr, convert(T, value)::T, i)
    return a
end

for N in 2:4
    @eval @inline function Base.getindex(a::oneDeviceArray{<:Any, $N}, indices::Vararg{Int, $N})
        @boundscheck is_within(indices, a.dims) || throw(BoundsError())
        return load_element(a.ptr, linear_index(indices, a.dims))
    end

    @eval @inline function Base.setindex!(
        a::oneDeviceArray{T, $N},
        value,
        indices::Vararg{Int, $N},
    ) where {T}
        @boundscheck is_within(indices, a.dims) || throw(BoundsError())
        store_element!(a.ptr, convert(T, value)::T, linear_index(indices, a.dims))
        return a
    end
end

@inline function Base.iterate(a::oneDeviceArray, i::Int = 1)
    return is_within(i, length(a)) ? (load_element(a.ptr, i), i + 1) : nothing
end

@inline function Base.reshape(a::oneDeviceArray{T, <:Any, A}, dims::Dims{N}) where {T, N, A}
    fits = all(>=(0), dims) && prod(dims) == length(a)
    fits || throw(DimensionMismatch("the new sizes must hold as many elements as the array"))
    return oneDeviceArray{T, N, A}(dims, a.ptr, a.memory)
end

# The elements cannot be read on the host, so Base's way of showing an array would fail.
Base.show(io::IO, a::oneDeviceArray) = print(io, summary(a), " at ", repr(address(a.ptr)))
Base.show(io::IO, ::MIME"text/plain", a::oneDeviceArray) = show(io, a)
