# What depends on which member of a union a value is.

"`f(values...)`, with a call of its own for each member of the unions in `Types`, which Julia folds."
@generated function by_members(f, ::Type{Types}, x, y) where {Types}
    names = (:x, :y)[1:length(Types.parameters)]
    code = :(return f($(names...)))
    for (name, type) in zip(names, Types.parameters)
        cases = (:($name isa $member && $code) for member in variants(type))
        code = Expr(:block, cases..., :(throw(TypeError(:by_members, $type, $name))))
    end
    return code
end

"The builtins that only ask about types, and so are constant once no operand is a union."
const TYPE_QUERIES = (typeof, Core.sizeof, nfields, <:)

function type_query_call(body::Body, @nospecialize(f), operands::Vector{Any})::Union{Call, Nothing}
    types = Any[operand_type(body, operand) for operand in operands]
    length(types) in 1:2 && length(variants(Tuple{types...})) > 1 || return nothing
    return call_to(body, by_members, Any[f, Tuple{types...}, operands[1], operands[end]])
end

"""
Whether a throw comes of one member of a union, as when a call has no method for `nothing`. Then some
call on the way to it takes a value of several possible types, and returns for others of them.
"""
function is_one_case(interpreter::Interpreter, positions::Vector{Pair{Body, Int}})::Bool
    for (body, index) in positions, (instance, place) in inlined_calls(body, index)
        code = Internals.typeinf_code(interpreter, instance, false)
        code isa CodeInfo && place in eachindex(code.code) || continue
        types = code.ssavaluetypes::Vector{Any}
        types[place] === Union{} && continue
        call = code.code[place]
        Meta.isexpr(call, :(=)) && (call = (call::Expr).args[2])
        for operand in call_operands(call)
            operand isa Union{Internals.SSAValue, Internals.SlotNumber} || continue
            type = (
                operand isa Internals.SSAValue ? types : code.slottypes::Vector{Any}
            )[operand.id]
            type isa Internals.Const ||
                Internals.isdispatchelem(Internals.widenconst(type)) ||
                return true
        end
    end
    return false
end
