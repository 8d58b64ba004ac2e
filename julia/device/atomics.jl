# Atomic updates of global and local memory. They are relaxed: each is indivisible, and none orders
# other accesses. What the devices lack as one instruction is a loop of compare-and-swap.

const AtomicInteger = Union{Int32, UInt32, Int64, UInt64}
const Narrow = Union{Bool, Int8, UInt8, Int16, UInt16, Float16}
const AnyPointer{T} = Union{DevicePointer{T}, Ptr{T}}

"""
    atomic_cmpxchg!(p, expected, value)

If the bits at `p` are those of `expected`, replace them with `value`. Return the old value. Like
every atomic operation, it takes integers and floats of up to 64 bits.
"""
@inline atomic_cmpxchg!(p::AnyPointer{T}, expected, value) where {T} = @intrinsic atomic_cmpxchg(
    p,
    convert(T, expected),
    convert(T, value),
)::T

"""
    atomic_xchg!(p, value)

Atomically store `value` at `p`, and return the old value.
"""
@inline atomic_xchg!(p::AnyPointer{T}, value) where {T} = @intrinsic atomic_xchg(
    p,
    convert(T, value),
)::T

# Devices swap no less than a word, so these swap the one around the element and keep the rest of it.
@inline function atomic_cmpxchg!(p::AnyPointer{T}, expected, value) where {T <: Narrow}
    U = sizeof(T) == 1 ? UInt8 : UInt16
    offset = Internals.bitcast(UInt, p) % 4
    word, shift = advance(p, -offset), 8 * offset
    mask = UInt32(typemax(U)) << shift
    from = UInt32(reinterpret(U, convert(T, expected))) << shift
    to = UInt32(reinterpret(U, convert(T, value))) << shift
    old = @intrinsic atomic_load(word)::UInt32
    while true
        others = old & ~mask
        old = @intrinsic atomic_cmpxchg(word, others | from, others | to)::UInt32
        # Only a change to the neighbours calls for another try.
        (old & ~mask == others) | (old & mask != from) && break
    end
    return reinterpret(T, (old >> shift) % U)
end

@inline atomic_xchg!(p::AnyPointer{<:Narrow}, value) = atomic_modify!(p, (_, new) -> new, value)

"Atomically replace `old` at `p` with `op(old, value)`, and return `old`."
@inline function atomic_modify!(p::AnyPointer{T}, op::F, value) where {T, F}
    old = @intrinsic atomic_load(p)::T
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

Base.@propagate_inbounds function element_pointer(a::oneDeviceArray, indices...)
    return pointer(a, LinearIndices(a)[indices...]::Int)
end

Base.@propagate_inbounds function element_pointer(a::SubArray, indices...)
    position = Tuple(CartesianIndices(a)[indices...])
    return element_pointer(parent(a), Internals.reindex(parentindices(a), position)...)
end

Base.@propagate_inbounds function element_pointer(a::Internals.ReshapedArray, indices...)
    return element_pointer(parent(a), LinearIndices(a)[indices...])
end

# For these, an operand of its kind takes the element's type, so that one instruction can do the work.
const Convertible = Union{map(typeof, (+, -, &, |, xor, min, max))...}

operand_for(::Type{T}, ::Convertible, value::Integer) where {T} = convert(T, value)
operand_for(::Type{T}, ::Convertible, value::AbstractFloat) where {T <: AbstractFloat} = T(value)
operand_for(::Type, _, value) = value

"Indexing it updates that element of `array` atomically."
struct Updater{A, F, V}
    array::A
    op::F
    value::V
end

Base.firstindex(u::Updater, dim...) = firstindex(u.array, dim...)
Base.lastindex(u::Updater, dim...) = lastindex(u.array, dim...)

Base.@propagate_inbounds function Base.getindex(u::Updater, indices...)
    value = operand_for(eltype(u.array), u.op, u.value)
    return atomic_modify!(element_pointer(u.array, indices...), u.op, value)
end

"The place, the function and the operand of an update such as `a[i] += x`."
function parse_update(update)
    usage = "@atomic takes `a[i] += x` or `a[i] = f(a[i], x)`, but was given `$update`"
    update isa Expr && length(update.args) == 2 || throw(ArgumentError(usage))
    place, right = update.args
    Meta.isexpr(place, :ref) || throw(ArgumentError(usage))
    if update.head !== :(=)
        spelling = string(update.head)
        endswith(spelling, '=') && spelling[1] != '.' || throw(ArgumentError(usage))
        return place, Symbol(chop(spelling)), right
    end
    Meta.isexpr(right, :call) && length(right.args) >= 3 || throw(ArgumentError(usage))
    op, old, operands... = right.args
    old == place || throw(ArgumentError(usage))
    length(operands) == 1 && return place, op, only(operands)
    op in (:+, :*, :min, :max) || throw(ArgumentError(usage))
    return place, op, Expr(:call, op, operands...)
end

"""
    @atomic a[i] += x
    @atomic a[i] = f(a[i], x)

Inside a kernel, update one element of an array or a view atomically, and return its old value, as
oneAPI.jl does. Any updating operator, and any function of two arguments, will do.
"""
macro atomic(update)
    place, op, value = parse_update(update)
    # Indexing an `Updater` lets Julia's own lowering deal with `begin` and `end`.
    array, indices... = place.args
    return esc(Expr(:ref, :($Updater($array, $op, $value)), indices...))
end
