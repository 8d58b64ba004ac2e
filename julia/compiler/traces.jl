# From positions in the typed IR to lines of the user's source.

"The frames of a statement through all that Julia inlined there, innermost first."
function source_frames(body::Body, index::Int)::Vector{StackFrame}
    method = method_instance(body)
    scopes = Base.IRShow.LineInfoNode[]
    # A statement that Julia made up has no line, and borrows that of the one before it.
    for earlier in index:-1:1
        Base.IRShow.append_scopes!(empty!(scopes), earlier, body.code.debuginfo, method) && break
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

function add_calls!(calls::Vector{Pair{MethodInstance, Int}}, table::Core.DebugInfo, index::Int)
    place, callee, inner = map(Int, Base.IRShow.getdebugidx(table, index))
    source = table.linetable
    # Code that was optimised again, for constant arguments, refers to its first optimised form.
    if place > 0 && source !== nothing && source.linetable !== nothing
        add_calls!(calls, source, place)
    elseif table.def isa MethodInstance
        pushfirst!(calls, table.def => place)
    end
    return callee == 0 ? calls : add_calls!(calls, table.edges[callee]::Core.DebugInfo, inner)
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

const LIBRARIES = (:Core, :Base, :Dates, :LinearAlgebra, :Random, :Statistics, nameof(@__MODULE__))

is_users(method::Method)::Bool = !(nameof(Base.moduleroot(method.module)) in LIBRARIES)
is_users(frame::StackFrame)::Bool = frame.linfo isa Method && is_users(frame.linfo::Method)

"Print where in the user's own code a trace ends, if it has any frames."
function show_location(io::IO, trace::Vector{StackFrame})
    isempty(trace) && return nothing
    # A macro's frames have no method, so they are known by their file.
    files = [frame.file for frame in trace if is_users(frame)]
    frame = trace[something(findfirst(frame -> frame.file in files, trace), length(trace))]
    return print(io, " at ", frame.file, ":", frame.line)
end

function show_trace(io::IO, trace::Vector{StackFrame})
    isempty(trace) || print(io, "\nCall chain in the kernel:")
    for (depth, frame) in enumerate(trace)
        print(io, "\n  [", depth, "] ", frame.func, " at ", frame.file, ":", frame.line)
    end
    return nothing
end
