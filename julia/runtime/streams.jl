# Streams: making them, submitting their work and waiting for it.

# `ONEAPI_STREAM_*` and `ONEAPI_PRIORITY_*`, from 0.
const STREAM_KINDS = (:in_order, :unordered, :queue)
const PRIORITIES = (:normal, :low, :high)

"""
    oneAPIRs.oneStream(; priority = :normal, in_order = true)

A new stream on this task's device, for `@oneapi queue=stream`. Tasks may share it. `priority` is
`:low`, `:normal` or `:high`.

With `in_order = false`, operations are spread over several lanes and may run side by side. Only
the arrays that they share, and [`wait_event`](@ref), order them.
"""
mutable struct oneStream <: Resource
    const handle::UInt64
    const device::oneDevice
    const process::Ptr{Cvoid}
    # The program has it, so it must outlive the task that it was made for.
    @atomic held::Bool

    function oneStream(dev::oneDevice, kind::Symbol, priority::Symbol, held::Bool)
        rank = findfirst(==(priority), PRIORITIES)
        isnothing(rank) &&
            throw(ArgumentError("`priority` takes :low, :normal or :high, not $(repr(priority))"))
        handle = @query gc_safe oneapi_stream_create(
            ordinal(dev)::UInt32,
            (findfirst(==(kind), STREAM_KINDS) - 1)::UInt32,
            (rank - 1)::UInt32,
        )::UInt64
        return finalizer(destroy, new(handle, dev, THIS_PROCESS, held))
    end
end

oneStream(; priority::Symbol = :normal, in_order::Bool = true) = oneStream(
    device(),
    in_order ? :in_order : :unordered,
    priority,
    true,
)

noun(::oneStream)::String = "stream"

destroy(stream::oneStream) = @release oneapi_stream_destroy(stream.handle)

Base.show(io::IO, stream::oneStream) = print(io, "stream on ", stream.device)

"""
    global_stream()
    global_stream(context(), device())

This task's own in-order stream on its device, where its operations go unless told otherwise.
"""
function global_stream(ctx::Context = context(), dev::oneDevice = ctx.device)::oneStream
    stream = own_stream(task_state(), check_context(ctx, dev))
    @atomic stream.held = true
    return stream
end

"""
    global_queue(context(), device())

The same as [`global_stream`](@ref).
"""
global_queue(ctx::Context = context(), dev::oneDevice = ctx.device)::oneStream = global_stream(
    ctx,
    dev,
)

"""
    flush!([stream])

Submit the launches that a stream, by default this task's, has recorded. It does not wait.

Launches are recorded in a batch, because a submission costs far more than recording does. Fills and
copies between `oneArray`s count as launches. A program never needs `flush!` to be correct, since a batch is also submitted

- when it holds 32 launches, or 16 on a stream that waits every 128 launches or sooner;
- before a copy from or to an `Array`, a replay, a capture, `pointer` or loan of native handles on its stream;
- by [`record_event`](@ref), [`@spawn`](@ref) and [`synchronize`](@ref), and by a
  [`wait_event`](@ref) that has something to wait for;
- when the host or another stream needs memory that it uses;
- when its stream is finalized, or its task is found to have finished;
- when it has been open for `ONEAPI_BATCH_TIMEOUT_US`, about a millisecond.

A launch goes out directly if it is the first after synchronising, if all 8 of the stream's
batches are executing, or if batching is off; see [`BATCHING`](@ref).
"""
function flush!(stream::oneStream = task_stream())::Nothing
    @checked oneapi_stream_flush(stream::Handle)
    return
end

"""
    synchronize([stream]; blocking = false)

Wait until the work that is on a stream now has finished. Then print what its kernels printed, and
throw the oldest failure of that work that this task has not been thrown yet, if there is one.

With no stream it waits for this task's, and for whatever tasks that have finished left behind on
this device. Other tasks run meanwhile, unless `blocking` is true.
"""
function synchronize(; blocking::Bool = false)::Nothing
    stream = task_stream()
    sweep_tasks()
    return settle(stream, true, blocking)
end

synchronize(stream::oneStream; blocking::Bool = false)::Nothing = settle(stream, false, blocking)

function settle(stream::oneStream, leftovers::Bool, blocking::Bool)::Nothing
    caller = task_stream(checked(stream).device)
    try
        @resumable blocking oneapi_stream_synchronize_as(
            caller::Handle,
            stream::Handle,
            leftovers::UInt32,
        )
    finally
        print_output(stream.device)
    end
    return
end

"""
    oneAPIRs.@sync expression

Evaluate `expression`, [`synchronize`](@ref), and return its value.
"""
macro sync(expression)
    return quote
        value = $(esc(expression))
        synchronize()
        value
    end
end

"""
    oneAPIRs.with_native_handles(f, [stream])

Lend a stream's Level Zero handles to a library, as `f((; driver, device, context, list, queue))`.
`list` is an immediate command list, or else null and `queue` is a command queue. What `f` appends
runs after all that the stream has recorded, and before all that follows.

Take `pointer(a)` of each array inside `f`, so that other streams are ordered after the library's
work on it. The stream takes no other operation until `f` returns.
"""
function with_native_handles(f, stream::oneStream = task_stream())
    handles = @query oneapi_stream_borrow(stream::Handle)::NativeHandles
    state = task_state()
    own = state.stream
    # `pointer` gives ownership to the task's stream, which for now must be the lent one.
    state.stream = stream
    try
        return f(handles)
    finally
        state.stream = own
        @checked oneapi_stream_give_back(stream::Handle)
        note_launch(stream)
    end
end

"Make the random numbers of this task's later kernels follow from `seed`."
function seed_kernels!(seed::UInt64)::Nothing
    @checked oneapi_stream_seed(task_stream()::Handle, seed::UInt64)
    return
end
