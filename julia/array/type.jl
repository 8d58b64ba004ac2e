# The array type: dense elements in a window, which its views share (see sharing.jl).
#
# The allocation, not the array, has the finalizer and the runtime's record of who last used it,
# so every array in it is kept alive and ordered alike.

# The states of an array. It holds a reference to its window, relies on another's, or is unusable.
const COUNTED, BORROWED, FREED = 0x00, 0x01, 0x02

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

It is an `AbstractGPUArray` if GPUArraysCore.jl is in the environment.

Operations are queued on the task's stream and return at once. Whatever brings a value to the
host waits for it.
"""
mutable struct oneArray{T, N, B} <: ArraySupertype{T, N}
    window::Window
    # In bytes, from the start of the window.
    offset::Int
    dims::Dims{N}
    # A `reinterpret` of a vector is as long as that vector is now. For such an array this is the
    # bytes in one step along its last dimension, and for any other it is zero.
    step::Int
    # Whether the window is another array's, and so not this one's to resize.
    is_view::Bool
    Base.@atomic state::UInt8

    function oneArray{T, N, B}(window::Window, dims::Dims{N}) where {T, N, B}
        return new(window, 0, dims, 0, false, COUNTED)
    end
    function oneArray{T, N, B}(
        window::Window,
        offset::Int,
        dims::Dims{N},
        state::UInt8,
    ) where {T, N, B}
        return new(window, offset, dims, 0, true, state)
    end
end

"A one-dimensional [`oneArray`](@ref)."
const oneVector{T} = oneArray{T, 1}

"A two-dimensional [`oneArray`](@ref)."
const oneMatrix{T} = oneArray{T, 2}

"A [`oneVector`](@ref) or a [`oneMatrix`](@ref)."
const oneVecOrMat{T} = Union{oneVector{T}, oneMatrix{T}}

@noinline function oneArray{T, N, B}(::UndefInitializer, dims::Dims{N}) where {T, N, B}
    adopt_wrappers()
    return oneArray{T, N, B}(whole_window(allocate_elements(B, T, dims)), dims)
end

function allocate_elements(::Type{B}, ::Type{T}, dims::Dims)::Allocation where {B, T}
    B <: AbstractBuffer || throw(ArgumentError("$B is not a kind of memory of oneL0"))
    return Allocation(B, byte_count(T, dims), Internals.datatype_alignment(T))
end

"The size of an array, which also checks that there can be one."
function byte_count(::Type{T}, dims::Dims)::Int where {T}
    isbitstype(T) || throw_element_type(T)
    bytes, overflow = Base.Checked.mul_with_overflow(
        Internals.checked_dims(1, dims...),
        Internals.aligned_sizeof(T),
    )
    overflow && throw(ArgumentError("invalid array dimensions: the size in bytes overflows"))
    return bytes
end

@noinline function throw_element_type(@nospecialize(T))
    throw(ArgumentError("the elements of a oneArray must be of one isbits type, which $T is not"))
end

is_freed(a::oneArray)::Bool = (Base.@atomic :monotonic a.state) == FREED

"The window of `a`, once it is certain that the elements of `a` are there."
@inline function checked_window(a::oneArray)::Window
    # This is inlined into every launch, so the usual case takes one branch.
    is_freed(a) | a.is_view | !is_from_here(a.window.backing.allocation) && check_window(a)
    return a.window
end

@inline allocation(a::oneArray)::Allocation = checked_window(a).backing.allocation

@noinline throw_freed() = throw(ArgumentError("the array was freed by `unsafe_free!`"))

# Resizing a vector can cut off a view of it, or shift it by less than a reinterpreted element.
@noinline function check_window(a::oneArray{T})::Nothing where {T}
    is_freed(a) && throw_freed()
    checked(a.window.backing.allocation)
    isempty(a) && return
    a.offset + sizeof(a) <= a.window.bytes || throw_cut_off()
    start = a.window.backing.allocation.address + byte_offset(a) % UInt
    start % Internals.datatype_alignment(T) == 0 || throw_misaligned()
    return
end

@noinline function throw_misaligned()
    throw(ArgumentError(
        """
        the vector under this `reinterpret` has moved, and its elements are no longer aligned for \
        the new type. Call `reinterpret` again.""",
    ))
end

@noinline function throw_cut_off()
    throw(ArgumentError("this view reaches past the end of its vector, which has shrunk"))
end

"The offset of `a`, or of `a[i]`, in its allocation."
byte_offset(a::oneArray)::Int = a.window.start + a.offset
byte_offset(a::oneArray, i::Int)::Int = byte_offset(a) + (i - 1) * Base.elsize(a)

"Where `a` starts. Unlike `pointer`, this tells the runtime nothing."
start_address(a::oneArray)::UInt = allocation(a).address + byte_offset(a) % UInt

"""
A view of `a` as an array of `T`, from its element `first` on. It is for use within one operation,
and holds no reference; one that may outlive the operation goes through [`retained`](@ref).
"""
function borrow(
    a::oneArray{S, M, B},
    ::Type{T},
    dims::Dims{N},
    first::Int = 1,
) where {S, M, B, T, N}
    is_freed(a) && throw_freed()
    return oneArray{T, N, B}(a.window, a.offset + (first - 1) * Base.elsize(a), dims, BORROWED)
end

"The borrowed array `a`, now with a reference of its own, so that it can be handed to the user."
function retained(a::oneArray)
    retain!(a.window)
    Base.@atomic :monotonic a.state = COUNTED
    return a
end

"""
    unsafe_free!(a::oneArray)

Release the memory of `a` without waiting for the garbage collector. Work that is already queued
still runs correctly, and any later use of `a`, or of a wrapper such as `a'`, is an error. Other
`oneArray`s over the same memory, such as `vec(a)` and `view(a, 1:2)`, stay valid. The memory is
released with the last of them, or by the collector if one is dropped without being freed.
"""
function unsafe_free!(a::oneArray)
    (Base.@atomicswap a.state = FREED) == COUNTED && release!(a.window)
    return
end

@inline function Base.size(a::oneArray)
    return a.step == 0 ? a.dims : stepped_size(a.dims, a.window, a.step)
end

# The rare case is a call, since `size` is inlined into every new expression several times.
@noinline function stepped_size(dims::Dims, window::Window, step::Int)
    return (Base.front(dims)..., Internals.udiv_int(window.bytes, step))
end

Base.size(::oneArray{<:Any, 0}) = ()
Base.IndexStyle(::Type{<:oneArray}) = IndexLinear()
Base.elsize(::Type{<:oneArray{T}}) where {T} = Internals.aligned_sizeof(T)
Base.sizeof(a::oneArray) = length(a) * Base.elsize(a)

device(a::oneArray) = allocation(a).device

@inline function kernel_convert(a::oneArray{T, N}) where {T, N}
    (; address, handle) = allocation(a)
    return oneDeviceArray{T, N, AS.CrossWorkgroup}(size(a), address + byte_offset(a) % UInt, handle)
end
