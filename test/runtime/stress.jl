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

"The bytes of host memory that the process holds."
resident() = parse(Int, split(read("/proc/self/statm", String))[2]) * ccall(:getpagesize, Cint, ())

@testset "1,000 tasks give exact results in flat memory" begin
    shared, rounds = [cell() for _ in 1:8], 0
    seconds = parse(Float64, get(ENV, "STRESS_SECONDS", "0"))
    function left_after(duration)
        deadline = time() + duration
        while true
            @test round_of_tasks(shared)
            rounds += 1
            time() < deadline || break
        end
        oneAPIRs.reclaim()
        return oneAPIRs.stats(), resident()
    end
    first, _ = left_after(0)
    _, first_resident = left_after(seconds / 2)
    last, last_resident = left_after(seconds / 2)
    @test value.(shared) == fill(125 * rounds, 8)
    @test last.used_bytes <= first.used_bytes + 4096
    @test last.native_lists <= first.native_lists + 64
    # In a short run the process is still warming up.
    @test last_resident <= 1.1 * first_resident skip = seconds < 60
end
