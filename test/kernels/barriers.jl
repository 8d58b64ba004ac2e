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

@testset "a kernel that can throw has all of the local memory, and is refused more" begin
    function rotate!(a, ::Val{bytes}, culprit) where {bytes}
        t, tile = get_local_id(), oneLocalArray(Int32, bytes ÷ 4)
        tile[t] = tile[end + 1 - t] = a[t]
        for round in 1:3
            barrier(LOCAL_MEM_FENCE)
            next = tile[(t, round) == culprit ? 0 : mod1(t + 1, 64)]
            barrier(LOCAL_MEM_FENCE)
            tile[t] = next
        end
        a[t] = tile[t] + 100 * tile[end + 1 - t]
        return nothing
    end
    limit = device().local_memory
    rotated(bytes, culprit) = result_of(rotate!, Int32.(1:64), Val(bytes), culprit; items = 64)
    @test rotated(limit, (0, 0)) == mod1.(4:67, 64) .+ 100 .* (1:64)
    @test_throws r"KernelException: BoundsError" rotated(limit, (7, 2))
    for bytes in (limit + 4, max(256 << 10, 2limit))
        @test_throws Regex("needs \\d+ bytes of local memory.*has only $limit") rotated(
            bytes,
            (0, 0),
        )
    end
    @test rotated(limit, (0, 0))[1] == 104
end

@testset "fences hand each group's result to the last group that finishes" begin
    function gather!(total, parts, finished)
        flags = LOCAL_MEM_FENCE | oneAPIRs.GLOBAL_MEM_FENCE
        parts[get_global_id()] = get_global_id()
        work_group_barrier(flags, oneAPIRs.memory_scope_device)
        get_local_id() == 1 || return nothing
        (oneAPIRs.@atomic finished[1] += 1) == get_num_groups() - 1 || return nothing
        atomic_work_item_fence(flags, oneAPIRs.memory_order_acquire, oneAPIRs.memory_scope_device)
        total[1] = sum(parts)
        return nothing
    end
    arrays = (oneArray(zeros(Int, 32 * 100)), oneArray([0]))
    @test result_of(gather!, [0], arrays...; items = 32, groups = 100) == [sum(1:3200)]

    # SPIR-V numbers the scopes from the widest: all devices, one device, a group.
    function scopes(kernel)
        text = sprint(io -> @device_code_spirv io = io run_kernel(kernel))
        ids = eachmatch(r"OpMemoryBarrier (%\d+)", text)
        return [
            parse(Int, match(Regex("$(id[1]) = OpConstant +%\\d+ +(\\d+)"), text)[1])
            for id in ids
        ]
    end
    @test scopes() do
        mem_fence(LOCAL_MEM_FENCE),
            read_mem_fence(LOCAL_MEM_FENCE),
            write_mem_fence(LOCAL_MEM_FENCE)
        work_group_barrier(LOCAL_MEM_FENCE)
        sub_group_barrier(LOCAL_MEM_FENCE, oneAPIRs.memory_scope_device)
        atomic_work_item_fence(1, oneAPIRs.memory_order_seq_cst, oneAPIRs.memory_scope_all_devices)
        atomic_work_item_fence(1, oneAPIRs.memory_order_relaxed, oneAPIRs.memory_scope_device)
    end ==
        [2, 2, 2, 1, 1, 0]
end
