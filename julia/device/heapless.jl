# Stand-ins for the parts of Base that use the heap, recursion or the C library.

# A kernel builds a string only as the message of an exception, which is never compiled. Without
# these, inference would still work through all of Base's printing for every new kernel.
@noinline heap_string()::String = Internals.inferencebarrier("")

@device_override Base.string(@nospecialize(pieces...)) = heap_string()
@device_override Internals.print_to_string(@nospecialize(pieces...)) = heap_string()
@device_override Base.repr(@nospecialize(value)) = heap_string()

@device_override Internals.unaliascopy(::AbstractArray) = throw(ArgumentError(
    "the arrays overlap, and a kernel cannot make a copy",
))

@pure_override Base.:(==)(S::Type, T::Type) = (S <: T) & (T <: S)

# Base sends long tuples through a vector.
@device_override Base.@constprop :aggressive @inline Internals._ntuple(f::F, n) where {F} = ntuple(
    f,
    Val(Int(n)),
)
@device_override Base.map(f::F, t::Internals.Any32) where {F} = ntuple(i -> f(t[i]), Val(length(t)))
@device_override Base.map(f::F, t::Internals.Any32, u::Internals.Any32) where {F} = ntuple(
    i -> f(t[i], u[i]),
    Val(min(length(t), length(u))),
)

# Base halves an array recursively. This adds in order, so a long float sum rounds differently.
@device_override function Internals.mapreduce_impl(
    f::F,
    op::Op,
    a::Internals.AbstractArrayOrBroadcasted,
    first::Integer,
    last::Integer,
    ::Int,
) where {F, Op}
    total = Internals.mapreduce_first(f, op, @inbounds a[first])
    for i in (first + 1):last
        total = op(total, f(@inbounds a[i]))
    end
    return total
end

# `reinterpret` of a struct copies between two `Ref`s.
@device_override function Internals.memcpy(to::Ptr, from::Ptr, bytes::Integer)
    for i in 1:bytes
        unsafe_store!(Ptr{UInt8}(to), unsafe_load(Ptr{UInt8}(from), i), i)
    end
    return Ptr{Cvoid}(to)
end

@device_override function Internals.memset(to::Ptr, byte, bytes::Integer)
    for i in 1:bytes
        unsafe_store!(Ptr{UInt8}(to), byte % UInt8, i)
    end
    return Ptr{Cvoid}(to)
end
