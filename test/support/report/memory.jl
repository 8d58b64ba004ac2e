# Every kind of memory holds what it is given, and Julia's own page faults still work beside it.

using oneAPIRs, Test

include("../hazards.jl")

const SHORT = "short" in ARGS

@testset "memory" begin
    @testset "$B" for B in [oneL0.DeviceBuffer, oneL0.SharedBuffer, oneL0.HostBuffer]
        function survives(n)
            x = Int32.(1:n)
            a = oneVector{Int32, B}(x)
            a .+= Int32(1)
            return Array(a) == x .+ 1
        end
        @test filter(!survives, [1, 32, 1000, 1 << 14, SHORT ? 1 << 16 : 1 << 25]) == []
    end

    @testset "the host and the device take turns at shared memory, while threads collect" begin
        a = oneVector{Int32, oneL0.SharedBuffer}(zeros(Int32, 1 << 16))
        collecting = Threads.@spawn collect_on_all_threads(SHORT ? 1 : 50)
        for _ in 1:100
            a[end] += 1
            a .+= Int32(1)
        end
        @test fetch(collecting)
        @test (a[1], a[end]) == (100, 200)
        @test_throws StackOverflowError descend(0)
    end
end
