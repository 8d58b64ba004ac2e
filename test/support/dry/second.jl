# For test/dry-gpu, after scenarios.jl: a second process, whose loader also has our own driver. That
# one comes first, and its CPU counts as an integrated device.

using oneAPIRs, Test

include("../hazards.jl")

const GPU = only(filter(dev -> !dev.is_cpu, collect(devices())))

@testset "$(GPU.name) beside a CPU" begin
    @testset "a discrete GPU is the default" begin
        @test length(devices()) == 2
        ENV["ProductFamilyOverride"] in ("dg2", "pvc", "bmg") && @test device() === GPU
    end

    @testset "a kernel that the first process built comes from the cache" begin
        device!(GPU)
        oneAPIRs.@sync @oneapi heavy!(oneArray{Float32}(undef, 1), 3)
        @test oneAPIRs.stats().cache_hits == oneAPIRs.stats().compilations == 1
    end

    @testset "each driver's device has its own arrays" begin
        device!(only(filter(dev -> dev.is_cpu, collect(devices()))))
        a = oneArray([1, 2, 3])
        @test Array(a .+ a) == [2, 4, 6]
        device!(GPU)
        @test_throws "cannot be used on device" a .+= 1
        @test size(Array(oneArray(Array(a)))) == (3,)
    end
end
