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

"oneAPI.jl's name for a [`KernelError`](@ref)."
const InvalidIRError = KernelError

function Base.showerror(io::IO, error::KernelError)
    print(io, "KernelError: cannot compile ")
    show_origin(io, error.kernel, error.trace)
    print(io, "\n", error.message)
    return show_trace(io, error.trace)
end

const REMEDIES = (
    box = "A closure captures a variable that is reassigned. Capture a copy made with `let`.",
    catching = "Test for the condition in place of `try`.",
    constant = "Declare it `const`, or pass it as an argument.",
    field = "Give the field a concrete type, or make its type a parameter.",
    foreign = "Use plain Julia in its place.",
    heap = "Use a tuple, a oneLocalArray, or a oneArray passed as an argument.",
    host = "Use a constant tuple, or pass a oneArray as an argument.",
    isbits = "Use isbits values, and structs whose fields have concrete types.",
    manual = "See docs/kernels.md for what a kernel can do.",
    method = "Check the arguments' types: a oneArray arrives as a oneDeviceArray.",
    nested = "Pass the array itself, or inside a tuple or a closure, so that it is converted.",
    printing = "Print with oneAPIRs.@print, @println or @printf.",
    result = "End it with `return nothing`, and store results in an array.",
    spelling = "Check its spelling, and define or import it.",
    stability = "Make the code type-stable; @device_code_typed shows what Julia inferred.",
    symbol = "Pass Val(symbol), or an enum.",
    upload = "Copy the array to the device with oneArray(...).",
)

because(cause::String, remedy::Symbol)::String = "$cause.\n$(REMEDIES[remedy])"

function explain_allocation(what::String, remedy::Symbol = :heap)::String
    return because("This is a heap allocation of $what, and a device has no heap", remedy)
end

function explain_global(name::GlobalRef, world::UInt)::String
    is_defined = Internals.invoke_in_world(world, isdefinedglobal, name.mod, name.name)
    is_defined || return because("The global `$(name.name)` is undefined in $(name.mod)", :spelling)
    name.name === :stdout && return because("A kernel cannot write to stdout", :printing)
    return because("The global `$(name.name)` is not constant", :constant)
end

function explain_result(@nospecialize(type))::String
    return because("The kernel returns a value, of type $type, but must return nothing", :result)
end

"Explain why an argument cannot be passed, given the path to the `part` that is at fault."
function explain_argument(position::Int, @nospecialize(type), path::String, @nospecialize(part))
    subject = position == 0 ? "The kernel function" : "Argument $position"
    cause = "$subject is a $type, which is not isbits"
    isempty(path) || (cause *= ": its field $path is a $part")
    part <: Array && return because(cause, :upload)
    part === Internals.Box && return because(cause, :box)
    part === Symbol && return because(cause, :symbol)
    isconcretetype(part) || return because(cause, :field)
    return because(cause, part <: AbstractArray ? :nested : :isbits)
end

"Explain a statement that the writer refused."
function explain_refusal(body::Body, index::Int)::String
    statement, type = statements(body)[index], result_type(body, index)
    name = unknown_global(body, statement isa Expr ? statement.args : Any[statement])
    name === nothing || return explain_global(name, body.world)
    isempty(call_operands(statement)) || return explain_call(body, index)
    if statement isa Union{Internals.EnterNode, Internals.PhiCNode, Internals.UpsilonNode}
        return because("A device cannot catch exceptions", :catching)
    elseif Meta.isexpr(statement, :foreigncall)
        callee = statement.args[1]
        is_allocation = occursin("alloc", string(callee)) || type <: HostOnly
        is_allocation && return explain_allocation("a $type")
        return because("This calls the C function $callee, which a device does not have", :foreign)
    elseif Meta.isexpr(statement, (:new, :splatnew))
        type <: HostOnly &&
            return explain_allocation("a $type", type === Internals.Box ? :box : :heap)
        return because("The type of this new $type is dynamic", :stability)
    end
    return because("A device cannot run `$statement`", :manual)
end

function call_text(body::Body, operands::Vector{Any})::String
    f = known_value(body, operands[1])
    types = ["::$(operand_type(body, operand))" for operand in operands]
    return string(f isa Unknown ? "($(types[1]))" : f, "(", join(types[2:end], ", "), ")")
end

function explain_call(body::Body, index::Int)::String
    statement = statements(body)[index]
    f, operands = called_function(body, statement), call_operands(statement)
    f === heap_string && return explain_allocation("a String", :printing)
    f === Internals.memorynew && return explain_allocation("an array")
    f === Internals.llvmcall &&
        return because("This is an `llvmcall`, and a device cannot run LLVM's assembly", :foreign)
    f === intrinsic && return because("Only isbits values and constant text are printed", :isbits)
    if f === getglobal || f === setglobal!
        owner, name = known_value(body, operands[2]), known_value(body, operands[3])
        is_known = owner isa Module && name isa Symbol
        is_known && return explain_global(GlobalRef(owner, name), body.world)
    end
    if f === getfield && never_returns(body, index)
        owner, name = operand_type(body, operands[2]), known_value(body, operands[3])
        name isa Symbol && return because("A $owner has no field `$name`", :spelling)
    end
    has_no_method = f === Internals.throw_methoderror
    text = call_text(body, has_no_method ? operands[2:end] : operands)
    if f isa Internals.Builtin && f !== Internals._apply_iterate && !has_no_method
        otherwise = because("A device cannot run $text", :manual)
        return something(explain_operands(body, operands[2:end]), otherwise)
    end
    never_returns(body, index) || return because("This is a dynamic call to $text", :stability)
    return because("This is a dynamic call to $text, which matches no method", :method)
end

"Explain the first operand that has no form on a device, if there is one."
function explain_operands(body::Body, operands::Vector{Any})::Union{String, Nothing}
    table = TypeTable()
    for operand in operands
        value, type = known_value(body, operand), operand_type(body, operand)
        if operand isa GlobalRef && value isa Unknown
            return explain_global(operand, body.world)
        elseif is_host_object(value) || type <: HostOnly && !(type <: Type)
            return because("This uses a $type, which lies in the host's memory", :host)
        elseif is_opaque(table, type)
            return because("This uses a value whose type is dynamic, inferred as $type", :stability)
        end
    end
    return nothing
end

"Julia may know the type of what is read from a field that the device cannot hold."
function explain_field(body::Body, call::Call)::Union{String, Nothing}
    call.name === :getfield && call.operands[2] isa Int || return nothing
    owner, index = operand_type(body, call.operands[1]), call.operands[2]
    isconcretetype(owner) && !isconcretetype(fieldtype(owner, index)) || return nothing
    name, type = fieldname(owner, index), fieldtype(owner, index)
    return because("The field `$name` of $owner has a dynamic type, $type", :field)
end

"Explain a statement at which Rust met a value that has no form on a device."
function explain_opaque(body::Body, index::Int)::String
    statement = statements(body)[index]
    explanation = if statement isa Internals.PhiNode
        values = statement.values
        explain_operands(body, Any[values[i] for i in eachindex(values) if isassigned(values, i)])
    elseif statement isa Internals.GotoIfNot
        explain_operands(body, Any[statement.cond])
    else
        call = something(as_call(body, statement), copy_of(nothing))
        @something explain_operands(body, call.operands) explain_field(body, call) Some(nothing)
    end
    otherwise = "This handles a value that is not isbits, or that lies in the host's memory"
    return something(explanation, because(otherwise, :isbits))
end
