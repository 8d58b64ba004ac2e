# Reductions whose value stays on the device.

using LinearAlgebra, oneAPIRs, Test
using oneAPIRs: dot!, norm!
include("../support/arrays.jl")

total(T = Float32) = oneAPIRs.fill(T(7))
value(a) = only(Array(a))

with_each_tuning() do
    @testset "dot! of $n elements" for n in (0, 1, 255, 257, 8193, 70_001)
        x, y = rand(RNG, Int32, n), rand(RNG, Int32, n)
        @test value(dot!(total(Int32), oneArray(x), oneArray(y))) == dot(x, y)
    end
end

@testset "dot! conjugates, converts, and takes views" begin
    x = rand(RNG, ComplexF32, 30, 40)
    a, totals = oneArray(x), oneAPIRs.zeros(ComplexF32, 3)
    dot!(view(totals, 2:2), view(a, 1, :), view(a, 2, :))
    @test Array(totals) ≈ [0, dot(x[1, :], x[2, :]), 0]
    ones16 = oneAPIRs.ones(Float16, 30_000)
    @test value(dot!(total(Float16), ones16, ones16)) == 30_000
    @test_throws DimensionMismatch dot!(totals, a, a)
    @test_throws DimensionMismatch dot!(total(), ones16, ones16[2:end])
end

@testset "norm! with p = $p" for p in (2, 0, 1, 3, Inf, -Inf, -1)
    plain = randn(RNG, Float32, 3000)
    for x in (plain, 1.0f30 * plain, 1.0f-30 * plain, zero(plain), [plain; Inf32], Float32[])
        @test value(norm!(total(), oneArray(x), p)) ≈ norm(Float64.(x), p)
    end
    p == 0 || @test isnan(value(norm!(total(), oneArray([plain; NaN32]), p)))
end

@testset "a step with its scalars on the device can be captured" begin
    x, squared, length, peak = oneArray(Float32[3, 4]), total(), total(), oneAPIRs.zeros(Float32, 1)
    graph = oneAPIRs.capture() do
        dot!(squared, x, x)
        norm!(length, x)
        maximum!(peak, x)
        x .= x .* squared ./ length .+ peak
    end
    oneAPIRs.replay(graph)
    @test Array(x) == [19, 24]
end

@testset "a small reduction to the host is one launch" begin
    x = oneAPIRs.ones(Float32, 1000)
    before = oneAPIRs.stats().launches
    @test dot(x, x) == 1000
    @test oneAPIRs.stats().launches == before + 1
end
