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
    @test_throws "cannot draw uniform" oneAPIRs.rand(Rational{Int}, 3)
end

@testset "xoshiro128++ gives its reference outputs" begin
    @test oneAPIRs.oneArrays.next_bits(UInt32.((1, 2, 3, 4)))[1] ==
        (641, 1573767, 3222811527, 3517856514)
end

@testset "the numbers of one work-item are unrelated" begin
    for x in Array.((oneAPIRs.rand(N), oneAPIRs.randn(N))), lag in (32, 64, 96, 128)
        @test abs(cor(x[(lag + 1):end], x[1:(end - lag)])) < 0.016
    end
end

@testset "an element depends on the seed and its index alone" begin
    draw(n) = Array(rand!(Xoshiro(1), oneAPIRs.fill(2.0f0, n)))
    long = draw(20_000)
    @test all(n -> draw(n) == long[1:n], (1, 31, 33, 129, 1024, 8193)) && maximum(long) < 1
end

@testset "exponential" begin
    x = Array(randexp!(oneVector{Float32}(undef, N)))
    @test all(>=(0), x) && abs(mean(x) - 1) < 0.016 && abs(mean(x .> 2) - exp(-2)) < 0.006
end

"Whether `x` has each of `values`, and nothing else, about equally often."
function is_even(x, values)
    share = 1 / length(values)
    return issubset(x, values) &&
        all(v -> abs(mean(==(v), x) - share) < 5 * sqrt(share / length(x)), values)
end

struct Die
    faces::Int
end

struct Pips
    count::Int
end

Random.rand(rng::AbstractRNG, die::Random.SamplerTrivial{Die}) = rand(rng, 1:die[].faces)
Random.rand(rng::AbstractRNG, ::Random.SamplerType{Pips}) = Pips(
    rand(rng, Die(2)) + 2rand(rng, Bool),
)

@testset "samplers" begin
    a = oneVector{Int}(undef, N)
    for source in (1:6, -3:3:9, (2, 7), [4, 5, 9], Set([1, 8]))
        @test is_even(Array(rand!(a, source)), source)
    end
    @test is_even(Array(rand!(a, oneArray([3, 1]))), (3, 1))
    @test is_even(Array(rand!(a, Die(4))), 1:4) && is_even(Array(rand!(a, Bool)), 0:1)
    @test is_even(Array(oneAPIRs.rand(Pips, N)), Pips.(1:4))
    @test Array(rand!(MersenneTwister(1), a, 1:6)) == Array(rand!(MersenneTwister(1), a, 1:6))
    @test_throws ArgumentError rand!(a, 1:0)
end

@testset "permutations" begin
    p = Array(randperm!(oneVector{Int32}(undef, N)))
    @test isperm(p) && abs(cor(p, 1:N)) < 0.016
    a = oneArray([1, 2, 3])
    orders = [[1, 2, 3], [1, 3, 2], [2, 1, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]]
    @test is_even([Array(shuffle(a)) for _ in 1:1200], orders) && Array(a) == 1:3
    mask = Array(shuffle!(oneArray((1:1000) .<= 300)))
    @test count(mask) == 300 && !all(mask[1:300])
    next = Array(randcycle!(oneVector{Int}(undef, 100)))
    @test isperm(accumulate((i, _) -> next[i], 1:100; init = 1))
    @test_throws "cannot be held" randperm!(oneVector{Int8}(undef, 200))
end

oneAPIRs.seed!()
