# The hooks on building and launching, and the three ways of recording them.

"What is told of each launch, as `observer(run, stream, launch, spans)`; `run()` launches it."
const OBSERVER = Ref{Any}(nothing)

"What each kernel was built from. Those of other compilers are not recorded."
const SOURCES = IdDict{NativeKernel, CompiledKernel}()

function oneAPIRs.build_kernel(signature::DataType, dev::Device, name::KernelName, world::UInt)
    compiled = oneAPIRs.compile(signature, dev.has_float64; float16 = dev.has_float16, name)
    (; spirv, parameters, indirect) = compiled
    native = NativeKernel(dev, with_gpu_sub_groups(spirv), compiled.name, parameters, indirect)
    SOURCES[native] = compiled
    return oneAPIRs.CachedKernel(dev, name, compiled, native, world)
end

function oneAPIRs.submit(
    stream::oneAPIRs.oneStream,
    kernel::NativeKernel,
    shape,
    block::B,
) where {B}
    return observe(stream, kernel, shape, Ref(block))
end

@noinline function observe(stream, native::NativeKernel, shape, @nospecialize(block::Ref))
    bytes, address = Core.sizeof(block), pointer_from_objref(block)
    run() = GC.@preserve block oneAPIRs.submit(stream, native, shape, address, bytes)
    kernel = get(SOURCES, native, nothing)
    (isnothing(OBSERVER[]) || isnothing(kernel)) && return run()
    image = GC.@preserve block copy(unsafe_wrap(Array, Ptr{UInt8}(address), bytes))
    spans = type_slots!(find_spans!(Span[], block[]), kernel)
    OBSERVER[](run, stream, Launch(kernel, shape, image), spans)
    return
end

function observing(observer, program)
    OBSERVER[] = observer
    try
        return program()
    finally
        OBSERVER[] = nothing
    end
end

"The print records of the launch being recorded."
const PRINTED = UInt8[]

"A world in which `write_output` is still the package's own."
const ORIGINAL = Base.get_world_counter()

function oneAPIRs.write_output(io::IO, records::Vector{UInt8})
    append!(PRINTED, records)
    return Base.invoke_in_world(ORIGINAL, oneAPIRs.write_output, io, records)
end

"Where the random numbers of every case start."
const SEED = UInt64(1)

"Run a launch by itself, and add it to `case`. What the kernel throws is thrown from here."
function record!(run, case::Case, stream, launch::Launch, spans::Vector{Span})
    foreach(oneAPIRs.synchronize, (oneAPIRs.global_stream(), stream))
    before = map(Snapshot, spans)
    isempty(case.launches) && oneAPIRs.seed_kernels!(SEED)
    run()
    push!(case.launches, launch)
    append!(case.spans, spans)
    append!(case.before, before)
    empty!(PRINTED)
    try
        oneAPIRs.synchronize(stream)
    catch error
        case.throws = error isa KernelException
        rethrow()
    finally
        append!(case.after, map(Snapshot, spans))
        append!(case.printed, PRINTED)
    end
    return
end

"Whether the launch depends on nothing but its block and the arrays in it."
function is_repeatable(launch::Launch, spans::Vector{Span})::Bool
    (; parameters, indirect) = launch.kernel
    indirect && return false
    return all(filter(parameter -> parameter.kind == oneAPIRs.POINTER, parameters)) do parameter
        address = only(reinterpret(Int, launch.block[parameter.offset .+ (1:8)]))
        return any(span -> address in span.addresses, spans)
    end
end

"""
    record_launches(program, folder, prefix; each = 3, bytes = 2^22)

Save launches of `program()` as a case apiece: up to `each` of every kernel, with different shapes
or outcomes, and at most `bytes` of memory.
"""
function record_launches(program, folder::String, prefix::String; each::Int = 3, bytes::Int = 2^22)
    seen, saved = Dict{Vector{UInt8}, Set{Any}}(), 0
    observing(program) do run, stream, launch, spans
        shapes = get!(Set{Any}, seen, launch.kernel.spirv)
        is_small = sum(span -> length(span.addresses), spans; init = 0) <= bytes
        length(shapes) < each && is_small && is_repeatable(launch, spans) || return run()
        case = Case()
        try
            record!(run, case, stream, launch, spans)
        catch
            case.throws || rethrow()
            # The program expects the exception at its own next wait.
            foreach(restore, case.before)
            run()
        finally
            if is_whole(case) && !in!((launch.shape, case.throws), shapes)
                name = replace(launch.kernel.name, r"[^A-Za-z0-9_]" => "")
                save(folder, "$prefix-$(lpad(saved += 1, 4, '0'))-$name", case)
            end
        end
    end
    return saved
end

# Which records fit in a print buffer that overflows depends on the order of the items.
is_whole(case::Case)::Bool = !isempty(case.launches) && length(case.printed) <= 2^16

"""
Save all the launches of `program()` as one case, and return its result.

Once a launch has named some memory, only kernels may write to it, even after the pool has reused it.
"""
function record_sequence(program, folder::String, name::String)
    case = Case()
    result = observing((run, launch...) -> record!(run, case, launch...), program)
    save(folder, name, case)
    return result
end

"Save all the launches of `program()` as one case with no data, and run none of them."
function record_plan(program, folder::String, name::String)
    case = Case()
    observing(program) do _, _, launch, spans
        push!(case.launches, launch)
        append!(case.spans, spans)
    end
    return save(folder, name, case)
end
