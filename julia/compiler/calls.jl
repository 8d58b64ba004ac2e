# Which primitive of the typed IR each of Julia's statements is, if any.

"A statement that gives a value."
struct Call
    name::Symbol
    operands::Vector{Any}
    # The method that `:invoke` calls, or the type that `:isa` and `:assert` test for.
    subject::Any
end

Call(name::Symbol, operands::Vector{Any}) = Call(name, operands, nothing)

copy_of(@nospecialize(operand)) = Call(:narrow, Any[operand])

"A call that stands in for what a statement does. It is to the host's method, not to an override."
function call_to(body::Body, @nospecialize(f), arguments::Vector{Any})::Union{Call, Nothing}
    operands = pushfirst!(copy(arguments), f)
    signature = Tuple{Any[operand_type(body, operand) for operand in operands]...}
    match = first(Internals.findsup(signature, Internals.InternalMethodTable(body.world)))
    return match === nothing ? nothing : Call(:invoke, operands, Internals.specialize_method(match))
end

"The intrinsics that take their result's type first."
const CONVERSIONS = (
    :bitcast,
    :sext_int,
    :zext_int,
    :trunc_int,
    :sitofp,
    :uitofp,
    :fptosi,
    :fptoui,
    :fpext,
    :fptrunc,
)

"Expressions that mean nothing on a device."
const HINTS = (
    :aliasscope,
    :code_coverage_effect,
    :gc_preserve_begin,
    :gc_preserve_end,
    :inbounds,
    :loopinfo,
    :meta,
    :popaliasscope,
)

"The call that a statement amounts to, or `nothing` if a device cannot run it."
function as_call(body::Body, @nospecialize(statement))::Union{Call, Nothing}
    statement isa Internals.PiNode && return copy_of(statement.val)
    statement isa Union{Internals.EnterNode, Internals.PhiCNode, Internals.UpsilonNode} &&
        return nothing
    statement isa Expr || return copy_of(statement)
    head, arguments = statement.head, statement.args
    is_assumption(body, statement) && return copy_of(nothing)
    head in (:boundscheck, :static_parameter) && return copy_of(statement)
    head === :throw_undef_if_not && return Call(:defined, arguments[2:2])
    if head === :new || head === :splatnew
        type = known_value(body, arguments[1])
        type isa DataType && !(type <: HostOnly) || return nothing
        return Call(head === :new ? :new : :narrow, arguments[2:end])
    elseif head === :foreigncall
        is_address = known_value(body, arguments[1]) === :jl_value_ptr
        return is_address ? Call(:bitcast, arguments[6:6]) : nothing
    end

    f, operands = called_function(body, statement), call_operands(statement)
    f === intrinsic && return device_call(body, operands)
    f === heap_string && return nothing
    head === :invoke && return Call(:invoke, operands, invoked_method(statement))
    f isa Internals.IntrinsicFunction && return intrinsic_call(nameof(f), operands[2:end])
    return f isa Internals.Builtin ? builtin_call(body, f, operands[2:end]) : nothing
end

"A line of LLVM's assembly that does nothing but help to state an assumption."
const ASSUMING_LINE = r"^\s*($|[;}]|(declare|define|attributes) |\w+:|ret void|%\S+ = (icmp|trunc) |call void @llvm\.assume\()"

"Whether a statement only hints to LLVM that something holds, as LLVM.jl's `assume` does."
function is_assumption(body::Body, statement::Expr)::Bool
    if statement.head === :foreigncall
        return known_value(body, statement.args[1]) in ("llvm.assume", Symbol("llvm.assume"))
    end
    called_function(body, statement) === Internals.llvmcall || return false
    # The code is a string, or a tuple of that and the name of a function in it.
    operand = call_operands(statement)[2]
    definition = operand isa Internals.SSAValue ? statements(body)[operand.id] : nothing
    called_function(body, definition) === tuple && (operand = call_operands(definition)[2])
    code = known_value(body, operand)
    code isa Tuple{String, String} && (code = code[1])
    code isa String && contains(code, "call void @llvm.assume(") || return false
    return all(contains(ASSUMING_LINE), split(code, '\n'))
end

function device_call(body::Body, operands::Vector{Any})::Union{Call, Nothing}
    name = known_value(body, operands[2])::Symbol
    name === :format_id || return Call(name, operands[4:end])
    format = known_value(body, operands[4])
    return format isa DataType && isbitstype(format) ? copy_of(format_id(format)) : nothing
end

function intrinsic_call(name::Symbol, operands::Vector{Any})::Union{Call, Nothing}
    name === :have_fma && return copy_of(true)
    name in CONVERSIONS && return Call(name, operands[2:end])
    (name in (:llvmcall, :cglobal) || startswith(String(name), "atomic_")) && return nothing
    return Call(name, operands)
end

function builtin_call(body::Body, @nospecialize(f), operands::Vector{Any})::Union{Call, Nothing}
    count = length(operands)
    f in TYPE_QUERIES && return type_query_call(body, f, operands)
    f === tuple && return Call(:new, operands)
    f === Internals.donotdelete && return copy_of(nothing)
    f === (===) && count == 2 && return Call(:egal, operands)
    f === Core.ifelse && count == 3 && return Call(:ifelse, operands)
    f === Internals.compilerbarrier && count == 2 && return copy_of(operands[2])
    if (f === isa || f === typeassert) && count == 2
        type = known_value(body, operands[2])
        type isa Type || return type_query_call(body, f, operands)
        f === isa && return Call(:isa, operands[1:1], type)
        is_certain = operand_type(body, operands[1]) <: type
        return is_certain ? copy_of(operands[1]) : Call(:assert, operands[1:1], type)
    elseif f === getfield && count >= 2 || f === setfield! && count >= 3
        index = field_index(body, operands[1], operands[2])
        index === nothing && return f === getfield ? named_call(body, operands[1:2]) : nothing
        f === setfield! && return Call(:setfield, Any[operands[1], index, operands[3]])
        has_flag = count > 2 && operand_type(body, operands[end]) === Bool
        return Call(:getfield, Any[operands[1], index, has_flag ? operands[end] : true])
    end
    return nothing
end

"An operand for the field's number. A name must mean the same field in every member of a union."
function field_index(body::Body, @nospecialize(object), @nospecialize(field))
    operand_type(body, field) === Int && return field
    name = known_value(body, field)
    name isa Symbol || return nothing
    indices = Int[]
    for type in Internals.uniontypes(operand_type(body, object))
        push!(indices, isconcretetype(type) ? Internals.fieldindex(type::DataType, name, false) : 0)
    end
    return !isempty(indices) && allequal(indices) && indices[1] > 0 ? indices[1] : nothing
end

function named_call(body::Body, operands::Vector{Any})::Union{Call, Nothing}
    is_chosen = known_value(body, operands[2]) isa Unknown
    is_chosen && isconcretetype(operand_type(body, operands[1])) || return nothing
    return call_to(body, field_named, operands)
end

"`getfield`, for a name that is chosen at run time."
@generated function field_named(object, name::Symbol)
    cases = map(1:fieldcount(object)) do index
        :(name === $(QuoteNode(fieldname(object, index))) && return getfield(object, $index))
    end
    return Expr(:block, cases..., :(throw(FieldError($object, name))))
end
