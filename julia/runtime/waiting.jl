# Waiting for the device while other tasks and the collector run.
#
# A short wait is spent in the library. For a longer one the task sleeps, and a thread of the
# runtime wakes it directly: going through libuv would stall for as long as the main thread is busy.

"How long a wait may keep its thread: about what sleeping and being woken would cost."
const SPIN_NS = 200_000
"A thread that no other task wants is kept for this many further waits, of this length."
const IDLE_SLICES, IDLE_SLICE_NS = 4, 1_000_000
"How long a blocking wait goes without a chance of being interrupted."
const BLOCKING_SLICE_NS = 20_000_000

"The sleeping tasks, by token. A token outlives an interrupted wait harmlessly."
const SLEEPERS = Base.Lockable(Dict{UInt, Base.Event}())
const LAST_TOKEN = Threads.Atomic{UInt}(0)

is_reached(point::Point, timeout_ns::Int)::Bool = @query gc_safe oneapi_wait(
    point::Point,
    timeout_ns::UInt64,
)::Bool

function wait_for(point::Point, blocking::Bool)::Nothing
    is_reached(point, SPIN_NS) && return
    if blocking
        while !is_reached(point, BLOCKING_SLICE_NS)
            GC.safepoint()
        end
    elseif !is_reached_while_idle(point)
        sleep_until(point)
    end
    return
end

# Julia's threads spin when a task sleeps and when it wakes, which takes cores from a CPU's kernels.
function is_reached_while_idle(point::Point)::Bool
    for _ in 1:IDLE_SLICES
        is_thread_wanted() && break
        is_reached(point, IDLE_SLICE_NS) && return true
    end
    return false
end

"Whether another task could run here, counting those that timers and input have just woken."
function is_thread_wanted()::Bool
    Internals.process_events()
    return !(isempty(Internals.workqueue_for(Threads.threadid())) && Internals.checktaskempty())
end

function wake(token::UInt)::Nothing
    woken = @lock SLEEPERS get(SLEEPERS[], token, nothing)
    isnothing(woken) || notify(woken)
    return
end

# Julia heeds Ctrl-C only while it sleeps in its event loop, which it enters only if some handle is
# active. This one is never signalled, and is active while a task sleeps here.
const LOOP_KEEPER = OncePerProcess{Base.AsyncCondition}(Base.AsyncCondition)

function stay_interruptible(sleepers::Dict{UInt, Base.Event})::Nothing
    keeper = LOOP_KEEPER()
    Internals.iolock_begin()
    if isopen(keeper)
        isempty(sleepers) ? Internals.uv_unref(keeper.handle) : Internals.uv_ref(keeper.handle)
    end
    Internals.iolock_end()
    return
end

function sleep_until(point::Point)::Nothing
    token, woken = Threads.atomic_add!(LAST_TOKEN, UInt(1)), Base.Event()
    @lock SLEEPERS stay_interruptible(push!(SLEEPERS[], token => woken))
    try
        callback = @cfunction(wake, Cvoid, (UInt,))
        @checked oneapi_notify(point::Point, callback::Ptr{Cvoid}, token::UInt)
        wait(woken)
    finally
        @lock SLEEPERS stay_interruptible(delete!(SLEEPERS[], token))
    end
    return
end
