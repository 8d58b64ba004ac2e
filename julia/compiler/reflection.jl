# Showing the code of the kernels that an expression launches.

"What to call for each kernel that this task, or one that it started, is about to launch."
const OBSERVER = Base.ScopedValues.ScopedValue{Any}(nothing)

"How many observers there are in the process, so that a launch can rule them out with one load."
const OBSERVERS = Threads.Atomic{Int}(0)

is_reflecting()::Bool = OBSERVERS[] > 0

"Every launch calls this while `is_reflecting`, whether or not its kernel is already compiled."
@noinline function reflect(
    @nospecialize(signature::Type{<:Tuple}),
    float64::Bool,
    @nospecialize(name),
)
    observer = OBSERVER[]
    observer === nothing || observer(signature, float64, name)
    return nothing
end

"Run `launches`, and call `observe` once for each different kernel among them."
function observing(observe::Function, launches::Function)
    seen = Base.Lockable(Set{Type}())
    function observer(@nospecialize(signature), float64, name)
        @lock seen signature in seen[] ||
            (push!(seen[], signature); observe(signature, float64, name))
        return nothing
    end
    Threads.atomic_add!(OBSERVERS, 1)
    try
        Base.ScopedValues.with(launches, OBSERVER => observer)
    finally
        Threads.atomic_sub!(OBSERVERS, 1)
    end
    isempty(@lock seen seen[]) &&
        error("The expression launched no kernel, so there is no code to show.")
    return nothing
end

function typed_code(signature::DataType)::Pair{CodeInfo, Any}
    writer = kernel_writer(signature)
    method = kernel_instance(writer)
    result = infer(writer.interpreter, method).rettype
    return Pair{CodeInfo, Any}(Internals.typeinf_code(writer.interpreter, method, true), result)
end

function device_code_typed(launches::Function; io::Union{IO, Nothing} = nothing)
    found = Pair{CodeInfo, Any}[]
    try
        observing(launches) do signature, _, _
            push!(found, as_precompiled(typed_code, signature))
        end
    catch error
        # The code is wanted most when it does not compile.
        error isa KernelError && !isempty(found) || rethrow()
        @warn sprint(showerror, error)
    end
    io === nothing || foreach(code -> println(io, code), found)
    return found
end

function disassemble(spirv::Vector{UInt8})::String
    reply = Ref{Ptr{Cvoid}}(C_NULL)
    @checked oneapi_private_disassemble(
        spirv::Ptr{UInt8},
        length(spirv)::Csize_t,
        reply::Ref{Ptr{Cvoid}},
    )
    return String(take_reply(reply[]))
end

function device_code_spirv(launches::Function; io::IO = stdout)
    return observing(launches) do signature, float64, name
        println(io, disassemble(compile(signature, float64; name).spirv))
    end
end

function reflection_call(show::Function, words::Tuple)::Expr
    isempty(words) && throw(ArgumentError("expected an expression that launches a kernel"))
    options = map(words[1:(end - 1)]) do option
        Meta.isexpr(option, :(=)) || throw(ArgumentError("expected `io = ...`, not `$option`"))
        return Expr(:kw, option.args...)
    end
    return esc(:($show(() -> $(words[end]); $(options...))))
end

"""
    @device_code_typed [io = ...] expression

Evaluate `expression`, and return the typed code of each kernel that it launches, paired with its
return type as `code_typed` does. Given `io`, print the code there too. If a kernel does not
compile, the error becomes a warning and its code is still returned.
"""
macro device_code_typed(words...)
    return reflection_call(device_code_typed, words)
end

"""
    @device_code_spirv [io = stdout] expression

Evaluate `expression`, and print the SPIR-V of each kernel that it launches.
"""
macro device_code_spirv(words...)
    return reflection_call(device_code_spirv, words)
end
