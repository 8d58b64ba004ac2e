# Reductions, with the launch shapes of both kinds of device.

using oneAPIRs, Statistics, Test
include("../support/arrays.jl")

"The map `x -> slope * x + offset`. Composing them is associative, and not commutative."
struct Affine
    slope::UInt32
    offset::UInt32
end

compose(f::Affine, g::Affine) = Affine(f.slope * g.slope, g.slope * f.offset + g.offset)
affine_maps(dims...) = Affine.(rand(RNG, UInt32, dims...) .| 0x01, rand(RNG, UInt32, dims...))

const SHAPES = ((1, 1), (3, 1025), (1025, 3), (67, 300), (300, 67), (2, 70_001), (70_001, 2))

with_each_tuning() do
    @testset "sums of $T" for T in (Bool, Int8, UInt32, Int64, Float32, ComplexF64)
        @test all(n -> agrees(sum, sample(T, n)), LENGTHS)
    end

    @testset "along dimensions" begin
        for shape in SHAPES, dims in (1, 2)
            @test agrees(a -> sum(a; dims), sample(Int32, shape...))
        end
        x = sample(Int32, 5, 40, 1, 37)
        for dims in (3, 5, (), (1, 2), (1, 4), (2, 4), (4, 1, 2), 1:4, [2, 2])
            @test agrees(a -> sum(a; dims), x)
        end
    end

    @testset "an operator that does not commute sees the elements in order" begin
        identity = Affine(1, 0)
        @test all(
            n -> agrees(a -> reduce(compose, a; init = Affine(3, 5)), affine_maps(n)),
            LENGTHS,
        )
        for shape in SHAPES, dims in (1, 2)
            @test agrees(a -> reduce(compose, a; dims, init = identity), affine_maps(shape...))
        end
        @test agrees(
            a -> reduce(compose, a; dims = (1, 3), init = identity),
            affine_maps(40, 3, 40),
        )
    end

    @testset "the first of equal extremes wins" begin
        @test all(n -> agrees(findmax, sample(Float32, n)), LENGTHS[2:end])
        @test agrees(a -> findmin(a; dims = 2), sample(Float32, 3, 1025))
    end
end

@testset "each reduction" begin
    x = sample(Float32, 33, 5)
    for reduction in (minimum, maximum, extrema, findmax, findmin, argmax, argmin)
        @test agrees(reduction, x)
        @test agrees(a -> reduction(a; dims = 1), x)
        @test agrees(reduction, Float32[0, -0.0, 0]) && agrees(reduction, Float32[1, NaN, 3, NaN])
        @test fails_alike(reduction, Float32[])
    end
    @test agrees(prod, Int8[100, 100, -3]) && agrees(prod, Int8[])
    @test agrees(a -> sum(abs2, a), x) && agrees(a -> sum(Int16, a), x)
    @test agrees(a -> argmax(abs, a), x) && agrees(a -> findmin(abs, a), x)
    @test argmax(oneArray([false, true, true])) == 2
    for reduction in (any, all, count), flags in (Bool[], [true, true], [false, true], [false])
        @test agrees(reduction, flags)
    end
    @test agrees(a -> (any(>(8), a), all(<(10), a), count(iszero, a), 3 in a, 10 in a), x)
    @test agrees(a -> (any(>(8), a; dims = 1), count(>(8), a; dims = 2)), x)
    @test agrees(a -> (any(a; dims = 1), all(a'; dims = 2)), [0 1 1; 0 0 1])
    @test_throws KernelException Array(any(oneArray([2, 4]); dims = 1))
end

@testset "init is used once, and sets the type" begin
    bytes = fill(Int8(100), 1025)
    @test agrees(a -> reduce(+, a), bytes)
    @test agrees(a -> reduce(+, a; init = 7), bytes)
    @test agrees(a -> sum(a; init = 0.5f0), bytes)
    @test agrees(a -> sum(a; dims = 1, init = 0.5f0), bytes)
    @test agrees(a -> maximum(a; init = -1), Int8[])
    @test agrees(a -> count(>(5), a; init = 0x00), bytes)
    @test agrees(a -> count(>(5), a; dims = 1, init = 0x00), bytes[1:200])
    weights = oneArray([3, 9, 4])
    @test reduce((i, j) -> weights[i] < weights[j] ? j : i, oneArray(1:3); init = 1) == 2
end

@testset "a product overflows only if its value does" begin
    twos, halves = fill(2.0f0, 6000), fill(0.5f0, 6000)
    @test prod(oneArray([0; twos])) === prod(oneArray(twos); init = 0.0f0) === 0.0f0
    @test prod(oneArray([twos; -3; halves])) === -3.0f0
    @test prod(oneArray(twos)) === prod(oneArray([Inf32; halves])) === Inf32
    @test Array(prod(oneArray([twos; 3; halves]); dims = 1)) == [3]
    @test prod(oneArray(im .* [twos; halves])) == 1
end

@testset "Float16s are summed in single precision" begin
    @test mean(oneAPIRs.ones(Float16, 30_000)) === Float16(1)
    @test sum(oneAPIRs.ones(Float16, 30_000)) === Float16(30_000)
    # The count, the sum and the variance are all past the largest Float16.
    x = repeat(Float16[100, 700], 35_000)
    a = oneArray(x)
    @test mean(a) === Float16(400) && std(a) === Float16(300) && cor(a, a .+ 1) === Float16(1)
    @test Array(mean(a; dims = 1)) == Array(mean!(similar(a, 1), a)) == Float16[400]
    @test var(a ./ 100) === cov(a ./ 100) === Float16(9)
end

@testset "empty dimensions" begin
    for dims in (1, 2)
        @test agrees(a -> sum(a; dims), zeros(Int8, 0, 3))
    end
    @test agrees(a -> maximum(a; dims = 2), zeros(Int8, 0, 3))
    @test agrees(a -> findmax(a; dims = 2), zeros(Int8, 0, 3))
    @test fails_alike(a -> maximum(a; dims = 1), zeros(Int8, 0, 3))
    @test fails_alike(a -> sum(a; dims = 0), [1])
end

@testset "into an existing array" begin
    x = sample(Float32, 33, 5)
    for reduce! in (sum!, maximum!, minimum!)
        @test agrees(reduce!, ones(Float32, 33), x)
        @test agrees((r, a) -> reduce!(r, a; init = false), ones(Float32, 1, 5), x)
    end
    @test agrees(prod!, ones(Float32, 33), x; equal = ==)
    @test agrees(extrema!, fill((0.0f0, 0.0f0), 33), x)
    @test agrees(any!, fill(false, 33), Array(x .> 7)) &&
        agrees(all!, fill(false, 33), Array(x .> -7))
    @test agrees(count!, zeros(Int, 33), Array(x .> 0))
    @test agrees(findmax!, zeros(Float32, 33), fill(CartesianIndex(0, 0), 33), x)
    @test agrees((r, a) -> sum!(r, a'), zeros(Float32, 5), x)
    @test fails_alike(sum!, ones(Float32, 2), x)
end

@testset "several arrays, wrappers and lazy broadcasts" begin
    x, y = sample(Int32, 33, 5), sample(Int32, 33, 5)
    @test agrees((a, b) -> mapreduce(*, +, a, b), x, y)
    @test agrees((a, b) -> mapreduce(*, +, a, b; dims = 2), x, y)
    @test agrees(a -> mapreduce(*, +, 1:7, a), vec(x))
    @test agrees(a -> sum(view(a, 2:30, 2:4)), x) && agrees(a -> sum(a'; dims = 1), x)
    @test agrees(a -> sum(Broadcast.instantiate(Broadcast.broadcasted(*, a, 1:33))), x)
    @test fails_alike((a, b) -> mapreduce(*, +, a, b), x, permutedims(y))
end

@testset "comparisons" begin
    x = sample(Float32, 33, 5)
    for other in (x, x .+ 1.0f-6, x .+ 1, vec(x))
        @test agrees((a, b) -> (a == b, isequal(a, b)), x, other)
    end
    @test agrees((a, b) -> a ≈ b, x, x .+ 1.0f-6) && agrees((a, b) -> a ≈ b, x, x .+ 1)
    @test agrees(a -> (a == a, isequal(a, a)), Float32[NaN])
    @test oneArray(x) == x && x ≈ oneArray(x) && oneArray(1:3) != 2:4
end

@testset "statistics" begin
    for x in (sample(Float32, 33, 5), sample(Int32, 33, 5)), statistic in (mean, var, std)
        @test nearly_agrees(statistic, x)
        @test all(dims -> nearly_agrees(a -> statistic(a; dims), x), (1, 2, (1, 2)))
    end
    x = sample(Float32, 33, 6)
    @test nearly_agrees(a -> mean(abs, a; dims = 2), x)
    @test nearly_agrees(a -> var(a; dims = 1, corrected = false, mean = mean(a; dims = 1)), x)
    @test agrees(median, x) &&
        agrees(a -> median(a; dims = 1), x) &&
        agrees(median, Float32[1, NaN, 2])
    @test agrees(a -> quantile(a, (0, 0.3, 1)), x) && agrees(a -> quantile(a[:, 1], 0.25f0), x)
    @test quantile(oneArray(x), [0.1, 0.7]; alpha = 0.5) == quantile(x, [0.1, 0.7]; alpha = 0.5)
    @test all(data -> fails_alike(a -> quantile(a, 0.5), data), (Float32[], Float32[1, NaN]))
    @test agrees(mean, fill(typemax(Int), 4)) && agrees(mean, Float32[]) && agrees(var, Float32[1])
    @test fails_alike(a -> var(a; dims = 1, mean = a), x)
end

@testset "a long Float32 sum is accurate, and repeatable" begin
    a = oneAPIRs.rand(Float32, 10^8)
    x = Array(a)
    exact = sum(Float64, x)
    with_each_tuning() do
        total = sum(a)
        @test abs(total - exact) <= max(4 * abs(sum(x) - exact), 2 * eps(total))
        @test sum(a) === total
    end
    oneAPIRs.unsafe_free!(a)
end

@testset "covariance and correlation of $T" for T in (Float32, ComplexF32, Int32)
    A, B, x, y = sample(T, 40, 7), sample(T, 40, 3), sample(T, 40), sample(T, 40)
    for statistic in (cov, cor)
        for inputs in ((A,), (A, B), (x, A), (A, x), (x, y))
            @test nearly_agrees(statistic, inputs...)
        end
        @test nearly_agrees(A -> statistic(A; dims = 2), A)
        @test fails_alike(statistic, A, T[1, 2]) && fails_alike(statistic, x, T[1, 2])
    end
    @test nearly_agrees((A, B) -> cov(A, B; corrected = false), A, B)
    @test fails_alike(cor, T[], T[])
end

@testset "reductions suit a CPU with vectors of $width" for width in (1, 4, 8, 16)
    tuning = oneAPIRs.oneArrays.Tuning(width, 1024, 128, 256, false, false)
    Base.ScopedValues.with(oneAPIRs.oneArrays.TUNING => tuning) do
        @test all(n -> agrees(sum, sample(Int32, n)), LENGTHS)
        @test all(dims -> agrees(a -> sum(a; dims), sample(Int32, 5, 257, 3)), 1:3)
    end
end
