using oneAPIRs, Test

include("../support/child.jl")
include("../support/streams.jl")

in_all_settings("dependent launches run in order") do
    queue = oneL0.ZeCommandQueue(context(), device())
    unordered = oneAPIRs.oneStream(; in_order = false, priority = :high)
    for queue in (nothing, queue, unordered)
        x = cell()
        foreach(_ -> affine!(x, x, 2, 1; queue), 1:40)
        @test value(x) == 2^40 - 1
    end
end

@testset "100,000 launches with no synchronize" begin
    x = cell()
    add!(x, 100_000)
    @test oneAPIRs.stats().native_events < 1200
    @test value(x) == 100_000
end

@testset "fills and copies keep their places in a batch" begin
    for T in (UInt8, Int16, Float32, Int64, ComplexF64), skip in (0, 1, 4)
        a, b = oneAPIRs.ones(T, 1029), oneAPIRs.zeros(T, 1029)
        x, y = ones(T, 1029), zeros(T, 1029)
        value = T <: Complex ? T(3, 4) : T(3)
        for (a, b) in ((a, b), (x, y)), _ in 1:3
            fill!(view(a, (1 + skip):(1000 + skip)), value)
            copyto!(b, 1 + skip, a, 9, 1012)
            copyto!(a, 501, b, 1, 516)
        end
        @test (Array(a), Array(b)) == (x, y)
    end
end

@testset "an explicit queue submits each launch" begin
    x, queue = cell(), oneL0.ZeCommandQueue(context(), device())
    @test counted(() -> add!(x, 50; queue), :submissions) == 50
    synchronize(queue; blocking = true)
end

@testset "submissions on the null device, with the timer off" begin
    output = julia_output(
        PRELUDE *
            """
        x = cell()
        println(counted(() -> add!(x, 3200), :submissions))
        println(counted(flush!, :submissions), " ", counted(flush!, :submissions))
        y = cell()
        println(counted(() -> foreach(_ -> (add!(x, 2); copyto!(y, x); fill!(x, 0)), 1:800), :submissions))
        flush!()
        oneAPIRs.BATCHING[] = false
        println(counted(() -> add!(x, 3200), :submissions))
        """;
        env = ["ONEAPI_DEVICE" => "null", "ONEAPI_BATCH_TIMEOUT_US" => "0"],
    )
    # One direct launch and 99 full batches; the flush submits the other 31 launches.
    @test output == "100\n1 0\n100\n3200\n"
end

@testset "the variables set the switches, and each launch can be waited for" begin
    output = julia_output(
        PRELUDE *
            """
        println(oneAPIRs.BATCHING[], " ", oneAPIRs.POOL[])
        x = cell(0, oneL0.HostBuffer)
        unwatched = unsafe_wrap(Array, x)
        oneAPIRs.BATCHING[] = true
        add!(x, 5)
        println(unwatched[1])
        """;
        env = [
            "ONEAPI_COMMAND_BATCHING" => " 'Off' ",
            "ONEAPI_MEMORY_POOL" => "no",
            "ONEAPI_SYNC_EACH_SUBMISSION" => "1",
        ],
    )
    @test output == "false false\n5\n"
end

@testset "the timer submits a batch left idle" begin
    x = cell(0, oneL0.HostBuffer)
    unwatched = pointer(unsafe_wrap(Array, x))
    add!(x, 5)
    GC.@preserve x @test timedwait(() -> unsafe_load(unwatched, :acquire) == 5, 120) === :ok
end

@testset "a failed submission throws up to and including the next synchronize" begin
    output = julia_output(
        PRELUDE *
            """
        attempt(f) = try (f(); "works") catch e; e.status end
        x = cell()
        add!(x, 3)
        println(join(map(attempt, (flush!, () -> add!(x, 1), synchronize, synchronize)), " "))
        affine!(x, x, 0, 7)
        println(value(x))
        """;
        env = [
            "ONEAPI_PORTABLE_FAULT" =>
                "zeCommandListImmediateAppendCommandListsExp:1:OUT_OF_HOST_MEMORY",
            "ONEAPI_BATCH_TIMEOUT_US" => "0",
        ],
    )
    @test output == "submission_failed submission_failed submission_failed works\n7\n"
end
