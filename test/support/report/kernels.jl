# Kernels that cooperate, print, throw and spill.

using oneAPIRs, Test

include("../hazards.jl")

const SHORT = "short" in ARGS

function count_from_first!(a)
    i = get_global_id()
    a[i] = sub_group_shuffle(a[i], 1) + get_sub_group_local_id() - 1
    return nothing
end

"Neighbouring items store neighbouring elements, which may share a word of local memory."
function mirror!(a)
    i, tile = get_local_id(), oneLocalArray(eltype(a), 64)
    tile[i] = a[i]
    barrier(oneAPIRs.LOCAL_MEM_FENCE)
    a[i] = tile[65 - i]
    return nothing
end

@testset "kernels" begin
    @testset "barriers, with all the local memory" begin
        a = oneArray(Int32.(1:64))
        @oneapi items = 64 reverse_locally!(a, Val(device().local_memory), Val(true))
        @test Array(a) == 64:-1:1
    end

    @testset "atomics on $T" for T in (SHORT ? [Int32] : [Int32, Int64, Float32, Int8])
        a = oneArray(T[0])
        @oneapi items = 20 groups = 5 count_up!(a)
        @test Array(a) == [100]
    end

    @testset "shuffles" begin
        a = oneArray(collect(1:64))
        @oneapi items = 64 count_from_first!(a)
        @test Array(a) == 1:64
    end

    @testset "printing" begin
        mktemp() do path, io
            redirect_stdout(() -> oneAPIRs.@sync(@oneapi items = 3 speak(7)), io)
            close(io)
            @test read(path, String) == "got 7\n"^3
        end
    end

    @testset "exceptions" begin
        @oneapi count_up!(oneArray(Int32[]))
        @test_throws oneAPIRs.KernelException synchronize()
    end

    if !SHORT
        @testset "local arrays of $T" for T in (Int8, Int16)
            a = oneArray(T.(1:64))
            @oneapi items = 64 mirror!(a)
            @test Array(a) == 64:-1:1
        end

        @testset "groups of 256 that spill" begin
            x = Float32.(1:512)
            a = oneArray(x)
            @oneapi items = 256 groups = 2 heavy!(a, 3)
            @test Array(a) ≈ heavy.(x, 3)
        end
    end
end
