# The kernels for long arrays, which work in tiles: the radix sort, scans, masks and `permutedims`.

using LinearAlgebra, oneAPIRs, Test
include("../support/arrays.jl")

# The device ignores `alg`, and Base's merge sort is far quicker to compile than its default.
const alg = MergeSort

# Just past the lengths from which tiles are used, and a whole number of the tiles of a sort or a scan.
const LONG = (70_001, 117_760)

"Floats with every kind of bit pattern: NaNs of both signs, zeros, infinities and subnormals."
function any_bits(::Type{T}, n::Int) where {T}
    x = reinterpret.(T, rand(RNG, Base.uinttype(T), n))
    x[rand(RNG, 1:n, n ÷ 4)] = rand(RNG, T[0, -0.0, Inf, -Inf, NaN, -NaN], n ÷ 4)
    return x
end

with_each_tuning() do
    @testset "a radix sort orders floats as Base does, stably" for n in (100, 5000, LONG...)
        x = any_bits(Float32, n)
        # Unlike `isequal`, this tells NaNs apart.
        @test agrees(a -> reinterpret(UInt32, sort(a; alg)) .+ 0, x)
        @test agrees(a -> sortperm(a; rev = true, alg), x)
    end

    @testset "keys that are close together need fewer passes" begin
        for bits in (0, 8, 16, 17, 33, 63), least in (typemin(Int), -5), n in (300, 5000, LONG[1])
            @test agrees(a -> sort!(a; alg), least .+ rand(RNG, 0:(2^bits - 1), n))
        end
    end

    @testset "several lines" begin
        @test agrees(
            a -> sort(a; dims = 2, alg),
            any_bits(Float32, 2 * 40_001 * 2) |> x -> reshape(x, 2, :, 2),
        )
        @test agrees(a -> sortperm(a; dims = 1, rev = true, alg), sample(Float32, 2100, 33))
    end

    @testset "a key is computed once, so even a random one gives a permutation" begin
        @test isperm(Array(sort(oneArray(1:LONG[1]); by = _ -> rand(Float32))))
    end

    @testset "permutedims" begin
        for (dims, order) in (
                ((257, 300), (2, 1)),
                ((65, 33, 47), (3, 1, 2)),
                ((65, 33, 47), (3, 2, 1)),
                ((65, 33, 47), (1, 3, 2)),
                ((65, 1, 1100), (2, 3, 1)),
                ((3, 150, 151), (2, 1, 3)),
                ((17, 5, 40, 21), (3, 2, 4, 1)),
            )
            @test agrees(a -> permutedims(a, order), rand(RNG, Float32, dims))
        end
        @test agrees(a -> copy(a'), sample(ComplexF32, 300, 257))
    end
end

@testset "radix sort of $T" for T in (Bool, Int8, Char, Float16)
    @test agrees(
        a -> sort(a; rev = true, alg),
        T <: AbstractFloat ? any_bits(T, 999) : rand(RNG, T, 999),
    )
end

@testset "keys of two types are compared as numbers" begin
    @test agrees(a -> sort(a; alg, by = x -> x > 0 ? x : Int32(-x)), sample(Float32, 999))
end

Base.ScopedValues.with(oneAPIRs.oneArrays.TUNING => oneAPIRs.oneArrays.gpu_tuning(device())) do
    @testset "records with wide keys" begin
        x = Record.(sample(Int8, LONG[1]), sample(Float32, LONG[1]), 0)
        @test agrees(a -> sort!(a; alg, by = record -> Int(record.tag) << 56), x)
    end

    @testset "scans" for n in LONG
        @test agrees(cumsum, sample(Float32, n))
        @test agrees(
            a -> accumulate!(max, a, a; init = Int32(0)),
            cumsum(sample(Int32, n)) .% Int32,
        )
        @test agrees(a -> cumsum(a; dims = 1), sample(Float32, n ÷ 16, 17))
    end

    @testset "a running sum survives tiles whose own sums overflow" begin
        x = zeros(Float32, LONG[1])
        x[[1, 4000, 4100, 9000]] = [-1, 1, 1, -1] * 2.0f0^127
        @test agrees(a -> accumulate(+, a), x)
    end

    @testset "a broadcast over views and a column, with $rows rows" for rows in (256, 500, 1025)
        a, column = sample(Float32, rows + 2, 3, 2800), sample(Float32, rows)
        @test agrees((a, column) -> (@views a[2:(end - 1), :, :] .+= column; a), a, column)
    end

    @testset "masks" for n in LONG, share in (0, 0.001, 0.5, 1)
        mask = collect(rand(RNG, n) .< share)
        @test agrees(findall, mask) && agrees(getindex, sample(Float32, n), mask)
    end
end
