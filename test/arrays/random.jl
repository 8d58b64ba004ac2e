# Random arrays. The seeds are fixed, and the bounds are some five standard errors wide.

using oneAPIRs, Random, Statistics, Test

const N = 100_003

@testset "a seed fixes the sequence" begin
    function draw(seed)
        return (
            oneAPIRs.seed!(seed);
            Array.((oneAPIRs.rand(100), oneAPIRs.rand(100), oneAPIRs.randn(100)))
        )
    end
    @test draw(1) == draw(1) != draw(2)
    @test allunique(draw(1))
    own(seed) = Array(rand!(Xoshiro(seed), oneVector{Float32}(undef, 100)))
    @test own(1) == own(1) != own(2)
end

@testset "each replay of a graph draws new numbers, which a seed fixes" begin
    a = oneAPIRs.randn(100)
    graph = oneAPIRs.capture(() -> randn!(a))
    replays(seed) = (oneAPIRs.seed!(seed); [(oneAPIRs.replay(graph); Array(a)) for _ in 1:3])
    @test allunique(replays(1))
    @test replays(1) == replays(1) != replays(2)
end

oneAPIRs.seed!(1)

@testset "uniform $T" for T in (Float16, Float32, Float64)
    x = Float64.(Array(oneAPIRs.rand(T, N)))
    @test 0 <= minimum(x) < 0.001 && 0.999 < maximum(x) < 1
    @test abs(mean(x) - 1 / 2) < 0.005 && abs(var(x) - 1 / 12) < 0.002
    @test abs(cor(x[2:end], x[1:(end - 1)])) < 0.016
end

@testset "every bit of a $T is fair" for T in (Bool, Int8, UInt128)
    x = Array(oneAPIRs.rand(T, N))
    bits = T === Bool ? 1 : 8 * sizeof(T)
    @test all(bit -> abs(mean(isodd, x .>> bit) - 1 / 2) < 0.008, 0:(bits - 1))
end

@testset "normal $T" for T in (Float32, Float64, ComplexF32)
    x = Array(oneAPIRs.randn(T, N))
    @test eltype(x) === T && all(isfinite, x)
    @test abs(mean(x)) < 0.016 && abs(var(x) - 1) < 0.025
    within_one = T <: Real ? 0.6827 : 1 - exp(-1)
    @test abs(mean(abs.(x) .< 1) - within_one) < 0.008
end

@testset "shapes and types" begin
    @test oneAPIRs.rand(2, 3) isa oneMatrix{Float32} &&
        size(oneAPIRs.randn(Float32, (0, 3))) == (0, 3)
    a = oneAPIRs.fill(2.0f0, 3, 3)
    rand!(view(a, 2, :))
    @test (Array(a) .< 1) == Bool[0 0 0; 1 1 1; 0 0 0]
    @test_throws "cannot draw normal" oneAPIRs.randn(Int, 3)
    @test_throws "cannot draw uniform" oneAPIRs.rand(Char, 3)
end

oneAPIRs.seed!()
