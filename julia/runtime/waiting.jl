# Waiting for the device while other tasks and the collector run.
#
# A short wait is spent in the library. For a longer one the task sleeps, and a thread of the
# runtime wakes it directly: going through libuv would stall for as long as the main thread is busy.

"How long a wait may keep its thread: about what sleeping and being woken would cost."
const SPIN_NS = 200_000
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
    blocking || return sleep_until(point)
    while !is_reached(point, BLOCKING_SLICE_NS)
        GC.safepoint()
    end
    return
end

function wake(token::UInt)::Nothing
    woken = @lock SLEEPERS get(SLEEPERS[], token, nothing)
    isnothing(woken) || notify(woken)
    return
end

function sleep_until(point::Point)::Nothing
    token, woken = Threads.atomic_add!(LAST_TOKEN, UInt(1)), Base.Event()
    @lock SLEEPERS SLEEPERS[][token] = woken
    try
        callback = @cfunction(wake, Cvoid, (UInt,))
        @checked oneapi_notify(point::Point, callback::Ptr{Cvoid}, token::UInt)
        wait(woken)
    finally
        @lock SLEEPERS delete!(SLEEPERS[], token)
    end
    return
end
