# Finding the code that only builds an exception, which needs the heap and is never compiled.
#
# A statement is doomed if no return can follow it. Doomed code still runs, so that a store or a
# print before a throw takes effect, up to the first statement that has to do with an exception.

function successors(body::Body, index::Int)::Vector{Int}
    statement = statements(body)[index]
    statement isa Internals.GotoNode && return [statement.label]
    if statement isa Internals.GotoIfNot
        condition = known_value(body, statement.cond)
        condition isa Bool || return [index + 1, statement.dest]
        return [condition ? index + 1 : statement.dest]
    end
    (statement isa Internals.ReturnNode || never_returns(body, index)) && return Int[]
    return index < length(statements(body)) ? [index + 1] : Int[]
end

function never_returns(body::Body, index::Int)::Bool
    return statements(body)[index] isa Expr && result_type(body, index) === Union{}
end

function doomed_statements(body::Body)::BitVector
    code = statements(body)
    doomed = BitVector(
        !(code[i] isa Internals.ReturnNode && isdefined(code[i], :val))
        for i in eachindex(code)
    )
    changed = true
    while changed
        changed = false
        for index in reverse(eachindex(code))
            if doomed[index] && !all(next -> doomed[next], successors(body, index))
                doomed[index] = false
                changed = true
            end
        end
    end
    return doomed
end

function lacks_method(body::Body, index::Int)::Bool
    return called_function(body, statements(body)[index]) === Internals.throw_methoderror
end

"Whether a call with no method may be one case of a union, which `is_one_case` settles later."
function may_be_one_case(body::Body, index::Int)::Bool
    for operand in call_operands(statements(body)[index])
        type = operand_type(body, operand)
        (type isa Union || type === Nothing || type === Missing) && return true
    end
    return false
end

"""
The statement that throws in the end, from a doomed one on. It is `nothing` if this is not the way
to a deliberate throw, but part of an endless loop or the way to a call that is a mistake.
"""
function find_thrower(body::Body, start::Int)::Union{Int, Nothing}
    thrower, unmatched, seen, pending = nothing, nothing, BitSet(start), [start]
    while !isempty(pending)
        index = pop!(pending)
        statement = statements(body)[index]
        # Building an exception from dynamic values has such calls on side paths.
        if lacks_method(body, index)
            may_be_one_case(body, index) && (unmatched = index)
        elseif never_returns(body, index)
            is_throw = called_function(body, statement) === throw &&
                length(call_operands(statement)) == 2
            is_throw || Meta.isexpr(statement, :invoke) || return nothing
            thrower = max(index, something(thrower, 0))
        end
        for next in successors(body, index)
            next == start && return nothing
            next in seen || (push!(seen, next); push!(pending, next))
        end
    end
    return thrower === nothing ? unmatched : thrower
end

"Whether a doomed call makes an exception, or handles something that only an exception could want."
function builds_exception(table::TypeTable, body::Body, index::Int, call::Call)::Bool
    type = result_type(body, index)
    type === Union{} && return false
    (type <: Exception || is_opaque(table, type)) && return true
    for operand in call.operands
        is_opaque(table, operand_type(body, operand)) && return true
    end
    return false
end

"The name of the exception's type, for a statement that never returns."
function exception_name(interpreter::Interpreter, body::Body, index::Int, depth::Int = 8)::Symbol
    statement = statements(body)[index]
    if Meta.isexpr(statement, :invoke) && depth > 0
        callee = Body(interpreter, invoked_method(statement::Expr))
        thrower = findlast(i -> never_returns(callee, i), eachindex(statements(callee)))
        thrower === nothing || return exception_name(interpreter, callee, thrower, depth - 1)
    end
    f, operands = called_function(body, statement), call_operands(statement)
    f === Internals.throw_methoderror && return :MethodError
    f === throw && length(operands) == 2 || return :Exception
    type = Internals.unwrap_unionall(operand_type(body, operands[2]))
    return type isa DataType && type !== Any ? type.name.name : :Exception
end

"The literal message that a statement passes to an exception, or an empty string."
function exception_message(body::Body, index::Int, depth::Int = 2)::String
    statement = statements(body)[index]
    statement isa Expr && called_function(body, statement) !== heap_string || return ""
    for operand in statement.args
        value = known_value(body, operand)
        value isa String && return value
        if operand isa Internals.SSAValue && depth > 0 && operand_type(body, operand) <: Exception
            return exception_message(body, operand.id, depth - 1)
        end
    end
    return ""
end
