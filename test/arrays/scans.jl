# Scans, searches and sorting, with the launch shapes of both kinds of device.

using oneAPIRs, Test
include("../support/arrays.jl")

coin_toss(a, b) = rand(Bool)

with_each_tuning() do
    @testset "cumsum of $T" for T in (Bool, Int8, Float32)
        @test all(n -> agrees(cumsum, sample(T, n)), LENGTHS)
    end

    @testset "along a dimension" begin
        @test Array(cumsum(oneAPIRs.ones(Int, 1025, 2); dims = 1)) == [1:1025 1:1025]
        for shape in ((3, 1025, 2), (300, 2, 3), (2, 0, 2), (1, 2, 70_001)), dims in 1:4
            @test agrees(a -> cumsum(a; dims), sample(Int, shape...))
        end
    end

    @testset "init is used once" begin
        @test all(n -> agrees(a -> accumulate(+, a; init = 7), sample(Int, n)), LENGTHS)
    end

    @testset "sorting is stable" begin
        @test all(n -> agrees(sort, rand(RNG, Float32, n)), LENGTHS)
        @test all(n -> agrees(sortperm, sample(Float32, n)), LENGTHS)
        @test agrees(a -> sort(a; by = abs, rev = true), sample(Float32, 4099))
        for dims in 1:3
            @test agrees(a -> sort(a; dims), sample(Float32, 3, 300, 17))
            @test agrees(a -> sortperm(a; dims), sample(Float32, 3, 300, 17))
        end
    end
end

@testset "other scans" begin
    x = sample(Int, 1025)
    @test agrees(cumprod, x .| 1) && agrees(a -> accumulate(max, a), x)
    @test agrees(a -> accumulate(+, a), sample(Int, 20, 30))
    @test agrees(a -> cumsum!(a, a), x)
    @test agrees(a -> cumsum(a'; dims = 2), sample(Int, 300, 3))
    @test fails_alike(a -> cumsum(a; dims = 0), [1 2])
    @test fails_alike((a, b) -> accumulate!(+, a, b), [1], x)
    @test fails_alike(a -> accumulate!(+, a, a), [1 2])
    @test fails_alike(a -> accumulate(+, a; start = 1), x)
end

with_each_tuning() do
    @testset "a running product leaves the range just where Base's does" begin
        twos, halves = fill(2.0f0, 600), fill(0.5f0, 600)
        for x in (
                [0; twos],
                [Inf32; halves],
                [twos; 0; halves],
                [twos; -1; halves; halves],
                [halves; -1; twos; twos],
                [2.0f0^-120; ones(Float32, 255); twos[1:240]; halves[1:240]],
            )
            @test agrees(cumprod, x)
            @test agrees(a -> cumprod!(a, a; dims = 2), permutedims([x reverse(x) -x]))
        end
    end

    @testset "a running sum survives a run whose own sum overflows" begin
        x = zeros(Float32, 600)
        x[[1, 257, 258, 513]] = [-1, 1, 1, -1] * 2.0f0^127
        @test agrees(a -> accumulate(+, a), x)
        # The overflow comes at each place in a step of four, and the elements are overwritten.
        for shift in 1:5
            shifted = [x[1:256]; zeros(Float32, shift); x[257:end]]
            @test agrees(a -> accumulate!(+, a, a), shifted)
        end
        @test agrees(cumsum, fill(-0.0f0, 600))
    end

    @testset "sorting gives a permutation whatever `lt` answers" begin
        for n in (17, 257, 1025, 4099)
            x = ifelse.(rand(RNG, n) .< 0.2, NaN32, rand(RNG, Float32, n))
            @test isequal(sort(Array(sort(oneArray(x); lt = <))), sort(x))
            @test isperm(Array(sortperm(oneArray(x); lt = <)))
            @test isperm(Array(sort(oneArray(1:n); lt = coin_toss)))
        end
    end
end

@testset "an operator that is not associative runs in order" begin
    x = sample(Int, 1025)
    @test agrees(a -> accumulate(-, a), x)
    @test agrees(a -> accumulate((state, x) -> (state[2], state[1] ÷ 2 + x), a; init = (0, 1)), x)
end

@testset "a long Float32 cumsum does not stall" begin
    n = 2^24 + 1000
    @test Array(cumsum(oneAPIRs.ones(Float32, n))[n:n]) == [n]
end

@testset "searches" begin
    for n in LENGTHS
        x = sample(Int32, n)
        @test agrees(a -> findall(>(7), a), x) && agrees(a -> filter(>(7), a), x)
        @test agrees(a -> (findfirst(>(7), a), findlast(>(7), a), findfirst(>(9), a)), x)
    end
    # The most counts that the host adds up, and the fewest that the device scans.
    for n in oneAPIRs.oneArrays.FEW_RUNS * oneAPIRs.oneArrays.LONGEST_RUN .+ (0, 1)
        @test agrees(a -> a[a .> 7], sample(Int32, n))
    end
    x = sample(Int32, 33, 5)
    for dims in ((33, 5), (165,), (33, 5, 1), (0,), (164,), (5, 33), (165, 1))
        mask = sample(Bool, dims...)
        @test (checkbounds(Bool, x, mask) ? agrees : fails_alike)(getindex, x, mask)
    end
    @test agrees(a -> findall(a .> 0), x) && agrees(a -> findall(in(1:3), a), x)
    @test agrees(a -> findfirst(a .> 8), x) && agrees(a -> filter(>(7), a'), x)
    ends(a) = (findfirst(>(0), a), findlast(a .> 0))
    @test agrees(ends, ones(Int, 2, 3))
    # Base 1.12 reads out of bounds for the first of these.
    @test ends(oneAPIRs.ones(Int, 0, 3)) === ends(oneAPIRs.ones(Int, 3, 0)) === (nothing, nothing)
    @test agrees(a -> (findfirst(>(0), a), findlast(>(0), a)), fill(1))
    @test agrees(
        a -> (findnext(>(7), a, 40), findprev(>(7), a, 40), findnext(>(7), a, 166)),
        vec(x),
    )
    @test agrees(a -> findfirst(iszero, a), UInt8[1, 0]) &&
        agrees(a -> findlast(==(0x01), a), UInt8[1, 0])
    @test agrees(a -> filter!(>(7), a), vec(x))
    @test fails_alike(a -> findnext(>(7), a, 0), vec(x))
end

@testset "orderings" begin
    x = sample(Float32, 257)
    @test agrees(sort!, Float32[NaN, 0, -0.0, Inf, -Inf, 1])
    @test agrees(a -> sort(a; lt = >), x) && agrees(a -> sortperm(a; rev = true), x)
    @test agrees(a -> sortperm(a; by = abs, lt = >), x)
    @test agrees(a -> sort(a; by = record -> record.weight), Record.(mod.(1:257, 100), x, 0))
    @test agrees(a -> (sort!(view(a, 1:2:257)); a), x)
    @test agrees(a -> (issorted(a), issorted(sort(a)), issorted(sort(a); rev = true)), x)
    @test agrees(a -> partialsort(a, 5), x) && agrees(a -> partialsortperm(a, 2:4), x)
    @test fails_alike(sort, [1 2])
    @test fails_alike(a -> sort!(a; dims = 3), [1 2])
    @test fails_alike(sortperm!, [1], x)
end

@testset "bisection" begin
    x = sort(sample(Float32, 257))
    places(a, value; options...) = map((
        searchsortedfirst,
        searchsortedlast,
        searchsorted,
    )) do search
        return Tuple(search(a, value; options...))
    end
    for value in (-10, 2, 2.5f0, NaN32), data in (x, Float32[])
        @test places(oneArray(data), value) == places(data, value)
        @test agrees(a -> insorted(value, a), data)
    end
    @test places(view(oneArray(x), 257:-2:1), 3; rev = true) == places(x[257:-2:1], 3; rev = true)
end

@testset "distinct values" begin
    for n in LENGTHS
        x = sample(Int32, n)
        @test agrees(unique, x) && agrees(unique!, x) && agrees(allunique, x)
        @test agrees(allequal, x) && agrees(allequal, one.(x)) && agrees(allunique, collect(1:n))
    end
    @test agrees(unique, Float32[NaN, 0, -0.0, -NaN, 1, 0]) &&
        agrees(unique, sample(ComplexF32, 30, 9))
    @test agrees(a -> unique(view(a, 2:2:30, :)), sample(Int8, 30, 9))
end

@testset "permutations" begin
    for n in LENGTHS
        p = Int32.(randperm(RNG, n))
        @test agrees(invperm, p) && agrees(isperm, p)
    end
    for p in ([1, 3, 3], [0, 1, 2], [1, 2, 4], [typemin(Int), typemax(Int)])
        @test agrees(isperm, p) && fails_alike(invperm, p)
    end
end
