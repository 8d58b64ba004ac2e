# Order between streams, by hand and around tasks.

"A point in a stream's work, from [`record_event`](@ref)."
mutable struct oneEvent <: Resource
    const handle::UInt64
    const device::oneDevice
    const process::Ptr{Cvoid}
end

noun(::oneEvent)::String = "event"

destroy(event::oneEvent) = @release oneapi_event_destroy(event.handle)

Base.show(io::IO, ::oneEvent) = print(io, "event")

"""
    oneAPIRs.record_event([stream]) -> event

An event that stands for all the work now on a stream, by default this task's. Give it to
[`wait_event`](@ref), wait for it with `synchronize(event)`, or ask with `isready(event)`.
"""
function record_event(stream::oneStream = task_stream())::oneEvent
    handle = @query oneapi_stream_record_event(stream::Handle)::UInt64
    return finalizer(destroy, oneEvent(handle, stream.device, THIS_PROCESS))
end

"""
    oneAPIRs.wait_event(event, [stream])

Make the later work of a stream, by default this task's, come after `event`. The device waits, and
the host goes on; only an event of another device is waited for here.

Arrays need none of this: work that shares one is ordered already.
"""
function wait_event(event::oneEvent, stream::oneStream = task_stream())::Nothing
    @checked oneapi_stream_wait_event(stream::Handle, event::Handle)
    return
end

ask(event::oneEvent)::Ptr{Cvoid} = @capi oneapi_event_synchronize_as(
    task_stream(checked(event).device)::Handle,
    event::Handle,
)::Ptr{Cvoid}

function synchronize(event::oneEvent; blocking::Bool = false)::Nothing
    try
        while (failure = ask(event)) != C_NULL
            recover(failure, blocking)
        end
    finally
        print_output(event.device)
    end
    return
end

function Base.isready(event::oneEvent)::Bool
    failure = ask(event)
    failure == C_NULL && return true
    status(failure) === :would_block || throw(take_exception(failure))
    free_error(failure)
    return false
end

"""
    oneAPIRs.@spawn [threadpool] expression

Like `Threads.@spawn`, for a task that works on the device. The child uses this task's device. Its
work there comes after all that this task has queued so far, with no wait on the host, and not
after what this task queues later. When the child has finished or thrown, its work is done.
"""
macro spawn(words...)
    stream = gensym(:stream)
    child = :($run_forked(() -> $(last(words)), $stream))
    spawn = Expr(
        :macrocall,
        GlobalRef(Threads, Symbol("@spawn")),
        __source__,
        Base.front(words)...,
        child,
    )
    return esc(
        :(
            let $stream = $fork_stream()
                $spawn
            end
        ),
    )
end

"A stream for a child task. The parent makes it wait, so the order is that of this moment."
function fork_stream()::oneStream
    parent = task_stream()
    stream, event = oneStream(parent.device, :in_order, :normal, false), record_event(parent)
    wait_event(event, stream)
    destroy(event)
    return stream
end

function run_forked(body, stream::oneStream)
    state = task_state()
    push!(state.streams, stream)
    switch_device!(state, stream.device)
    try
        return body()
    finally
        for used in Iterators.flatten((state.streams, Iterators.map(first, state.visits)))
            # What a child adds to a capture runs at the replay.
            is_capturing(used) || synchronize(used)
        end
    end
end
