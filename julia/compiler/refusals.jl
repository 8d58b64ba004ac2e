# Why a kernel does not compile. Rust finds the statement; the causes that only Julia's types can
# explain are put into words here, each with its usual remedy.

"""
    KernelError

A kernel cannot be compiled. `message` gives the cause and the usual remedy, and `trace` the calls
that lead to it, innermost first.
"""
struct KernelError <: Exception
    kernel::String
    message::String
    trace::Vector{StackFrame}
end

function Base.showerror(io::IO, error::KernelError)
    print(io, "KernelError: cannot compile kernel `", error.kernel, "`")
    show_location(io, error.trace)
    print(io, "\n", error.message)
    return show_trace(io, error.trace)
end

const BOX_REMEDY = "A closure captures a variable that is assigned more than once, so Julia boxes it. Capture a copy made with `let`."
const TYPE_REMEDY = "Make the code type-stable; @device_code_typed shows what Julia inferred."
const HEAP_REMEDY = "Use a tuple, a oneLocalArray, or a oneArray passed as an argument."
const PRINT_REMEDY = "Print with oneAPIRs.@print, @println or @printf."

function explain_global(name::GlobalRef, world::UInt)::String
    if Base.invoke_in_world(world, isdefinedglobal, name.mod, name.name)
        name.name === :stdout && return "A kernel cannot write to stdout.\n$PRINT_REMEDY"
        return "The global `$(name.name)` is not constant.\nDeclare it `const`, or pass it as an argument."
    end
    return "The global `$(name.name)` is undefined in $(name.mod).\nCheck its spelling, and define or import it."
end

explain_allocation(
    what::String,
    remedy::String = HEAP_REMEDY,
) = "This is a heap allocation of $what, and a device has no heap.\n$remedy"

function call_text(body::Body, operands::Vector{Any})::String
    f = known_value(body, operands[1])
    name = f isa Unknown ? "(::$(operand_type(body, operands[1])))" : string(f)
    return "$name($(join(("::$(operand_type(body, x))" for x in operands[2:end]), ", ")))"
end

"Explain a statement that the writer refused."
function explain_refusal(body::Body, index::Int)::String
    statement = statements(body)[index]
    name = unknown_global(body, statement isa Expr ? statement.args : Any[statement])
    name === nothing || return explain_global(name, body.world)
    if statement isa Union{Core.EnterNode, Core.PhiCNode, Core.UpsilonNode}
        return "A device cannot catch exceptions.\nTest for the condition in place of `try`."
    end
    isempty(call_operands(statement)) || return explain_call(body, index)
    type = result_type(body, index)
    if Meta.isexpr(statement, :foreigncall)
        callee = statement.args[1]
        is_allocation = occursin("alloc", string(callee)) || type <: HostOnly
        is_allocation && return explain_allocation("a $type")
        return "This calls the C function $callee, which a device does not have.\nUse plain Julia in its place."
    elseif Meta.isexpr(statement, (:new, :splatnew))
        type === Core.Box && return explain_allocation("a Core.Box", BOX_REMEDY)
        type <: HostOnly && return explain_allocation("a $type")
        return "The type of this new $type is not known until run time.\n$TYPE_REMEDY"
    end
    return "A device cannot run `$statement`.\nSee docs/kernels.md for what it can."
end

function explain_call(body::Body, index::Int)::String
    statement = statements(body)[index]
    f, operands = called_function(body, statement), call_operands(statement)
    f === heap_string && return explain_allocation("a String", PRINT_REMEDY)
    f === Core.memorynew && return explain_allocation("an array")
    if f === intrinsic
        return "Only isbits values and literal strings can be printed.\nInterpolate values in the macro's own text."
    elseif f === getglobal || f === setglobal!
        owner, name = known_value(body, operands[2]), known_value(body, operands[3])
        owner isa Module &&
            name isa Symbol &&
            return explain_global(GlobalRef(owner, name), body.world)
    end
    has_no_method = f === Core.throw_methoderror
    text = call_text(body, has_no_method ? operands[2:end] : operands)
    if f isa Core.Builtin && f !== Core._apply_iterate && !has_no_method
        opaque = explain_operands(body, operands[2:end])
        return something(opaque, "A device cannot run $text.\nSee docs/kernels.md for what it can.")
    elseif never_returns(body, index)
        return "This is a dynamic call to $text, which matches no method.\nCheck the arguments' types: a oneArray arrives as a oneDeviceArray."
    end
    return "This is a dynamic call to $text.\n$TYPE_REMEDY"
end

"Explain the first operand that has no form on a device, if there is one."
function explain_operands(body::Body, operands::Vector{Any})::Union{String, Nothing}
    table = TypeTable()
    for operand in operands
        value, type = known_value(body, operand), operand_type(body, operand)
        operand isa GlobalRef && value isa Unknown && return explain_global(operand, body.world)
        if ismutable(value) && !(value isa Union{Symbol, Type}) ||
                type <: HostOnly && !(type <: Type)
            return "This uses a $type, which lies in the host's memory.\nUse a constant tuple, or pass a oneArray as an argument."
        elseif is_opaque(table, type)
            return "This uses a value whose type is dynamic: Julia knows only that it is a $type.\n$TYPE_REMEDY"
        end
    end
    return nothing
end

"Explain a statement at which Rust met a value that has no form on a device."
function explain_opaque(body::Body, index::Int)::String
    statement = statements(body)[index]
    call = statement isa Union{Expr, Core.PiNode} ? as_call(body, statement) : nothing
    operands = if statement isa Core.PhiNode
        Any[
            statement.values[i]
            for i in eachindex(statement.values)
            if isassigned(statement.values, i)
        ]
    elseif statement isa Core.GotoIfNot
        Any[statement.cond]
    else
        call === nothing ? Any[] : call.operands
    end
    otherwise = "This handles a value that is not isbits, or that lies in the host's memory.\nUse isbits values, and structs whose fields have concrete types."
    # Julia may know the type of a field that the device cannot hold, such as one declared `Real`.
    if call !== nothing && call.name === :getfield && call.operands[2] isa Int
        owner = operand_type(body, call.operands[1])
        if isconcretetype(owner) && !isconcretetype(fieldtype(owner, call.operands[2]))
            name, type = fieldname(owner, call.operands[2]), fieldtype(owner, call.operands[2])
            otherwise = "The field `$name` of $owner has a dynamic type, $type.\nGive the field a concrete type, or make its type a parameter."
        end
    end
    return something(explain_operands(body, operands), otherwise)
end

function explain_result(@nospecialize(type))::String
    return "The kernel returns a value, of type $type, but must return nothing.\nEnd it with `return nothing`, and store results in an array."
end
