# From positions in the typed IR to lines of the user's source.

"The frames of a statement through all that Julia inlined there, innermost first."
function source_frames(body::Body, index::Int)::Vector{StackFrame}
    method = method_instance(body)
    scopes = Internals.LineInfoNode[]
    # A statement that Julia made up has no line, and borrows that of the one before it.
    for earlier in index:-1:1
        Internals.append_scopes!(empty!(scopes), earlier, body.code.debuginfo, method) && break
    end
    frames = StackFrame[]
    for scope in Iterators.reverse(scopes)
        owner = scope.method
        definition = owner isa MethodInstance ? owner.def : owner
        known = definition isa Method ? definition : nothing
        name = known === nothing ? Symbol("macro expansion") : known.name
        push!(frames, StackFrame(name, scope.file, Int(scope.line), known, false, false, 0))
    end
    return frames
end

"""
The calls that Julia inlined around a statement, innermost first and ending with the body's own. Each
comes with the place, in its code before optimisation, that the statement stems from.
"""
function inlined_calls(body::Body, index::Int)::Vector{Pair{MethodInstance, Int}}
    return add_calls!(Pair{MethodInstance, Int}[], body.code.debuginfo, index)
end

function add_calls!(
    calls::Vector{Pair{MethodInstance, Int}},
    table::Internals.DebugInfo,
    index::Int,
)
    place, callee, inner = map(Int, Internals.getdebugidx(table, index))
    source = table.linetable
    # Code that was optimised again, for constant arguments, refers to its first optimised form.
    if place > 0 && source !== nothing && source.linetable !== nothing
        add_calls!(calls, source, place)
    elseif table.def isa MethodInstance
        pushfirst!(calls, table.def => place)
    end
    return callee == 0 ? calls : add_calls!(calls, table.edges[callee]::Internals.DebugInfo, inner)
end

"Reads the numbers of functions and statements that rust/capi/src/compile.rs writes for a trace."
function read_positions(bodies::Vector{Body}, words::Vector{SubString{String}})
    numbers = Int[parse(Int, word) for word in words]
    return Pair{Body, Int}[bodies[numbers[i] + 1] => numbers[i + 1] for i in 1:2:length(numbers)]
end

function source_trace(positions::Vector{Pair{Body, Int}})::Vector{StackFrame}
    frames = StackFrame[]
    for (body, index) in positions
        append!(frames, source_frames(body, index))
    end
    return frames
end

const LIBRARIES = (:Core, :Base, :Dates, :LinearAlgebra, :Random, :Statistics, :oneAPIRs)

is_users(method::Method)::Bool = !in_library(method, LIBRARIES)
is_users(frame::StackFrame)::Bool = frame_method(frame) !== nothing && !in_library(frame, LIBRARIES)

in_library(method::Method, names::Tuple)::Bool = nameof(Base.moduleroot(method.module)) in names
in_library(frame::StackFrame, names::Tuple)::Bool = in_library(frame_method(frame), names)
in_library(::Nothing, ::Tuple)::Bool = false

"The method that a frame is in. The frames of a macro and of the top level have none."
function frame_method(frame::StackFrame)::Union{Method, Nothing}
    code = frame.linfo
    code isa CodeInstance && (code = Internals.get_ci_mi(code))
    code isa MethodInstance && (code = code.def)
    return code isa Method ? code : nothing
end

"Where this package's source lies. A frame that was inlined on the host is known only by its file."
const SOURCE_FOLDER = dirname(@__DIR__) * "/"

is_ours(frame::StackFrame)::Bool = startswith(String(frame.file), SOURCE_FOLDER)
is_in_base(frame::StackFrame)::Bool = occursin(r"^[^/].*\.jl$", String(frame.file))

"Whether the kernel is one of this package's own, which means nothing to the user by its name."
is_array_operation(trace::Vector{StackFrame})::Bool = !isempty(trace) && is_ours(last(trace))

"Whether a frame is of the code that hands an array's elements to the user's function."
function is_array_code(frame::StackFrame)::Bool
    method = frame_method(frame)
    method !== nothing && method.module === Base.Broadcast && return true
    return startswith(String(frame.file), SOURCE_FOLDER * "array/")
end

"The frames of a trace that concern the user. Those of an array operation end at its function."
function relevant_frames(trace::Vector{StackFrame})::Vector{StackFrame}
    is_array_operation(trace) || return trace
    count = @something findlast(is_users, trace) something(findfirst(is_array_code, trace), 1) - 1
    return trace[1:count]
end

"Print which kernel a trace is of, and where in the user's own code it ends."
function show_origin(io::IO, kernel::String, trace::Vector{StackFrame})
    print(io, is_array_operation(trace) ? "an array operation" : "kernel `$kernel`")
    # A macro's frames have no method, so they are known by their file.
    files = [frame.file for frame in trace if is_users(frame)]
    (isempty(trace) || isempty(files) && is_array_operation(trace)) && return nothing
    frame = trace[something(findfirst(frame -> frame.file in files, trace), length(trace))]
    return print(io, " at ", frame.file, ":", frame.line)
end

function show_trace(io::IO, trace::Vector{StackFrame})
    frames = relevant_frames(trace)
    isempty(frames) || print(io, "\nCall chain in the kernel:")
    for (depth, frame) in enumerate(frames)
        print(io, "\n  [", depth, "] ", frame.func, " at ", frame.file, ":", frame.line)
    end
    return nothing
end

"Print the host's backtrace of an error, without the calls inside this package that raised it."
function show_callers(io::IO, backtrace::Vector)
    frames = backtrace isa Vector{StackFrame} ? backtrace : stacktrace(backtrace)
    inner = collect(Iterators.takewhile(frame -> is_ours(frame) || is_in_base(frame), frames))
    return Internals.show_backtrace(io, frames[(something(findlast(is_ours, inner), 0) + 1):end])
end
