# Work runs in the order of the program: across batches, copies, tasks and replays.

using oneAPIRs, Test

const STEPS = "short" in ARGS ? 500 : 20_000

# No two of these steps commute. Now and then one is slow, so that what follows could overtake it.
advance(x::UInt32, i::Int)::UInt32 = (x ⊻ (x >> 7)) * 0x00000003 + i % UInt32
repeated(x::UInt32, i::Int) = foldl(advance, i:(i + (i % 97 == 1 ? 20_000 : 0)); init = x)
step!(a, i) = (a[1] = repeated(a[1], i); nothing)
expected(steps) = [foldl(repeated, steps; init = UInt32(0))]

function run_steps(@nospecialize(between))
    a = oneArray(UInt32[0])
    for i in 1:STEPS
        @oneapi step!(a, i)
        a = between(a, i)::typeof(a)
    end
    return Array(a)
end

const INTERRUPTIONS = [
    "launches alone" => (a, i) -> a,
    "with waits" => (a, i) -> (i % 97 == 0 && synchronize(); a),
    "with copies" => (a, i) -> i % 5 == 0 ? copy(a) : a,
    "through the host" => (a, i) -> i % 41 == 0 ? oneArray(Array(a)) : a,
    "through other tasks" => (a, i) -> i % 41 == 0 ? fetch(Threads.@spawn copy(a)) : a,
]

@testset "order" begin
    @testset "$name" for (name, between) in INTERRUPTIONS
        @test run_steps(between) == expected(1:STEPS)
    end

    @testset "replays" begin
        a = oneArray(UInt32[0])
        graph = oneAPIRs.capture(() -> foreach(i -> @oneapi(step!(a, i)), 1:10))
        foreach(_ -> oneAPIRs.replay(graph), 1:20)
        @test Array(a) == expected(repeat(1:10, 20))
    end
end
