# Many tasks allocate, launch, share arrays, free and collect. `STRESS_SECONDS` makes it run longer.

using oneAPIRs, Test

include("../support/streams.jl")

function work(shared, id)
    own = oneArray(fill(id, 1 + id % 300))
    add!(own, id % 40)
    add!(shared[mod1(id, end)], 1)
    sum = similar(own, 1)
    affine!(sum, own, 2, 0)
    iseven(id) && oneAPIRs.unsafe_free!(own)
    id % 250 == 0 && GC.gc(false)
    return id % 3 == 0 ? sum : value(sum)
end

function round_of_tasks(shared)
    tasks = [
        id % 5 == 0 ? oneAPIRs.@spawn(work(shared, id)) : Threads.@spawn(work(shared, id))
        for id in 1:1000
    ]
    results = [result isa Int ? result : value(result) for result in fetch.(tasks)]
    synchronize()
    return results == [2 * (id + id % 40) for id in 1:1000]
end

@testset "1,000 tasks give exact results in flat memory" begin
    shared, deadline = [cell() for _ in 1:8],
        time() + parse(Float64, get(ENV, "STRESS_SECONDS", "0"))
    left_over() = (oneAPIRs.reclaim(); oneAPIRs.stats())
    @test round_of_tasks(shared)
    first, rounds = left_over(), 1
    while rounds < 2 || time() < deadline
        @test round_of_tasks(shared)
        rounds += 1
    end
    last = left_over()
    @test value.(shared) == fill(125 * rounds, 8)
    @test last.used_bytes <= first.used_bytes + 4096
    @test last.native_lists <= first.native_lists + 64
end
