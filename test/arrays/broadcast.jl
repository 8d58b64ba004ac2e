# Broadcasts and `map`.

using oneAPIRs, LinearAlgebra, Test
include("../support/arrays.jl")

@testset "$T at awkward lengths" for T in (Bool, UInt8, Int64, Float16, Float32, ComplexF64)
    @test all(n -> agrees((a, b) -> a .* b .+ a, sample(T, n), sample(T, n)), LENGTHS)
end

with_each_tuning() do
    deep(a, s) = Int32.(
        abs.(((a .+ s) .* 2 .- (3 .- a .* (a .- 1))) .% 5 .+ eachindex(a)) .+ Ref(2),
    )
    @test agrees(deep, sample(Int32, oneAPIRs.oneArrays.LONG), fill(Int32(4)))
    for n in oneAPIRs.oneArrays.LONG .+ (0:3)
        @test agrees((a, b) -> a .-= b, sample(Int8, n), sample(Int8, n))
    end

    # Columns that are too short for a strip, and that end in each part of one.
    @testset "long arrays with $rows rows" for rows in (3, 96, 97, 256, 257, 351, 352, 500)
        inside(a) = view(a, 2:(rows + 1), :)
        a = reshape(sample(Int8, (rows + 2) * cld(oneAPIRs.oneArrays.LONG, rows)), rows + 2, :)
        @test agrees((a, column) -> (inside(a) .-= column; a), a, sample(Int8, rows))
        @test agrees(a -> a[2:(rows + 1), :], a)
        calls = oneAPIRs.zeros(Int32, 1)
        counted(x) = (oneAPIRs.atomic_add!(pointer(calls), Int32(1)); x)
        counted.(inside(oneArray(a)))
        @test Array(calls) == [length(inside(a))]
    end
    cube = reshape(sample(Int8, 7 * 5 * 90_001), 7, 5, :)
    @test agrees((a, b) -> (view(a, 2:6, :, :) .-= b; a), cube, reshape(sample(Int8, 5), 1, 5))
end

@testset "many columns of $rows rows" for rows in (1, 2, 7, 8)
    a, row, column = sample(Int32, rows, 8198), sample(Int32, 1, 8198), sample(Int32, rows)
    shifts = ntuple(identity, rows < 3 ? rows : 1)
    @test agrees((a, row, column) -> a .= a .* row .- column .+ shifts, a, row, column)
    @test agrees((a, b) -> (view(a, :, 2:2:8198) .= view(b, :, 4099:-1:1); a), a, -a)
    @test_throws KernelException Array(UInt8.(oneArray(a) .- oneArray(row) .- 1))
end

@testset "shapes stretch" begin
    for (left, right) in (
            ((5,), (1,)),
            ((5, 1), (1, 7)),
            ((5, 7), (5,)),
            ((0, 3), (1, 3)),
            ((3, 1, 2, 5), (1, 4, 2)),
            ((2, 70_001), (2, 1)),
            ((4,), ()),
        )
        @test agrees(
            (a, b) -> a .- b,
            reshape(sample(Int32, prod(left)), left),
            reshape(sample(Int32, prod(right)), right),
        )
    end
    @test agrees((a, b) -> a .= b, zeros(Int32, 3, 4), sample(Int32, 3))
    @test fails_alike((a, b) -> a .+ b, [1, 2], [1, 2, 3])
    @test fails_alike((a, b) -> a .= b, [1, 2], [1 2; 3 4])
end

@testset "operands of every kind" begin
    x, v = sample(Float32, 3, 3), sample(Float32, 3)
    @test agrees((a, b) -> a' .+ view(a, 3:-1:1, :) .* b', x, v)
    @test agrees(a -> a .+ (1:3) .* (1.0f0, 2.0f0, 3.0f0) .+ (2,), x)
    @test agrees(a -> a .+ (1.0f0, 2.0f0, 3.0f0), v)
    @test agrees(a -> a .= 2:4, v)
    @test agrees(a -> a .= max.(1:3, 2), v)
    @test agrees(a -> a.^2 .+ Int32.(a) .+ round.(Int, a) .+ convert.(Int8, a), v)
    @test agrees(a -> getfield.(Ref((1, 2)), 1 .+ (a .> 0)), v)
    @test agrees((table, i) -> getindex.(Ref(table), i), v, [3, 1, 1, 2])
    @test agrees((table, i) -> (k -> table[k]).(i), v, [3, 1, 1, 2])
    @test agrees(a -> (a .> 0) .&& (a .< 5), x)
    @test agrees(a -> Record.(1, a, 3), v)
    @test agrees((a, d) -> a .+ Diagonal(d), x, v)
    @test agrees(a -> clamp!(a, -1, 2), x)
    @test agrees(a -> 2a - a / 4 + -a, x)
    @test nearly_agrees(a -> @.(sin(a) + exp(a / 9)), x)
    converted(::Type{T}, a) where {T} = (S = T; map(x -> S(x), a))
    @test agrees(a -> converted(Int16, a), v)
end

@testset "operands that overlap the destination are read first" begin
    long, square = sample(Int32, 70_001), sample(Int32, 129, 129)
    @test agrees(a -> (@views a[2:end] .= a[1:(end - 1)] .+ Int32(1); a), long)
    @test agrees(a -> a .= view(a, length(a):-1:1), long)
    @test agrees(a -> a .+= a', square)
    @test agrees(a -> a .-= view(a, 1:1, :), square)
    @test agrees(a -> (@views a[2:end, :] .= a[1:(end - 1), :]; a), square)
    @test agrees(a -> (@views a[:, 2] .= a[3, :]; a), square)
end

loose = 2

@testset "what cannot run says why" begin
    a = oneArray([1.0f0, 2.0f0])
    @test_throws "host array" a .+ [1, 2]
    @test_throws "host array" a .= [1, 2]
    @test_throws "host array" zeros(2) .= a .+ 1
    @test_throws "host array" a .+ 2 .* view([1, 2]', 1, :)
    @test_throws "host array" map(+, a, [1, 2])
    @test_throws "type-stable" (x -> x > 1 ? x : nothing).(a)
    @test_throws "loose" (x -> x * loose).(a)
    @test_throws "matches no method" (x -> x + nothing).(a)
end

@testset "a function is never run on the host to learn its type" begin
    a, calls = oneArray([1, 2]), oneVector{Int, oneL0.SharedBuffer}([0])
    fails(x) = (calls[1] += 1; throw(DomainError(x)))
    @test_throws "never to return" map(fails, a)
    @test_throws "never to return" sum(fails, a)
    @test calls[1] == 0
end

@testset "`similar` of a broadcast takes sizes as well as axes" begin
    lazy = Broadcast.broadcasted(+, oneArray([1, 2]), 1)
    for shape in ((3, 4), (Base.OneTo(3), 4), (0x03, 1:4))
        @test similar(lazy, Int32, shape) isa oneMatrix{Int32}
        @test size(similar(lazy, Int32, shape)) == (3, 4)
    end
    @test_throws "offset axes" similar(lazy, Int32, (2:4,))
end

@testset "wrappers that Base does not look into are read first too" begin
    x = sample(Int32, 129, 129)
    a = oneArray(x)
    @test Array(a .= PermutedDimsArray(a, (2, 1))) == x'
    @test Array(a .= Diagonal(view(a, :, 1))) == Diagonal(x[1, :])
end

@testset "map" begin
    x, v = sample(Int32, 4, 3), sample(Int32, 12)
    @test agrees(a -> map(abs2, a), x) && agrees(a -> map(Float32, a), x)
    @test agrees(a -> map(abs2, a'), x) && agrees(a -> map(abs2, a'), v)
    @test agrees((a, b) -> map(+, a, b), v, v[1:5])
    @test agrees((a, b) -> map(+, a, b), x, v)
    @test agrees(a -> map(*, 1:12, a, a), v)
    @test agrees((a, b) -> map!(-, a, b), x, v)
    @test agrees(a -> map!(abs2, a), x)
    @test agrees((a, b) -> map!(+, a, a, b), v, v[1:5])
    @test agrees((a, b) -> map!(+, a, a, b, view(b, 12:-1:1)), v, v)
    @test fails_alike((a, b) -> map(+, a, b), x, permutedims(x))
end

@testset "replace" begin
    x = sample(Float32, 33, 9)
    @test agrees(a -> replace(a, 0 => NaN32, 1 => 0), x)
    @test agrees(a -> replace(a, 0 => 0.5f0), sample(Int32, 257))
    @test agrees(a -> (replace!(abs, view(a, 1:2:33, :)); a), x)
    for count in (0, 1, 7, 296)
        @test agrees(a -> replace(a, 0 => 5, 1 => 1; count), x)
        @test agrees(a -> replace!(abs, a; count), x)
    end
    @test fails_alike(a -> replace(abs, a; count = -1), x)
end
