# Indices, local memory, barriers, sub-groups and atomics.

using oneAPIRs, Test
using oneAPIRs: GLOBAL_MEM_FENCE, LOCAL_MEM_FENCE

include("../support/kernels.jl")

@testset "indices in three dimensions" begin
    function locate!(out)
        along(f) = ntuple(f, Val(4))
        out[get_global_id(1), get_global_id(2), get_global_id(3)] = (
            along(get_local_id)...,
            along(get_group_id)...,
            along(get_local_size)...,
            along(get_num_groups)...,
            along(get_global_size)...,
            get_global_linear_id(),
            get_local_linear_id(),
            get_global_id(get_local_id(1)),
        )
        return nothing
    end
    items, groups = (3, 2, 4), (2, 5, 3)
    extent = items .* groups
    expected = map(CartesianIndices(extent)) do index
        item, group = mod1.(Tuple(index), items), fld1.(Tuple(index), items)
        linear = (LinearIndices(extent)[index], LinearIndices(items)[item...])
        (
            item...,
            1,
            group...,
            1,
            items...,
            1,
            groups...,
            1,
            extent...,
            1,
            linear...,
            index[item[1]],
        )
    end
    @test result_of(locate!, similar(expected); items, groups) == expected
end

@testset "a tree reduction in local memory" begin
    function reduce!(out, a, ::Val{N}) where {N}
        t, partial = get_local_id(), oneLocalArray(eltype(a), N)
        partial[t] = a[get_global_id()]
        stride = N ÷ 2
        while stride > 0
            barrier(LOCAL_MEM_FENCE)
            t <= stride && (partial[t] += partial[t + stride])
            stride >>= 1
        end
        t == 1 && (out[get_group_id()] = partial[1])
        return nothing
    end
    a = Float32.(1:1024)
    found = result_of(reduce!, zeros(Float32, 8), oneArray(a), Val(128); items = 128, groups = 8)
    @test found == vec(sum(reshape(a, 128, 8); dims = 1))
end

@testset "local arrays are distinct, and barriers may sit in branches" begin
    function flip!(out)
        i, j = get_local_id(1), get_local_id(2)
        a, b = oneLocalArray(Tuple{Int8, Int64}, (4, 4)), oneLocalArray(Tuple{Int8, Int64}, (4, 4))
        a[i, j], b[i, j] = (i, j), (-i, -j)
        if get_group_id(3) == 1
            barrier(0)
            out[i, j, 1] = a[j, i]
        else
            barrier(LOCAL_MEM_FENCE | GLOBAL_MEM_FENCE)
            out[i, j, 2] = b[j, i]
        end
        return nothing
    end
    expected = [(Int8(s * j), s * i) for i in 1:4, j in 1:4, s in (1, -1)]
    @test result_of(flip!, similar(expected); items = (4, 4), groups = (1, 1, 2)) == expected
end

@testset "barriers in a loop order global memory" begin
    function solve!(r)
        t = get_local_id()
        for j in eachindex(r)
            t == j && (r[j] /= 2)
            barrier(GLOBAL_MEM_FENCE)
            t > j && (r[t] -= 2r[j])
            barrier(GLOBAL_MEM_FENCE)
        end
        return nothing
    end
    @test result_of(solve!, fill(2.0f0, 4); items = 4) == [1, 0, 0, 0]
end

@testset "sub-groups" begin
    function describe!(out)
        t, lane, size = get_local_id(), get_sub_group_local_id(), get_sub_group_size()
        next = sub_group_shuffle((t, Float16(t), isodd(t)), mod1(lane + 1, size))
        sub_group_barrier(LOCAL_MEM_FENCE)
        partner = sub_group_shuffle_xor(Int128(t) << 64, 1) >> 64
        out[t] = (
            get_sub_group_id(),
            lane,
            size,
            get_max_sub_group_size(),
            get_num_sub_groups(),
            next...,
            partner,
        )
        return nothing
    end
    found = result_of(describe!, Vector{NTuple{9, Int}}(undef, 64); items = 64)
    width = found[1][3]
    expected = map(1:64) do t
        group, lane = fldmod1(t, width)
        after = (group - 1) * width + mod1(lane + 1, width)
        (group, lane, width, width, 64 ÷ width, after, after, Int(isodd(after)), xor(t - 1, 1) + 1)
    end
    @test found == expected
end

@testset "a local atomic sums each group's ids" begin
    function total!(out)
        total = oneLocalArray(Int32, 1)
        get_local_id() == 1 && (total[1] = 0)
        barrier(LOCAL_MEM_FENCE)
        oneAPIRs.@atomic total[1] += get_global_id()
        barrier(LOCAL_MEM_FENCE)
        get_local_id() == 1 && (out[get_group_id()] = total[1])
        return nothing
    end
    @test result_of(total!, zeros(Int32, 4); items = 64, groups = 4) == [2080, 6176, 10272, 14368]
end

function update!(a, i)
    T = eltype(a)
    oneAPIRs.@atomic a[1] += i
    oneAPIRs.@atomic a[2] = a[2] - 1
    oneAPIRs.@atomic a[3] = max(a[3], i)
    oneAPIRs.@atomic a[4] = min(a[4], i + 3)
    i <= 5 && oneAPIRs.@atomic a[5] *= 2
    oneAPIRs.@atomic view(a, 2:2:6)[end] += 2
    oneAPIRs.atomic_inc!(pointer(a, 7))
    oneAPIRs.atomic_dec!(pointer(view(a, 8:9)))
    oneAPIRs.atomic_add!(pointer(a, 10), oneAPIRs.atomic_xchg!(pointer(a, 9), T(0)))
    oneAPIRs.atomic_cmpxchg!(pointer(a, 11), T(200), T(7)) == 200 &&
        oneAPIRs.atomic_inc!(pointer(a, 12))
    if T <: Integer
        oneAPIRs.@atomic a[13] |= 1 << (i % 3)
        oneAPIRs.@atomic a[14] &= ~T(8 * (i == 9))
        oneAPIRs.@atomic a[15] ⊻= i
    end
    return nothing
end

function update_both!(out)
    t, shared = get_local_id(), oneLocalArray(eltype(out), 15)
    t <= 15 && (shared[t] = 200)
    barrier(LOCAL_MEM_FENCE)
    update!(shared, t)
    update!(out, t)
    barrier(LOCAL_MEM_FENCE)
    t <= 15 && (out[t, 2] = shared[t])
    return nothing
end

@testset "atomics on $T" for T in (Int32, UInt32, Int64, UInt64, float_types()[2:end]...)
    bits = T <: Integer ? [207, 192, reduce(xor, 1:128; init = 200)] : [200, 200, 200]
    expected = T[200 + sum(1:128); 72; 200; 4; 6400; 456; 328; 72; 0; 400; 7; 201; bits]
    @test result_of(update_both!, fill(T(200), 15, 2); items = 128) == [expected expected]
end

@testset "atomics on $T spare their neighbours" for T in (Int8, UInt8, Int16, UInt16, Float16)
    function crowd!(out)
        t, shared = get_local_id(), oneLocalArray(eltype(out), 7)
        t <= 7 && (shared[t] = t)
        barrier(LOCAL_MEM_FENCE)
        for a in (shared, out)
            oneAPIRs.@atomic a[mod1(t, 3)] += 2
            oneAPIRs.@atomic a[7] = max(a[7], t)
            oneAPIRs.atomic_cmpxchg!(pointer(a, 5), 5, 50) == 5 &&
                oneAPIRs.atomic_dec!(pointer(a, 6))
            t == 9 && (a[4] = oneAPIRs.atomic_xchg!(pointer(a, 4), 0) + 1)
        end
        barrier(LOCAL_MEM_FENCE)
        t <= 7 && (out[t, 2] = shared[t])
        return nothing
    end
    expected = T[81, 82, 83, 5, 50, 5, 120]
    @test result_of(crowd!, T[1:7 1:7]; items = 120) == [expected expected]
end

@testset "one item wins each Bool" begin
    function claim!(wins, taken)
        i = mod1(get_global_id(), length(taken))
        (oneAPIRs.@atomic taken[i] |= true) || oneAPIRs.@atomic wins[i] += 1
        return nothing
    end
    taken = oneArray(fill(false, 13))
    @test result_of(claim!, zeros(Int16, 13), taken; items = 64, groups = 64) == ones(13)
end

@testset "global atomics hold across groups" begin
    function tally!(counts, tickets, sums)
        ticket = oneAPIRs.@atomic counts[1] += 1
        tickets[ticket + 1] = 1
        oneAPIRs.@atomic sums[1] += 0.5f0
        return nothing
    end
    tickets, sums = oneArray(zeros(Int8, 2^16)), oneArray([0.0f0])
    @test result_of(tally!, Int32[0], tickets, sums; items = 64, groups = 1024) == [2^16]
    @test all(==(1), Array(tickets)) && Array(sums) == [2^15]
end

@testset "@atomic refuses `$update`" for update in (
        :(a[1] = 1),
        :(a[1] = a[2] + 1),
        :(f(a[1])),
        :(a += 1),
    )
    @test_throws "@atomic takes" macroexpand(@__MODULE__, :(oneAPIRs.@atomic $update))
end
