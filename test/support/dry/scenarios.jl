# For test/dry-gpu: what Intel's driver must take from Julia. Nothing executes, so no result is read.

using oneAPIRs, Test

include("../hazards.jl")

const WIDE = device().has_float64 ? [Float64, ComplexF64] : []

"Launch and wait, and say that nothing was refused."
is_accepted(launch) = (launch(); synchronize(); true)

@testset "$(device().name)" begin
    @testset "a kernel that spills takes groups of 256" begin
        a = oneArray{Float32}(undef, 512)
        @test oneAPIRs.launch_configuration(@oneapi launch = false heavy!(a, 3)) >= 256
        @test is_accepted(() -> @oneapi items = 256 groups = 2 heavy!(a, 3))
    end

    @testset "all local memory can be had, and more is refused with the limit" begin
        a, limit = oneArray{Int32}(undef, 64), device().local_memory
        launch(bytes, checked) = @oneapi items = 64 reverse_locally!(a, Val(bytes), Val(checked))
        @test is_accepted(() -> launch(limit, false))
        @test is_accepted(() -> launch(limit - 32, true))
        @test is_accepted(() -> launch(limit, true))
        @test_throws "has only $limit" launch(limit + 4, false)
    end

    @testset "atomics on host memory are refused where there are none" begin
        pinned = oneVector{Int32, oneL0.HostBuffer}(undef, 1)
        if ENV["ProductFamilyOverride"] in ("dg2", "pvc")
            @test_throws "device or shared memory" @oneapi count_up!(pinned)
        else
            @test is_accepted(() -> @oneapi count_up!(pinned))
        end
    end

    @testset "array kernels of $T" for T in [Float32, Int64, ComplexF32, WIDE...]
        a = oneArray{T}(undef, 70, 70)
        for operation in [a -> a * a, a -> a' * a, a -> a .+ a', a -> cumsum(a; dims = 2)]
            @test size(oneAPIRs.@sync operation(a)) == (70, 70)
        end
        @test size(Array(sum(a; dims = 1))) == (1, 70)
        @test size(oneAPIRs.@sync sort(vec(a); by = real)) == (4900,)
    end
end
