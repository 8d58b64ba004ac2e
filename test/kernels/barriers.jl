# On a CPU the items of a group take turns, so what an item holds at a barrier must be put away and
# found again. Compilers have got each of these wrong.

using oneAPIRs, Test
using oneAPIRs: LOCAL_MEM_FENCE

include("../support/kernels.jl")

@testset "a negated float is still the item's own after a barrier" begin
    function negate!(kept, stored)
        t = get_local_id()
        @inbounds stored[t] = negated = -stored[t]
        barrier(LOCAL_MEM_FENCE)
        @inbounds kept[t] = negated
        return nothing
    end
    stored = oneArray(Float32.(1:64))
    @test result_of(negate!, zeros(Float32, 64), stored; items = 64) == -(1:64)
    @test Array(stored) == -(1:64)
end

@testset "values that a loop with barriers carries stay with their items" begin
    function carry!(records, rounds)
        i, t, mirror = get_global_id(), get_local_id(), oneLocalArray(Float32, 64)
        untouched, total, sent, received = @inbounds records[i]
        for _ in 1:rounds
            @inbounds mirror[t] = sent
            barrier(LOCAL_MEM_FENCE)
            sent, received = Float32(t), @inbounds mirror[65 - t]
            total += t * t * i
            barrier(LOCAL_MEM_FENCE)
        end
        @inbounds records[i] = (untouched, total, sent, received)
        return nothing
    end
    found = result_of(carry!, [(i, 0, 0.0f0, 0.0f0) for i in 1:64], 3; items = 64)
    @test found == [(i, 3i^3, i, 65 - i) for i in 1:64]
end

@testset "items may loop for different times between the barriers of an outer loop" begin
    function settle(wait, t, counts)
        level = 0.0f0
        for round in axes(counts, 2)
            for _ in 1:(@inbounds counts[t, round])
                level += -Float32(t) - (Float32(t) + Float32(t))
            end
            wait()
            level > -40 && (level = 2.0f0 - Float32(t))
        end
        return level
    end
    function settle!(out, counts)
        t = get_local_id()
        @inbounds out[t] = settle(() -> barrier(LOCAL_MEM_FENCE), t, counts)
        return nothing
    end
    counts = [mod(t + round, 3) for t in 1:64, round in 1:2]
    found = result_of(settle!, zeros(Float32, 64), oneArray(counts); items = 64)
    @test found == [settle(Returns(nothing), t, counts) for t in 1:64]
end
