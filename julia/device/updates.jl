# `@atomic`: from an element of an array, through any wrappers, to an atomic operation on a pointer.

"Where the element of `a` at `indices` lies, as something that the atomic operations take."
Base.@propagate_inbounds function element_pointer(a::AbstractArray, indices...)
    return pointer(a, LinearIndices(a)[indices...]::Int)
end

Base.@propagate_inbounds position_in(a::AbstractArray, indices) = Tuple(CartesianIndices(
    a,
)[indices...])

Base.@propagate_inbounds function element_pointer(a::SubArray, indices...)
    position = Internals.reindex(parentindices(a), position_in(a, indices))
    return element_pointer(parent(a), position...)
end

Base.@propagate_inbounds function element_pointer(a::Internals.ReshapedArray, indices...)
    return element_pointer(parent(a), LinearIndices(a)[indices...])
end

Base.@propagate_inbounds function element_pointer(
    a::PermutedDimsArray{<:Any, <:Any, <:Any, inverse},
    indices...,
) where {inverse}
    position = position_in(a, indices)
    return element_pointer(parent(a), map(d -> position[d], inverse)...)
end

Base.@propagate_inbounds function element_pointer(
    a::Union{Transpose{<:Number}, Adjoint{<:Number}},
    indices...,
)
    p = element_pointer(parent(a), reverse(position_in(a, indices))...)
    return a isa Adjoint && !(eltype(a) <: Real) ? Conjugate(p) : p
end

Base.@propagate_inbounds function element_pointer(
    a::Internals.ReinterpretArray{T, <:Any, S},
    indices...,
) where {T, S}
    before, offset = divrem((LinearIndices(a)[indices...] - 1) * sizeof(T), sizeof(S))
    start = element_pointer(parent(a), before + 1)
    for next in 1:((offset + sizeof(T) - 1) ÷ sizeof(S))
        element_pointer(parent(a), before + 1 + next) === advance(start, next * sizeof(S)) ||
            throw(ArgumentError("an atomic operation needs an element whose bytes lie together"))
    end
    p = advance(start, offset)
    iszero(Internals.bitcast(UInt, p) % Internals.datatype_alignment(T)) ||
        throw(ArgumentError("an atomic operation needs an element aligned to its size"))
    return retype(T, p)
end

"The place of an element of an adjoint, whose conjugate lies at `pointer`."
struct Conjugate{P}
    pointer::P
end

@inline atomic_load(c::Conjugate) = conj(atomic_load(c.pointer))
@inline atomic_xchg!(c::Conjugate, value) = conj(atomic_xchg!(c.pointer, conj(value)))
@inline function atomic_cmpxchg!(c::Conjugate, expected, value)
    return conj(atomic_cmpxchg!(c.pointer, conj(expected), conj(value)))
end
@inline function atomic_modify!(c::Conjugate, op::F, value) where {F}
    op isa Union{typeof(+), typeof(-)} && return conj(atomic_modify!(c.pointer, op, conj(value)))
    return conj(atomic_modify!(c.pointer, (old, x) -> conj(op(conj(old), x)), value))
end

# For these, an operand of its kind takes the element's type, so that one instruction can do the work.
const Convertible = Union{map(typeof, (+, -, &, |, xor, min, max))...}

operand_for(::Type{T}, ::Convertible, value::Integer) where {T} = convert(T, value)
operand_for(::Type{T}, ::Convertible, value::AbstractFloat) where {T <: AbstractFloat} = T(value)
function operand_for(::Type{T}, ::Convertible, value::Union{AbstractFloat, Complex}) where {T <:
    Complex}
    return T(value)
end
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

"[`@atomic`](@ref) was given something other than an update of one element."
struct AtomicError <: Exception
    msg::String
end

function Base.showerror(io::IO, error::AtomicError)
    print(io, "AtomicError: ", error.msg, ".\n")
    return print(io, "@atomic takes `a[i] += x` or `a[i] = f(a[i], x)`.")
end

"The place, the function and the operand of an update such as `a[i] += x`."
function parse_update(update)
    # Programs compare these messages, so they are oneAPI.jl's.
    require(holds::Bool, message::String) = holds || throw(AtomicError(message))
    spelling = update isa Expr ? string(update.head) : ""
    require(endswith(spelling, '=') && spelling[1] != '.', "unknown @atomic expression")
    place, right = update.args
    require(Meta.isexpr(place, :ref), "@atomic should be applied to an array reference expression")
    update.head === :(=) || return place, Symbol(chop(spelling)), right
    require(
        Meta.isexpr(right, :call) && length(right.args) >= 3,
        "right-hand side of an @atomic assignment should be a call",
    )
    op, old, operands... = right.args
    require(
        old == place,
        "right-hand side of a non-inplace @atomic assignment should reference the left-hand side",
    )
    length(operands) == 1 && return place, op, only(operands)
    require(op in (:+, :*, :min, :max), "`$op` is given more than two arguments")
    return place, op, Expr(:call, op, operands...)
end

"""
    @atomic a[i] += x
    @atomic a[i] = f(a[i], x)

Inside a kernel, update one element atomically, and return its old value, as oneAPI.jl does. Any
updating operator, and any function of two arguments, will do. The array may be a view, reshaped,
reinterpreted, permuted, a transpose or an adjoint, or any other that has a `pointer`.
"""
macro atomic(update)
    place, op, value = parse_update(update)
    # Indexing an `Updater` lets Julia's own lowering deal with `begin` and `end`.
    array, indices... = place.args
    return esc(Expr(:ref, :($Updater($array, $op, $value)), indices...))
end
