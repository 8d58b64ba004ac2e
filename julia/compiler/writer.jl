# Writes a kernel, and all that it invokes, as the text that rust/compiler reads. Statements keep
# their numbers, so that Rust can point at one.

"A method to write. `hides_float64` is what that function says of the statement that calls it."
struct Callee
    method::MethodInstance
    hides_float64::Bool
end

struct Writer
    interpreter::Interpreter
    # Whether the Float64 that Base hides runs in software.
    emulates::Bool
    table::TypeTable
    text::IOBuffer
    # By number, from 0. Those past the end of `bodies` are still to be written.
    callees::Vector{Callee}
    bodies::Vector{Body}
end

function Writer(interpreter::Interpreter, kernel::MethodInstance, emulates::Bool = false)
    return Writer(interpreter, emulates, TypeTable(), IOBuffer(), [Callee(kernel, false)], Body[])
end

kernel_instance(writer::Writer)::MethodInstance = writer.callees[1].method

function typed_ir!(writer::Writer, name::String, signature::DataType)::Vector{UInt8}
    write_arguments(writer.text, writer.table, signature)
    while length(writer.bodies) < length(writer.callees)
        body = Body(writer.interpreter, writer.callees[length(writer.bodies) + 1].method)
        push!(writer.bodies, body)
        write_function(writer, body)
    end
    write_tests(writer.table)
    # Kernels that differ only in where they were written must not share the ids of their sites.
    method = kernel_instance(writer).def::Method
    write_line(
        writer.table.text,
        ["kernel", name, string(hash(method.file, UInt(method.line % UInt32)))],
    )
    return append!(take!(writer.table.text), take!(writer.text))
end

function write_function(writer::Writer, body::Body)
    words = [label('f', length(writer.bodies) - 1), string(Int(body.code.nargs))]
    body.code.isva && push!(words, type_label(writer.table, body.argument_types[end]))
    write_line(writer.text, words)

    # Only what can be reached is written, for what follows a throw may invoke half of Base.
    doomed = doomed_statements(body)
    lines = Vector{String}[String[] for _ in doomed]
    pending = [1]
    while !isempty(pending)
        index = pop!(pending)
        isempty(lines[index]) || continue
        lines[index] = statement_words(writer, body, index, doomed[index])
        lines[index][1] in ("throw", "refuse") || append!(pending, successors(body, index))
    end
    for (index, line) in enumerate(lines)
        isempty(line) && push!(line, "unreachable")
        write_line(writer.text, pushfirst!(line, label('%', index)))
    end
    return nothing
end

function statement_words(writer::Writer, body::Body, index::Int, doomed::Bool)::Vector{String}
    statement = statements(body)[index]
    statement isa Internals.GotoNode && return ["goto", string(statement.label)]
    statement isa Internals.PhiNode && return phi_words(writer, body, index, statement)
    if statement isa Internals.GotoIfNot
        targets = successors(body, index)
        length(targets) == 1 && return ["goto", string(targets[1])]
        return ["unless", operand_label(writer, body, statement.cond), string(statement.dest)]
    elseif statement isa Internals.ReturnNode
        isdefined(statement, :val) || return ["unreachable"]
        return ["return", operand_label(writer, body, statement.val)]
    elseif statement === nothing || statement isa Expr && statement.head in HINTS
        return ["nop"]
    end

    call = as_call(body, statement)
    if call !== nothing && unknown_global(body, call.operands) !== nothing
        call = nothing
    end
    if doomed && (call === nothing || builds_exception(writer.table, body, index, call))
        thrower = find_thrower(body, index)
        thrower === nothing || return throw_words(writer, body, thrower)
    end
    return call === nothing ? ["refuse"] : call_words(writer, body, index, call)
end

"The first operand that is a global with no constant value, if any."
function unknown_global(body::Body, operands::Vector{Any})::Union{GlobalRef, Nothing}
    for operand in operands
        operand isa GlobalRef && known_value(body, operand) isa Unknown && return operand
    end
    return nothing
end

function throw_words(writer::Writer, body::Body, thrower::Int)::Vector{String}
    salt = hash(exception_name(writer.interpreter, body, thrower))
    salt = hash(exception_message(body, thrower), salt)
    for frame in source_frames(body, thrower)
        salt = hash(frame.file, hash(frame.line, salt))
    end
    return ["throw", string(thrower), string(salt)]
end

function phi_words(writer::Writer, body::Body, index::Int, phi::Internals.PhiNode)::Vector{String}
    words = ["phi", type_label(writer.table, result_type(body, index))]
    for (position, edge) in enumerate(phi.edges)
        isassigned(phi.values, position) || continue
        push!(words, string(edge) * ":" * operand_label(writer, body, phi.values[position]))
    end
    return words
end

function call_words(writer::Writer, body::Body, index::Int, call::Call)::Vector{String}
    is_hidden = false
    if writer.emulates
        soft = call.name === :invoke ? call : soft_call(body, index, call)
        inherited = writer.callees[length(writer.bodies)].hides_float64
        is_hidden = soft !== nothing && hides_float64(writer.interpreter, body, index, inherited)
        is_hidden && (call = soft::Call)
    end
    words = [String(call.name), type_label(writer.table, result_type(body, index))]
    call.name === :invoke && push!(words, function_label(writer, Callee(call.subject, is_hidden)))
    for operand in call.operands
        push!(words, operand_label(writer, body, operand))
    end
    call.name in (:isa, :assert) && push!(words, test_label(writer.table, call.subject))
    return words
end

function function_label(writer::Writer, callee::Callee)::String
    position = findfirst(known -> known === callee, writer.callees)
    position === nothing && push!(writer.callees, callee)
    return label('f', something(position, length(writer.callees)) - 1)
end

function operand_label(writer::Writer, body::Body, @nospecialize(operand))::String
    value = known_value(body, operand)
    value isa Unknown || return constant_label(writer.table, value)
    operand isa Internals.SSAValue && return label('%', operand.id)
    return operand isa Internals.Argument ? label('a', operand.n - 1) : "c0"
end
