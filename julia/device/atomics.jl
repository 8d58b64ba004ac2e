# Atomic updates of global and local memory. They are relaxed: each is indivisible, and none orders
# other accesses. What the devices lack as one instruction is a loop of compare-and-swap.

const AtomicInteger = Union{Int32, UInt32, Int64, UInt64}
const AnyPointer{T} = Union{DevicePointer{T}, Ptr{T}}

"""
The unsigned integer that stands in for a `T` in an atomic operation, or `Nothing` if the compiler is
given the `T` itself: to use if it is a number of 4 or 8 bytes, and otherwise to refuse.
"""
@inline function stand_in(::Type{T}) where {T}
    sizeof(T) == 1 && return UInt8
    sizeof(T) == 2 && return UInt16
    isprimitivetype(T) && return Nothing
    return sizeof(T) == 4 ? UInt32 : sizeof(T) == 8 ? UInt64 : Nothing
end

"`p` as a pointer to `U`, which needs more alignment than a struct of smaller fields is sure to have."
@inline function aligned(::Type{U}, p::AnyPointer{T}) where {U, T}
    is_aligned = Internals.datatype_alignment(T) >= sizeof(U) ||
        iszero(Internals.bitcast(UInt, p) % sizeof(U))
    is_aligned || throw(ArgumentError("an atomic operation needs an element aligned to its size"))
    return retype(U, p)
end

"Devices work on no less than a word. This is the one around a narrow integer, and its first bit."
@inline function word_around(p::AnyPointer)
    offset = Internals.bitcast(UInt, p) % 4
    return retype(UInt32, advance(p, -offset)), 8 * offset
end

"Read the value at `p` anew, and whole."
@inline function atomic_load(p::AnyPointer{T}) where {T}
    U = stand_in(T)
    U === Nothing && return @intrinsic atomic_load(p)::T
    return reinterpret(T, atomic_load(aligned(U, p)))
end

@inline function atomic_load(p::AnyPointer{U}) where {U <: Union{UInt8, UInt16}}
    word, shift = word_around(p)
    return (atomic_load(word) >> shift) % U
end

"A plain read, as the first guess of a loop of compare-and-swap."
@inline function guess(p::AnyPointer{T}) where {T}
    return @intrinsic pointerref(p, 1, Internals.datatype_alignment(T))::T
end

"""
    atomic_cmpxchg!(p, expected, value)

If the bits at `p` are those of `expected`, replace them with `value`. Return the old value. Like
every atomic operation, it takes any type of 1, 2, 4 or 8 bytes that has no padding.
"""
@inline function atomic_cmpxchg!(p::AnyPointer{T}, expected, value) where {T}
    U, from, to = stand_in(T), convert(T, expected), convert(T, value)
    U === Nothing && return @intrinsic atomic_cmpxchg(p, from, to)::T
    return reinterpret(T, atomic_cmpxchg!(aligned(U, p), reinterpret(U, from), reinterpret(U, to)))
end

@inline function atomic_cmpxchg!(p::AnyPointer{U}, expected, value) where {U <:
    Union{UInt8, UInt16}}
    word, shift = word_around(p)
    mask = UInt32(typemax(U)) << shift
    from, to = UInt32(convert(U, expected)) << shift, UInt32(convert(U, value)) << shift
    old = guess(word)
    while true
        others = old & ~mask
        old = atomic_cmpxchg!(word, others | from, others | to)
        # Only a change to the neighbours calls for another try.
        (old & ~mask == others) | (old & mask != from) && break
    end
    return (old >> shift) % U
end

"""
    atomic_xchg!(p, value)

Atomically store `value` at `p`, and return the old value.
"""
@inline function atomic_xchg!(p::AnyPointer{T}, value) where {T}
    stand_in(T) === Nothing && return @intrinsic atomic_xchg(p, convert(T, value))::T
    return atomic_modify!(p, (_, new) -> new, value)
end

"Atomically replace `old` at `p` with `op(old, value)`, and return `old`."
@inline function atomic_modify!(p::AnyPointer{T}, op::F, value) where {T, F}
    old = guess(p)
    while true
        seen = atomic_cmpxchg!(p, old, op(old, value))
        seen === old && return old
        old = seen
    end
end

for (op, signed, unsigned) in (
        (:+, :atomic_add, :atomic_add),
        (:-, :atomic_sub, :atomic_sub),
        (:&, :atomic_and, :atomic_and),
        (:|, :atomic_or, :atomic_or),
        (:xor, :atomic_xor, :atomic_xor),
        (:min, :atomic_smin, :atomic_umin),
        (:max, :atomic_smax, :atomic_umax),
    )
    @eval @inline function atomic_modify!(p::AnyPointer{T}, ::typeof($op), value::T) where {T <:
        AtomicInteger}
        return T <: Signed ? @intrinsic($signed(p, value)::T) : @intrinsic($unsigned(p, value)::T)
    end
end

@inline atomic_modify!(
    p::AnyPointer{Float32},
    ::typeof(+),
    value::Float32,
) = @intrinsic atomic_fadd(p, value)::Float32
@inline atomic_modify!(p::AnyPointer{Float32}, ::typeof(-), value::Float32) = atomic_modify!(
    p,
    +,
    -value,
)

for (name, op) in (
        :atomic_add! => :+,
        :atomic_sub! => :-,
        :atomic_and! => :&,
        :atomic_or! => :|,
        :atomic_xor! => :xor,
        :atomic_min! => :min,
        :atomic_max! => :max,
    )
    doc = """
        $name(p, value)

    Atomically replace `old` at `p` with `$(Expr(:call, op, :old, :value))`, and return `old`.
    """
    @eval @doc $doc @inline $name(p::AnyPointer{T}, value) where {T} = atomic_modify!(
        p,
        $op,
        convert(T, value),
    )
end

"Atomically add one to the value at a pointer, and return the old value."
@inline atomic_inc!(p::AnyPointer) = atomic_add!(p, true)

"Atomically subtract one from the value at a pointer, and return the old value."
@inline atomic_dec!(p::AnyPointer) = atomic_sub!(p, true)

# No device swaps 16 bytes at once, but sums can be made part by part.
@inline function atomic_modify!(
    p::AnyPointer{Complex{R}},
    op::Union{typeof(+), typeof(-)},
    value::Complex{R},
) where {R <: Union{Float64, Int64, UInt64}}
    part = retype(R, p)
    old = atomic_modify!(part, op, real(value))
    return Complex(old, atomic_modify!(advance(part, sizeof(R)), op, imag(value)))
end
