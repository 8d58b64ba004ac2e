# The array type: a dense window onto an allocation, which views and reshapes may share.
#
# The allocation, not the array, has the finalizer and the runtime's record of who last used it,
# so every window onto it is kept alive and ordered alike.

"""
    oneArray{T, N, B} <: DenseArray{T, N}

An `N`-dimensional array of the isbits type `T` in memory that the device can reach. `B` is the
kind of memory: `oneL0.DeviceBuffer` (the default), `oneL0.SharedBuffer` or `oneL0.HostBuffer`.

```julia
a = oneArray([1f0 2f0; 3f0 4f0])
b = oneArray{Float32}(undef, 2, 2)
b .= 2 .* a
Array(b)
```

Operations are queued on the task's stream and return at once. Whatever brings a value to the
host waits for it.
"""
mutable struct oneArray{T, N, B} <: DenseArray{T, N}
    # `nothing` after `unsafe_free!`.
    allocation::Union{Nothing, Allocation}
    # In bytes.
    offset::Int
    dims::Dims{N}
    # Whether another array may be using the allocation, which then cannot be freed or grown into.
    aliased::Bool

    function oneArray{T, N, B}(
        memory::Allocation,
        offset::Int,
        dims::Dims{N},
        aliased::Bool,
    ) where {T, N, B}
        return new(memory, offset, dims, aliased)
    end
end

"A one-dimensional [`oneArray`](@ref)."
const oneVector{T} = oneArray{T, 1}

"A two-dimensional [`oneArray`](@ref)."
const oneMatrix{T} = oneArray{T, 2}

"A [`oneVector`](@ref) or a [`oneMatrix`](@ref)."
const oneVecOrMat{T} = Union{oneVector{T}, oneMatrix{T}}

@noinline function oneArray{T, N, B}(::UndefInitializer, dims::Dims{N}) where {T, N, B}
    return oneArray{T, N, B}(allocate_elements(B, T, dims), 0, dims, false)
end

function allocate_elements(::Type{B}, ::Type{T}, dims::Dims)::Allocation where {B, T}
    B <: AbstractBuffer || throw(ArgumentError("$B is not a kind of memory of oneL0"))
    return Allocation(B, byte_count(T, dims), Base.datatype_alignment(T))
end

"The size of an array, which also checks that there can be one."
function byte_count(::Type{T}, dims::Dims)::Int where {T}
    isbitstype(T) || throw_element_type(T)
    bytes, overflow = Base.mul_with_overflow(Core.checked_dims(1, dims...), Base.aligned_sizeof(T))
    overflow && throw(ArgumentError("invalid array dimensions: the size in bytes overflows"))
    return bytes
end

@noinline function throw_element_type(@nospecialize(T))
    throw(ArgumentError("the elements of a oneArray must be of one isbits type, which $T is not"))
end

@inline function allocation(a::oneArray)::Allocation
    memory = a.allocation
    return memory isa Allocation ? memory : throw_freed()
end

@noinline throw_freed() = throw(ArgumentError("the array was freed by `unsafe_free!`"))

"The offset of `a[i]` in its allocation."
byte_offset(a::oneArray, i::Int)::Int = a.offset + (i - 1) * Base.elsize(a)

"Where `a` starts. Unlike `pointer`, this tells the runtime nothing."
start_address(a::oneArray)::UInt = allocation(a).address + a.offset % UInt

"""
An array of `T` in the memory of `a`, from its element `first` on. It is for use within one
operation; one that may outlive it comes from [`derive`](@ref).
"""
function borrow(
    a::oneArray{S, M, B},
    ::Type{T},
    dims::Dims{N},
    first::Int = 1,
) where {S, M, B, T, N}
    return oneArray{T, N, B}(allocation(a), byte_offset(a, first), dims, true)
end

"As [`borrow`](@ref), for an array that is handed to the user."
function derive(a::oneArray, ::Type{T}, dims::Dims, first::Int = 1) where {T}
    a.aliased = true
    return borrow(a, T, dims, first)
end

"""
    unsafe_free!(a::oneArray)

Release the memory of `a` without waiting for the garbage collector. Work that is already queued
still runs correctly, and any later use of `a` is an error. If views or reshapes were made of `a`,
they stay valid, and the memory is released when they have been collected.
"""
function unsafe_free!(a::oneArray)
    memory = a.allocation
    a.allocation = nothing
    isnothing(memory) || a.aliased || free!(memory)
    return
end

Base.size(a::oneArray) = a.dims
Base.IndexStyle(::Type{<:oneArray}) = IndexLinear()
Base.elsize(::Type{<:oneArray{T}}) where {T} = Base.aligned_sizeof(T)
Base.sizeof(a::oneArray) = length(a) * Base.elsize(a)

device(a::oneArray) = allocation(a).device

@inline function kernel_convert(a::oneArray{T, N}) where {T, N}
    (; address, handle) = allocation(a)
    return oneDeviceArray{T, N, AS.CrossWorkgroup}(a.dims, address + a.offset % UInt, handle)
end
