# What a kernel throws. The device records only the site's id; the rest is known from compiling.

"""
    KernelException

An item of a kernel threw. It is raised by the stream's next `synchronize`, and in each task that
reads what the launch may have spoiled. `kind` names the type of what was
thrown, such as `:BoundsError`; `message` is its text, if that was a literal; and `trace` holds the
calls that led there, innermost first. If several items threw, it describes one of them.
"""
struct KernelException <: Exception
    kernel::String
    kind::Symbol
    message::String
    trace::Vector{StackFrame}
end

function Base.showerror(io::IO, exception::KernelException)
    print(io, "KernelException: ", exception.kind, " in ")
    show_origin(io, exception.kernel, exception.trace)
    isempty(exception.message) || print(io, ": ", exception.message)
    return show_trace(io, exception.trace)
end

# The fault lies in the kernel, so this package's frames on the host would only bury it.
function Base.showerror(
    io::IO,
    failure::Union{KernelError, KernelException},
    frames::Union{Vector{StackFrame}, Vector{Union{Ptr{Nothing}, Internals.InterpreterIP}}};
    backtrace::Bool = true,
)
    showerror(io, failure)
    backtrace && show_callers(io, frames)
    return nothing
end

"Remember a site, from the words of its line in the compiler's reply, unless it is a mistake."
function register_site(writer::Writer, kernel::String, words::Vector{SubString{String}})
    positions = read_positions(writer.bodies, words[4:end])
    kind, message = Symbol(words[3]), ""
    if kind === :Thrown
        kind = exception_name(writer.interpreter, positions[1]...)
        if lacks_method(positions[1]...) && !is_one_case(writer.interpreter, positions)
            message = Base.invokelatest(explain_refusal, positions[1]...)
            throw(KernelError(kernel, message, source_trace(positions)))
        end
        for (body, index) in positions
            isempty(message) && never_returns(body, index) || break
            message = exception_message(body, index)
        end
    end
    exception = KernelException(kernel, kind, message, source_trace(positions))
    register_exception!(parse(UInt64, words[2]), exception)
    return nothing
end
