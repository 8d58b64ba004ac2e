# Showing the code of the kernels that an expression launches.

"What to call for each kernel that this task, or one that it started, is about to launch."
const OBSERVER = Base.ScopedValues.ScopedValue{Any}(nothing)

"How many observers there are in the process, so that a launch can rule them out with one load."
const OBSERVERS = Threads.Atomic{Int}(0)

is_reflecting()::Bool = OBSERVERS[] > 0

"Every launch calls this while `is_reflecting`, whether or not its kernel is already compiled."
@noinline function reflect(
    @nospecialize(signature::Type{<:Tuple}),
    dev::oneDevice,
    @nospecialize(name),
)
    observer = OBSERVER[]
    observer === nothing || observer(signature, dev, name)
    return nothing
end

"Run `launches`, and call `observe` once for each different kernel among them."
function observing(observe::Function, launches::Function)
    seen = Base.Lockable(Set{Type}())
    function observer(@nospecialize(signature), dev, name)
        @lock seen signature in seen[] || (push!(seen[], signature); observe(signature, dev, name))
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

function device_code_lowered(launches::Function)::Vector{CodeInfo}
    found = CodeInfo[]
    observing((signature, _, _) -> push!(found, lowered_code(signature)), launches)
    return found
end

function device_code_typed(
    launches::Function;
    io::Union{IO, Nothing} = nothing,
    optimize::Bool = true,
)
    found = Pair{CodeInfo, Any}[]
    try
        observing(launches) do signature, _, _
            push!(found, as_precompiled(typed_code, signature, optimize))
        end
    catch error
        # The code is wanted most when it does not compile.
        error isa KernelError && !isempty(found) || rethrow()
        @warn sprint(showerror, error)
    end
    io === nothing || foreach(code -> println(io, code), found)
    return found
end

function device_code_warntype(launches::Function; io::IO = stdout, optimize::Bool = false)
    return observing((signature, _, _) -> print_warntype(io, signature; optimize), launches)
end

function device_code_spirv(launches::Function; io::IO = stdout)
    return observing(launches) do signature, dev, name
        println(io, disassemble(compile(signature, dev; name).spirv))
    end
end

function device_code(launches::Function; dir::AbstractString)
    count = Ref(0)
    return observing(launches) do signature, dev, name
        method = kernel_instance(kernel_writer(signature)).def::Method
        entry = entry_name(String(something(name, method.name)))
        stem = joinpath(mkpath(dir), "$(entry)_$(count[] += 1)")
        write("$stem.lowered.jl", string(lowered_code(signature)))
        write("$stem.typed.jl", string(as_precompiled(typed_code, signature, true)))
        (; spirv) = compile(signature, dev; name)
        write("$stem.spv", spirv)
        write("$stem.spvasm", disassemble(spirv))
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
    @device_code_lowered expression

Evaluate `expression`, and return the lowered code of each kernel that it launches.
"""
macro device_code_lowered(words...)
    return reflection_call(device_code_lowered, words)
end

"""
    @device_code_typed [io = ...] [optimize = true] expression

Evaluate `expression`, and return the typed code of each kernel that it launches, paired with its
return type as `code_typed` does. Given `io`, print the code there too. If a kernel does not
compile, the error becomes a warning and its code is still returned.
"""
macro device_code_typed(words...)
    return reflection_call(device_code_typed, words)
end

"""
    @device_code_warntype [io = stdout] [optimize = false] expression

Evaluate `expression`, and print the inferred types of each kernel that it launches, before that is
compiled. Those in red have no form on a device.
"""
macro device_code_warntype(words...)
    return reflection_call(device_code_warntype, words)
end

"""
    @device_code dir = folder expression

Evaluate `expression`, and write the lowered code, typed code and SPIR-V of each kernel that it
launches to files in `folder`.
"""
macro device_code(words...)
    return reflection_call(device_code, words)
end

"""
    @device_code_spirv [io = stdout] expression

Evaluate `expression`, and print the SPIR-V of each kernel that it launches.
"""
macro device_code_spirv(words...)
    return reflection_call(device_code_spirv, words)
end
