# One function's optimised code, and what can be known of the values in it.

struct Body
    instance::CodeInstance
    code::CodeInfo
    # The function itself comes first, and trailing arguments are one tuple.
    argument_types::Vector{Any}
    world::UInt
end

function Body(interpreter::Interpreter, method::MethodInstance)
    instance = infer(interpreter, method)
    code = optimized_code(interpreter, instance)
    types = Any[(Internals.unwrap_unionall(method.specTypes)::DataType).parameters...]
    if code.isva
        fixed = min(Int(code.nargs) - 1, length(types))
        types = push!(types[1:fixed], Tuple{types[(fixed + 1):end]...})
    end
    return Body(instance, code, types, interpreter.world)
end

method_instance(body::Body)::MethodInstance = Internals.get_ci_mi(body.instance)
statements(body::Body)::Vector{Any} = body.code.code

"Stands for a value that is not known until the kernel runs."
struct Unknown end

function result_type(body::Body, index::Int)
    statement, types = statements(body)[index], body.code.ssavaluetypes
    # Inference knows nothing of what a device's primitive gives, so its call says.
    if called_function(body, statement) === intrinsic
        declared = known_value(body, call_operands(statement)[3])
        declared isa Type && return declared
    end
    return types isa Vector{Any} ? Internals.widenconst(types[index]) : Any
end

function operand_type(body::Body, @nospecialize(operand))
    operand isa Internals.SSAValue && return result_type(body, operand.id)
    operand isa Internals.Argument && return get(body.argument_types, operand.n, Any)
    value = known_value(body, operand)
    return value isa Unknown ? Any : Internals.Typeof(value)
end

"An operand's value, or `Unknown()`."
function known_value(body::Body, @nospecialize(operand))
    if operand isa Union{Internals.SSAValue, Internals.Argument}
        type = operand_type(body, operand)
        Internals.isconstType(type) && return (type::DataType).parameters[1]
        Base.issingletontype(type) && return (type::DataType).instance
        operand isa Internals.Argument && return Unknown()
        definition = statements(body)[operand.id]
        is_literal = definition isa Union{GlobalRef, QuoteNode} ||
            Meta.isexpr(definition, :boundscheck)
        return is_literal ? known_value(body, definition) : Unknown()
    end
    operand isa QuoteNode && return operand.value
    operand isa GlobalRef && return global_value(operand, body.world)
    operand isa Expr || return operand
    operand.head === :boundscheck && return checks_bounds(operand)
    operand.head === :static_parameter || return Unknown()
    value = method_instance(body).sparam_vals[operand.args[1]::Int]
    return value isa TypeVar ? Unknown() : value
end

function global_value(name::GlobalRef, world::UInt)
    is_constant = Internals.invoke_in_world(world, isconst, name.mod, name.name)::Bool
    return is_constant ?
        Internals.invoke_in_world(world, getglobal, name.mod, name.name) :
        Unknown()
end

"As on the host, `--check-bounds` overrules `@inbounds`."
function checks_bounds(flag::Expr)::Bool
    option = Internals.JLOptions().check_bounds
    return option == 0 ? isempty(flag.args) || flag.args[1] !== false : option == 1
end

"The function and arguments of a call of either kind, or nothing for any other statement."
function call_operands(@nospecialize(statement))::Vector{Any}
    Meta.isexpr(statement, :call) && return (statement::Expr).args
    Meta.isexpr(statement, :invoke) && return (statement::Expr).args[2:end]
    return Any[]
end

function called_function(body::Body, @nospecialize(statement))
    Meta.isexpr(statement, (:call, :invoke)) || return Unknown()
    statement = statement::Expr
    return known_value(body, statement.args[statement.head === :call ? 1 : 2])
end

function invoked_method(statement::Expr)::MethodInstance
    target = statement.args[1]
    return target isa CodeInstance ? Internals.get_ci_mi(target) : target
end
