# Compiling one kernel, and knowing when it has gone stale.

"A kernel as SPIR-V, for any device. It stays valid while `is_current` says so."
mutable struct CompiledKernel
    # The entry point's name.
    const name::String
    const spirv::Vector{UInt8}
    const parameters::Vector{Parameter}
    const indirect::Bool
    const signature::DataType
    # Julia invalidates these when anything that they rest on is redefined. The kernel's is first.
    const instances::Vector{CodeInstance}
    Base.@atomic checked_in::UInt
end

"What the device has."
struct Features
    float64::Bool
    float16::Bool
    local_memory::UInt32
end

"""
    compile(signature, device; name = nothing)::CompiledKernel
    compile(signature, float64; float16 = true, local_memory, name = nothing)::CompiledKernel

Compile the call whose function and converted arguments have the types in `signature`, for a device,
or for any that has or lacks Float64 and Float16 and has so many bytes of local memory.
"""
function compile(
    @nospecialize(signature::Type{<:Tuple}),
    dev::oneDevice;
    name::Union{AbstractString, Nothing} = nothing,
)::CompiledKernel
    return compile(signature, dev.has_float64; float16 = dev.has_float16, dev.local_memory, name)
end

function compile(
    @nospecialize(signature::Type{<:Tuple}),
    float64::Bool;
    float16::Bool = true,
    local_memory::Integer = typemax(UInt32),
    name::Union{AbstractString, Nothing} = nothing,
)::CompiledKernel
    features = Features(float64, float16, local_memory)
    return as_precompiled(compile_kernel, signature, features, String(something(name, "")))
end

function compile_kernel(signature::DataType, features::Features, name::String)::CompiledKernel
    writer = kernel_writer(signature)
    isempty(name) && (name = String((kernel_instance(writer).def::Method).name))
    problem = argument_problem(signature)
    problem === nothing || refuse_kernel(writer, name, problem)

    entry = entry_name(name)
    lines, spirv = split_reply(compile_text(typed_ir!(writer, entry, signature), features))
    # Few kernels need emulation, so only one that has failed is searched for it.
    if lines[1][1] == "failed" && !features.float64
        writer = Writer(writer.interpreter, kernel_instance(writer), true)
        lines, spirv = split_reply(compile_text(typed_ir!(writer, entry, signature), features))
    end
    # Explanations show the user's types, which only the latest world knows how to do.
    lines[1][1] == "compiled" || throw(Base.invokelatest(refusal, writer, name, lines[1], spirv))
    result = writer.bodies[1].instance.rettype
    result <: Nothing || refuse_kernel(writer, name, Base.invokelatest(explain_result, result))

    parameters = Parameter[]
    for words in lines
        words[1] == "site" && register_site(writer, name, words)
        number(position::Int) = parse(UInt32, words[position])
        words[1] == "parameter" && push!(parameters, Parameter(number(2), number(3), number(4)))
    end
    keep_for_tests(entry, spirv)
    instances = CodeInstance[body.instance for body in writer.bodies]
    indirect, world = lines[1][2] == "true", writer.interpreter.world
    return CompiledKernel(entry, spirv, parameters, indirect, signature, instances, world)
end

"Leave a copy of a module where the tests, which validate those of every process, have asked for it."
function keep_for_tests(entry::String, spirv::Vector{UInt8})
    folder = get(ENV, "_ONEAPI_MODULE_DIR", "")
    isempty(folder) ||
        Base.invokelatest(write, "$folder/$entry-$(getpid())-$(time_ns()).spv", spirv)
    return nothing
end

function kernel_writer(signature::DataType)::Writer
    world = Internals.get_world_counter()
    match = find_method(signature, world)
    match === nothing || return Writer(Interpreter(world), Internals.specialize_method(match))
    # Without a value, a closure is stood in for by its type.
    callee = signature.parameters[1]
    f = Base.issingletontype(callee) ? callee.instance : callee
    throw(MethodError(f, Tuple{signature.parameters[2:end]...}, world))
end

"The prefix keeps a kernel called `sin` or `main` apart from the device's own names."
function entry_name(name::String)::String
    is_plain(byte::UInt8) = byte < 0x80 && (isletter(Char(byte)) || isdigit(Char(byte)))
    return "julia_" *
        String(UInt8[is_plain(byte) ? byte : UInt8('_') for byte in first(codeunits(name), 100)])
end

"Throw an error that concerns the kernel as a whole, and so points at its definition."
function refuse_kernel(writer::Writer, name::String, message::String)
    method = kernel_instance(writer).def::Method
    frame = StackFrame(method.name, method.file, Int(method.line), method, false, false, 0)
    throw(KernelError(name, message, [frame]))
end

function compile_text(text::Vector{UInt8}, features::Features)::Vector{UInt8}
    reply = Ref{Ptr{UInt8}}()
    size = @query gc_safe oneapi_private_compile(
        text::Ptr{UInt8},
        length(text)::Csize_t,
        features.float64::Bool,
        features.float16::Bool,
        features.local_memory::UInt32,
        reply::Ref{Ptr{UInt8}},
    )::Csize_t
    return unsafe_wrap(Vector{UInt8}, reply[], size; own = true)
end

"The words of each line of a reply, and the bytes that follow them."
function split_reply(reply::Vector{UInt8})
    zero_at = findfirst(iszero, reply)::Int
    lines = Vector{SubString{String}}[
        split(line, ' ')
        for line in split(String(reply[1:(zero_at - 1)]), '\n')
    ]
    return lines, reply[(zero_at + 1):end]
end

function refusal(
    writer::Writer,
    name::String,
    words::Vector{SubString{String}},
    text::Vector{UInt8},
)
    positions = read_positions(writer.bodies, words[2:end])
    isempty(positions) && refuse_kernel(writer, name, String(text))
    message = if words[1] == "refused"
        explain_refusal(positions[1]...)
    else
        words[1] == "opaque" ? explain_opaque(positions[1]...) : String(text)
    end
    return KernelError(name, message, source_trace(positions))
end

"Whether nothing that the kernel calls, or would now call, has been defined since it was compiled."
function is_current(kernel::CompiledKernel)::Bool
    world = Internals.get_world_counter()
    world == (Base.@atomic :monotonic kernel.checked_in) && return true
    all(instance -> (Base.@atomic :monotonic instance.max_world) >= world, kernel.instances) ||
        return false
    match = find_method(kernel.signature, world)
    match !== nothing && match.method === Internals.get_ci_mi(kernel.instances[1]).def ||
        return false
    Base.@atomic :monotonic kernel.checked_in = world
    return true
end

"Do all of `compile` that needs no library, so that a package's image holds the results."
function precompile_kernel(@nospecialize(signature::Type{<:Tuple}))
    # Inference makes dynamic calls of code that is all Julia's. An image keeps that only if it is tagged.
    @ccall jl_tag_newly_inferred_enable()::Cvoid
    try
        argument_problem(signature)
        typed_ir!(kernel_writer(signature), entry_name("precompiled"), signature)
    finally
        @ccall jl_tag_newly_inferred_disable()::Cvoid
    end
    return nothing
end
