# What the tests of streams share: a tiny kernel, the switches, and gates that hold the device.

using oneAPIRs, Test
using Libdl: dlopen, dlsym

function affine_kernel(to, from, times, plus)
    @inbounds to[1] = from[1] * times + plus
    return
end

"Launch `to[1] = from[1] * times + plus`."
affine!(to, from, times, plus; queue = nothing) = @oneapi queue = queue affine_kernel(
    to,
    from,
    times,
    plus,
)

"Add one in each of so many launches."
add!(a, launches; queue = nothing) = foreach(_ -> affine!(a, a, 1, 1; queue), 1:launches)

"A clean array of one `Int`."
function cell(value = 0, B = oneL0.DeviceBuffer)
    a = oneVector{Int, B}([value])
    synchronize(global_stream())
    return a
end

value(a) = only(Array(a))

"By how much `f` raises one of the counts."
function counted(f, name)
    before = oneAPIRs.stats()[name]
    f()
    return oneAPIRs.stats()[name] - before
end

"Run `f` as a test set under each setting of the two switches."
function in_all_settings(f, name)
    batching, pool = oneAPIRs.BATCHING[], oneAPIRs.POOL[]
    try
        @testset "$name, batching $b, pool $p" for b in (true, false), p in (true, false)
            oneAPIRs.BATCHING[], oneAPIRs.POOL[] = b, p
            f()
            synchronize()
        end
    finally
        oneAPIRs.BATCHING[], oneAPIRs.POOL[] = batching, pool
    end
end

"As [`in_all_settings`](@ref), for tests with gates, which reach Level Zero through Intel's loader."
gated(f, name) = isempty(loader()) ? @test_skip(name) : in_all_settings(f, name)

loader() = get(ENV, "ONEAPI_LOADER_LIBRARY", "")

macro ze(call)
    name, arguments... = call.args
    entry = Expr(:$, :(dlsym(dlopen(loader()), $(QuoteNode(name)))))
    return esc(:(iszero(@ccall $entry($(arguments...))::UInt32) || error($("$name failed"))))
end

const Handle = Ptr{Cvoid}

"""
    with_gate(f, stream = global_stream())

Hold the stream's later work while `f(open)` runs, or until it calls `open()`.
"""
function with_gate(f, stream = global_stream())
    pool, event = Ref{Handle}(), Ref{Handle}()
    oneAPIRs.with_native_handles(stream) do (; context, device, list)
        # A `ze_event_pool_desc_t` for one host-visible event, and a `ze_event_desc_t`.
        pool_description, description = UInt32[0x10, 0, 0, 0, 1, 1],
            UInt32[0x11, 0, 0, 0, 0, 0, 0, 0]
        @ze zeEventPoolCreate(
            context::Handle,
            pool_description::Ptr{UInt32},
            1::UInt32,
            device::Ref{Handle},
            pool::Ref{Handle},
        )
        @ze zeEventCreate(pool[]::Handle, description::Ptr{UInt32}, event::Ref{Handle})
        @ze zeCommandListAppendWaitOnEvents(list::Handle, 1::UInt32, event::Ref{Handle})
    end
    passed, closed = oneAPIRs.record_event(stream), Threads.Atomic{Bool}(true)
    open() = Threads.atomic_xchg!(closed, false) && @ze zeEventHostSignal(event[]::Handle)
    try
        return f(open)
    finally
        open()
        synchronize(passed)
        @ze zeEventDestroy(event[]::Handle)
        @ze zeEventPoolDestroy(pool[]::Handle)
    end
end

"Whether `task` has gone to sleep in a wait for the device, rather than finished."
function sleeps(task)
    is_asleep() = task.queue isa Base.IntrusiveLinkedList &&
        @lock oneAPIRs.Runtime.SLEEPERS any(
            event -> event.notify.waitq === task.queue,
            values(oneAPIRs.Runtime.SLEEPERS[]),
        )
    timedwait(() -> istaskdone(task) || is_asleep(), 120; pollint = 0.001)
    return is_asleep()
end

"The code that gives a child process these helpers."
const PRELUDE = "include($(repr(@__FILE__)))\n"
