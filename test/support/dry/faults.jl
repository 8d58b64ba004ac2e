# For test/dry-gpu: Julia's own page faults still work beside those of Intel's driver.

using oneAPIRs, Test

include("../hazards.jl")

@testset "threads collect and the stack overflows, after shared memory has moved" begin
    shared = oneVector{Float32, oneL0.SharedBuffer}(undef, 1 << 16)
    for _ in 1:2
        shared[1] = 1
        shared .+= 1
        @oneapi speak(1)
        synchronize()
        @test collect_on_all_threads(10)
        @test_throws StackOverflowError descend(0)
    end
    shared[1] = 5
    @test shared[1] == 5
end

@testset "threads collect while shared memory moves" begin
    shared = oneVector{Float32, oneL0.SharedBuffer}(undef, 1 << 22)
    collecting = Threads.@spawn collect_on_all_threads(30)
    while !istaskdone(collecting)
        shared[1] = 1
        oneAPIRs.@sync shared .+= 1
        yield()
    end
    @test fetch(collecting)
end
