# Errors while running: they reach the host, hang nothing, damage nothing, and are then over.

using oneAPIRs, Test
using oneAPIRs: LOCAL_MEM_FENCE

include("../support/kernels.jl")

struct TooBig <: Exception
    value::Int
end

const FAILING_LINE = @__LINE__() + 2
function failing!(out, case, x)
    case == 1 && (out[x + 4] = 1)
    case == 2 && (out[1] = Int8(300x))
    case == 3 && (out[1] = 7 ÷ (x - 1))
    case == 4 && throw(TooBig(x))
    case == 5 && error("the literal text")
    case == 6 && throw(ArgumentError("$x is not literal"))
    case == 7 && @assert x < 0
    case == 8 && (out[1] = sqrt(-Float32(x)))
    case == 9 && (out[x - 1] = 1)
    case == 10 && (out[1] = reshape(out, 2, 2)[x + 2, 1])
    case == 11 && oneAPIRs.@atomic out[x + 4] += 1
    return nothing
end

@testset "a $kind names its kernel and line" for (case, kind) in enumerate((
        :BoundsError,
        :InexactError,
        :DivideError,
        :TooBig,
        :ErrorException,
        :ArgumentError,
        :AssertionError,
        :DomainError,
        :BoundsError,
        :BoundsError,
        :BoundsError,
    ))
    memory = oneArray(zeros(Int, 6))
    exception = thrown_by(run_kernel, failing!, view(memory, 2:5), case, 1)
    @test exception isa KernelException && exception.kind === kind
    line = FAILING_LINE + case - 1
    @test startswith(
        sprint(showerror, exception),
        "KernelException: $kind in kernel `failing!` at $(@__FILE__):$line",
    )
    @test exception.message ==
        get(Dict(5 => "the literal text", 7 => "x < 0"), case, case == 8 ? exception.message : "")
    @test Array(memory) == zeros(6)
end

@testset "the exception comes once, at the next wait" begin
    out = oneArray(zeros(Int, 4))
    @oneapi failing!(out, 4, 1)
    @test_throws KernelException synchronize()
    @oneapi failing!(out, 1, -1)
    @test Array(out) == [0, 0, 1, 0]
end

@testset "a function that is not inlined is named with its caller" begin
    @noinline fetch_from(a, i) = a[i]
    caller!(a) = (a[1] = fetch_from(a, 1) + fetch_from(a, 9); nothing)
    exception = thrown_by(run_kernel, caller!, oneArray([1]))
    @test [frame.func for frame in exception.trace] == [:getindex, :fetch_from, :caller!]
end

@testset "what comes before a throw takes effect" begin
    @noinline give_up(a) = (a[2] = 2; oneAPIRs.@println("giving up"); error("no"))
    doomed!(a) = (a[1] = 1; give_up(a))
    a = oneArray([0, 0])
    @test printed_by(() -> @test_throws KernelException run_kernel(doomed!, a)) == "giving up\n"
    @test Array(a) == [1, 2]
end

@testset "@inbounds removes the check" begin
    unchecked!(a, i) = (@inbounds a[i] = 1; nothing)
    memory = oneArray([0, 0])
    run_kernel(unchecked!, view(memory, 1:1), 2)
    @test Array(memory) == [0, 1]
end

# Item `culprit` throws at step `at`. `progress` gets the last step that each item passed.
@inline function step!(progress, step, (culprit, at))
    get_global_id() == culprit && step == at && error("planned")
    @inbounds progress[get_global_id()] = step
    return nothing
end

function with_barriers!(progress, plan, rounds)
    t, ring = get_local_id(), oneLocalArray(Int, 64)
    step!(progress, 1, plan)
    ring[t] = t
    for round in 1:rounds
        step!(progress, 10round, plan)
        barrier(LOCAL_MEM_FENCE)
        value = ring[mod1(t + 1, 64)]
        for inner in 1:(t % 3)
            step!(progress, 10round + inner, plan)
        end
        if isodd(round)
            step!(progress, 10round + 3, plan)
            barrier(LOCAL_MEM_FENCE)
            ring[t] = value
        end
        step!(progress, 10round + 4, plan)
    end
    step!(progress, 100, plan)
    barrier(LOCAL_MEM_FENCE)
    step!(progress, 1000 + ring[t], plan)
    return nothing
end

@testset "a group leaves together when one item throws" begin
    finished = [1000 + mod1(t + 2, 64) for t in 1:64]
    @test result_of(with_barriers!, zeros(Int, 128), (0, 0), 3; items = 64, groups = 2) ==
        [finished; finished]
    # Each step at which item 5 throws, and the last step that the others reach before a stop.
    for (at, others) in (
            1 => 1,
            10 => 10,
            12 => 12,
            13 => 13,
            14 => 14,
            21 => 22,
            24 => 24,
            30 => 30,
            100 => 100,
        )
        progress = oneArray(zeros(Int, 128))
        @oneapi items = 64 groups = 2 with_barriers!(progress, (5, at), 3)
        @test_throws "planned" synchronize()
        found = Array(progress)
        @test maximum(found[1:64]) == others && found[5] < at
        @test found[65:128] == finished
    end
end

@testset "one throw may be reached from both sides of a barrier" begin
    function shared_exit!(out, early, late)
        t = get_local_id()
        t == early && @goto fail
        barrier(LOCAL_MEM_FENCE)
        @inbounds out[t] = 1
        t == late && @goto fail
        barrier(LOCAL_MEM_FENCE)
        @inbounds out[t] = 2
        return nothing
        @label fail
        error("planned")
    end
    for (early, late, reached) in ((3, 0, 0), (0, 3, 1), (0, 0, 2))
        out = oneArray(zeros(Int, 32))
        exception = thrown_by(() -> run_kernel(shared_exit!, out, early, late; items = 32))
        @test (exception isa KernelException) == (reached < 2)
        @test Array(out) == fill(reached, 32)
    end
end

@testset "a sub-group leaves together, and then its group" begin
    function with_shuffles!(progress, plan)
        step!(progress, 1, plan)
        partner = sub_group_shuffle_xor(get_local_id(), 1)
        step!(progress, 2, plan)
        barrier(LOCAL_MEM_FENCE)
        step!(progress, 3, plan)
        step!(progress, 100 + sub_group_shuffle_xor(partner, 1), plan)
        return nothing
    end
    @test result_of(with_shuffles!, zeros(Int, 64), (0, 0); items = 64) == 101:164
    for at in 1:3
        progress = oneArray(zeros(Int, 64))
        @oneapi items = 64 with_shuffles!(progress, (1, at))
        @test_throws "planned" synchronize()
        @test Array(progress)[[1, 2]] == [at - 1, at]
        @test at == 3 || maximum(Array(progress)) <= 2
    end
end
