# Printing from kernels. An item appends a record to its stream's buffer: the 8-byte id of a format,
# then the values, padded to a multiple of 8 bytes. The host formats the records at its next wait.

"Text that is known when a kernel is compiled, and takes no room in a record."
struct Literal{text} end

"Marks the values of a record as the arguments of a C format."
struct CFormat{text} end

record_size(::Type{T}) where {T} = 8 + cld(sizeof(T), 8) * 8

const OUTPUT_HEADER = 8

@inline function write_record(values::Vararg{Any, N}) where {N}
    buffer = @intrinsic output_buffer()::LLVMPtr{UInt32, AS.CrossWorkgroup}
    capacity = load_element(buffer, 2)
    bytes = record_size(typeof(values)) % UInt32
    # A full buffer is claimed no further, or its count could wrap round.
    load_element(buffer, 1) < capacity || return nothing
    start = atomic_add!(buffer, bytes)
    # Leave room for an id of zero, by which the host sees that records were dropped.
    Int(start) + bytes + 8 <= capacity || return nothing
    record = advance(buffer, OUTPUT_HEADER + start)
    store_element!(retype(UInt64, record), @intrinsic(format_id(typeof(values))::UInt64), 1)
    @intrinsic pointerset(advance(record, 8), values, 1, 8)::typeof(record)
    return nothing
end

printable(value) = value
Base.@constprop :aggressive @inline printable(text::Union{String, Symbol}) = Literal{Symbol(text)}()

"Add an expression for each piece of a printed argument."
function add_pieces!(call::Expr, @nospecialize(argument))
    if Meta.isexpr(argument, :string)
        for piece in (argument::Expr).args
            add_pieces!(call, piece)
        end
    elseif argument isa String
        push!(call.args, :($(Literal{Symbol(argument)})()))
    else
        push!(call.args, :($printable($argument)))
    end
    return nothing
end

function print_call(arguments::Vector{Any})::Expr
    call = Expr(:call, write_record)
    for argument in arguments
        add_pieces!(call, argument)
    end
    return esc(call)
end

"""
    @print(values...)

Print from a kernel. The values may be interpolated strings, constant strings and symbols, and any
isbits values. The text appears on `stdout` at the stream's next wait. As in oneAPI.jl, floats print
as with `%f`, a `Bool` as 0 or 1, and an `Int8` as a character.
"""
macro print(values...)
    return print_call(Any[values...])
end

"Like [`@print`](@ref), with a newline at the end."
macro println(values...)
    return print_call(Any[values..., "\n"])
end

"""
    @show(expressions...)

Print each expression and its value from a kernel, as [`@println`](@ref) does, and give the last
value.
"""
macro show(expressions...)
    value, lines = gensym(:value), Expr(:block)
    for expression in expressions
        line = print_call(Any[string(expression, " = "), value, "\n"])
        push!(lines.args, esc(:(local $value = $expression)), line)
    end
    push!(lines.args, isempty(expressions) ? nothing : esc(value))
    return lines
end

"One conversion of a C format: its flags, width and precision, and then its letter."
const C_CONVERSION = r"(%[-+ #0]*\d*(?:\.\d*)?)(?:hh|h|ll|l|z|j|t)?([diuoxXcspfFeEgGaA%])"

"""
    @printf("format", values...)

Print from a kernel with a C format, which must be a literal. The length modifiers, as in `%ld`, are
optional: each value's own type decides. `%s` takes a literal string or any isbits value.
"""
macro printf(format, values...)
    format isa String || throw(ArgumentError("@printf needs a literal string as its format"))
    '%' in replace(format, C_CONVERSION => "") &&
        throw(ArgumentError("@printf does not know a conversion in $(repr(format))"))
    wanted = count(conversion -> conversion[2] != "%", eachmatch(C_CONVERSION, format))
    wanted == length(values) ||
        throw(ArgumentError("$(repr(format)) takes $wanted values, not $(length(values))"))
    for value in values
        Meta.isexpr(value, :string) &&
            throw(ArgumentError("@printf cannot interpolate; use @print"))
    end
    return print_call(Any[:($(CFormat{Symbol(format)})()), values...])
end
