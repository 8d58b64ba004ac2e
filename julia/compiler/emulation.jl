# Which Float64 operations run in software, on a device without Float64.
#
# Base computes some Float32 and integer results in Float64: ranges, `hash`, `norm`. That is its own
# affair, and is emulated. Float64 that the user's code passes to Base, or gets back, stays an error.

const SOFT_OPERATIONS = (
    abs_float = :absolute,
    add_float = :add,
    ceil_llvm = :round_up,
    copysign_float = :with_sign,
    div_float = :divide,
    eq_float = :equal,
    floor_llvm = :round_down,
    fma_float = :multiply_add,
    fpext = :convert_float,
    fptosi = :to_integer,
    fptoui = :to_integer,
    fptrunc = :convert_float,
    le_float = :at_most,
    lt_float = :less,
    max_float = :greatest,
    min_float = :least,
    mul_float = :multiply,
    muladd_float = :multiply_add,
    ne_float = :unequal,
    neg_float = :negate,
    rint_llvm = :round_nearest,
    sitofp = :from_integer,
    sqrt_llvm = :square_root,
    sub_float = :subtract,
    trunc_llvm = :round_to_zero,
    uitofp = :from_integer,
)

"The functions of the device's maths library that Base has under another name."
const BASE_NAMES = (atan2 = :atan, fmod = :rem, hypot = :_hypot, pow = :^)

"Whether a value of this type is, or holds, a Float64 that its user can see."
function shows_float64(@nospecialize(type))::Bool
    type isa Union && return shows_float64(type.a) || shows_float64(type.b)
    type isa Type || return false
    Float64 <: type && return true
    type isa DataType && type !== Union{} || return false
    type <: Union{StepRangeLen, Base.LogRange} && return shows_float64(type.parameters[1])
    for parameter in type.parameters
        shows_float64(parameter) && return true
    end
    return false
end

"Calls in which all Float64 is emulated: comparisons give none, and array code asks for it by name."
const ALWAYS_EMULATED = (:<, :<=, :(==), :isless, :isequal, :allowing_float64)

"""
Whether a statement lies within a call of Julia's library that neither takes nor gives Float64, with
none of the user's code in between. `otherwise` is the answer for the call of `body` itself.
"""
function hides_float64(interpreter::Interpreter, body::Body, index::Int, otherwise::Bool)::Bool
    for (instance, _) in inlined_calls(body, index)
        method = instance.def::Method
        # A broadcast's function is the user's choice, even if it is one of Base's.
        (is_users(method) || method.name === :_broadcast_getindex_evalf) && return false
        method.name in ALWAYS_EMULATED && return true
        Base.moduleroot(method.module) === parentmodule(@__MODULE__) && continue
        shows_float64(instance.specTypes) && continue
        shows_float64(infer(interpreter, instance).rettype) || return true
    end
    return otherwise
end

"A call of the Julia code that does the work of a primitive on Float64, or `nothing` for any other."
function soft_call(body::Body, index::Int, call::Call)::Union{Call, Nothing}
    name, result = Symbol(chopsuffix(String(call.name), "_fast")), result_type(body, index)
    if haskey(SOFT_OPERATIONS, name)
        result === Float64 || operand_type(body, call.operands[1]) === Float64 || return nothing
        operands = name in CONVERSIONS ? Any[result, call.operands[1]] : call.operands
        return call_to(body, getglobal(SoftFloat64, SOFT_OPERATIONS[name]), operands)
    end
    # In place of the device's maths library, Base's own code runs, on emulated arithmetic.
    name = get(BASE_NAMES, name, name)
    is_library = called_function(body, statements(body)[index]) === intrinsic
    is_library && result === Float64 && isdefined(Internals.Math, name) || return nothing
    return call_to(body, getglobal(Internals.Math, name), call.operands)
end
