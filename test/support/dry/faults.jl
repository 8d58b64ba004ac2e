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

"The address of the handler of SIGSEGV, with which a `struct sigaction` starts."
function handler()
    action = Ref{NTuple{32, UInt}}()
    @ccall sigaction(11::Cint, C_NULL::Ptr{Cvoid}, action::Ptr{Cvoid})::Cint
    return action[][1]
end

# A collection needs to start in just such a moment to end the process, so the moment is looked for.
@testset "the driver's handler is not in front even for a moment while shared memory moves" begin
    shared = oneVector{Float32, oneL0.SharedBuffer}(undef, 1 << 20)
    is_moving, ours = Threads.Atomic{Bool}(true), handler()
    watcher = Threads.@spawn begin
        while is_moving[] && handler() == ours
            GC.safepoint()
        end
        is_moving[]
    end
    for _ in 1:300
        shared[1] = 1
        oneAPIRs.@sync shared .+= 1
    end
    is_moving[] = false
    @test !fetch(watcher)
end
