using oneAPIRs, Test

include("../support/child.jl")
include("../support/streams.jl")

in_all_settings("each task has its own stream") do
    @test global_stream() ===
        global_stream(context(), device()) ===
        global_queue(context(), device())
    @test fetch(Threads.@spawn global_stream()) !== global_stream()
end

in_all_settings("a task that stays alive shares an array with another") do
    x, launched, finish = cell(), Base.Event(), Base.Event()
    first = Threads.@spawn (add!(x, 3); notify(launched); wait(finish))
    wait(launched)
    @test fetch(Threads.@spawn (add!(x, 3); value(x))) == 6
    notify(finish)
    wait(first)
end

function both_kernel(own, other)
    @inbounds own[1] += 1
    return
end

in_all_settings("threads name the same arrays in opposite order") do
    a, b = cell(), cell()
    @sync for (own, other) in ((a, b), (b, a), (a, b), (b, a))
        Threads.@spawn foreach(_ -> @oneapi(both_kernel(own, other)), 1:300)
    end
    @test (value(a), value(b)) == (600, 600)
end

gated("synchronize waits for finished tasks, and for no other") do
    x, stream, unrelated = cell(0, oneL0.HostBuffer), oneAPIRs.oneStream(), oneAPIRs.oneStream()
    unwatched = unsafe_wrap(Array, x)
    with_gate(unrelated) do _
        wait(Threads.@spawn add!(x, 3))
        synchronize()
        @test unwatched[1] == 3

        with_gate(stream) do open
            wait(Threads.@spawn add!(x, 3; queue = stream))
            with_gate(stream) do _
                waiting = Threads.@spawn synchronize()
                @test sleeps(waiting)
                open()
                wait(waiting)
                @test unwatched[1] == 6
            end
        end
    end
end

function out_of_bounds_kernel(a)
    a[2] = 1
    return
end

in_all_settings("a finished task's failure is reported once") do
    x = cell()
    for queue in (nothing, oneAPIRs.oneStream())
        wait(Threads.@spawn @oneapi queue = queue out_of_bounds_kernel(x))
        @test_throws oneAPIRs.KernelException synchronize()
        @test isnothing(synchronize())
    end
end

in_all_settings("a stream that the program holds outlives its task") do
    x, held = cell(), fetch(Threads.@spawn global_stream())
    synchronize()
    add!(x, 2; queue = held)
    @test value(x) == 2
end

gated("a spawned child comes after the parent's earlier work, and not its later work") do
    x, untouched = cell(), cell()
    with_gate() do open
        add!(x, 3)
        unrelated = oneAPIRs.@spawn add!(untouched, 1)
        child = oneAPIRs.@spawn :default (affine!(x, x, $(2 * 5), 0); device())
        with_gate() do _
            @test sleeps(unrelated) && sleeps(child)
            open()
            @test fetch(child) === device()
            wait(unrelated)
            @test (value(x), value(untouched)) == (30, 1)
        end
    end
end

in_all_settings("a child's work is done when the child is") do
    x = cell(0, oneL0.HostBuffer)
    unwatched = unsafe_wrap(Array, x)
    @sync oneAPIRs.@spawn add!(x, 50)
    @test unwatched[1] == 50
    @test oneAPIRs.@sync((add!(x, 50); :value)) === :value
    @test unwatched[1] == 100
    @test_throws TaskFailedException wait(oneAPIRs.@spawn @oneapi out_of_bounds_kernel(x))
    @test_throws "gave up" wait(oneAPIRs.@spawn (add!(x, 50); error("gave up")))
    @test unwatched[1] == 150
end

gated("events order streams by hand") do
    x, other = cell(), oneAPIRs.oneStream()
    with_gate() do open
        event = oneAPIRs.record_event()
        oneAPIRs.wait_event(event, other)
        add!(x, 1; queue = other)
        waiting = Threads.@spawn value(x)
        @test sleeps(waiting) && !isready(event)
        open()
        @test fetch(waiting) == 1 && isready(event)
    end
end

gated("other tasks and the collector run during a wait") do
    stream = global_stream()
    with_gate() do open
        opener = @async (GC.gc(false); open())
        synchronize(stream)
        @test istaskdone(opener)
    end
end

@testset "a wait gives its thread up for a task that is ready, or whose timer has run out" begin
    ready = @async nothing
    @test oneAPIRs.Runtime.is_thread_wanted()
    wait(ready)
    timed = @async sleep(0.2)
    yield()
    Libc.systemsleep(0.3)
    @test oneAPIRs.Runtime.is_thread_wanted() || istaskdone(timed)
    wait(timed)
end

@testset "100,000 short tasks take few streams" begin
    output = julia_output(
        PRELUDE *
            """
        x = cell()
        foreach(_ -> wait(@async add!(x, 1)), 1:100_000)
        (; launches, native_lists, native_events) = oneAPIRs.stats()
        print((launches, native_lists <= 20, native_events <= 100, length(oneAPIRs.Runtime.TASKS.value.states) <= 16))
        """;
        env = ["ONEAPI_DEVICE" => "null"],
    )
    @test output == "(100000, true, true, true)"
end

@testset "Ctrl-C interrupts a wait, and the stream still works" begin
    code = """
        Base.exit_on_sigint(false)
        x, main = cell(), current_task()
        with_gate() do open
            add!(x, 3)
            run(`sh -c "read go; kill -INT \$(getpid())"`, go, devnull, stderr; wait = false)
            Threads.@spawn sleeps(main) && println(go)
            print(try value(x) catch e; typeof(e) end, " ")
        end
        print(value(x))
        """
    if isempty(loader())
        @test_skip "needs Intel's loader"
    else
        @test julia_output(PRELUDE * "go = Pipe()\n" * code; flags = ["-t1,1"]) ==
            "InterruptException 3"
    end
end
