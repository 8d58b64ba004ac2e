# Views, indexing and rearranging.

using LinearAlgebra, oneAPIRs, Test
include("../support/arrays.jl")

const VECTOR, MATRIX, CUBE = sample(Int32, 257), sample(Int32, 7, 5), sample(Int32, 3, 5, 4)

@testset "dense views and reshapes are oneArrays over the same memory" begin
    for window in (
            a -> view(a, :, 2:3, 2),
            a -> view(a, 2, 2, 2),
            a -> view(a, 5:9),
            vec,
            a -> reshape(a, 5, :),
            a -> view(a, :, :, 3:2),
        )
        @test window(oneArray(CUBE)) isa oneArray
        @test agrees(window, CUBE)
        @test agrees(a -> (fill!(window(a), 99); a), CUBE)
    end
    @test fails_alike(a -> reshape(a, 2, 2), MATRIX)
    @test fails_alike(a -> view(a, 0:1, 1), MATRIX)
    @test agrees(a -> dropdims(reshape(a, 7, 1, 5); dims = 2), MATRIX)
end

@testset "wrappers nest" begin
    for wrap in (
            a -> view(a, 2:6, 1:2:5),
            a -> view(view(a, 2:6, :), 2, 5:-1:1),
            a -> view(a', 2:4, 2:3),
            a -> view(a, 2:6, :)',
            a -> vec(view(a, 2:6, :)),
            a -> view(view(a, 2:6, :), 3:11),
            a -> view(a, [5, 1], 2:3),
            a -> view(view(a, [5, 1, 2], :), [3, 1], 2),
            a -> PermutedDimsArray(a, (2, 1)),
        )
        @test agrees(wrap, MATRIX)
        @test agrees(a -> (wrap(a) .= 99; a), MATRIX)
    end
    @test agrees(a -> copy(a'), sample(ComplexF32, 3, 17))
    @test agrees(a -> copy(transpose(a)), MATRIX)
    @test agrees(a -> copy(a'), VECTOR)
end

@testset "reinterpret" begin
    @test Array(reinterpret(Int64, view(oneArray(Int32.(1:5)), 2:3))) == [12884901890]
    @test reinterpret(Int64, view(oneArray(Int32.(1:5)), 3:4)) isa oneArray
    @test agrees(a -> (reinterpret(Int64, view(a, 2:5)) .+= 1; a), Int32.(1:5))
    @test agrees(a -> reinterpret(UInt8, a), MATRIX)
    @test agrees(a -> reinterpret(reshape, Float32, a), sample(ComplexF32, 5))
    @test agrees(a -> reinterpret(UInt32, view(a, 2, :)), MATRIX)
    @test fails_alike(a -> reinterpret(Int64, a), MATRIX)
end

function number_bytes!(words)
    reinterpret(UInt8, words)[get_global_id()] = get_global_id()
    return
end

@testset "work-items that write parts of one element keep each other's parts" begin
    @test agrees(z -> (reinterpret(Float32, view(z, 1:59, :)) .*= 2; z), sample(ComplexF32, 60, 60))
    @test agrees(a -> (reinterpret(reshape, UInt8, view(a, 1:2:257)) .+= 0x01; a), VECTOR)
    triples(a) = reinterpret(NTuple{3, Int16}, transpose(a))
    @test agrees(a -> (triples(a) .= reverse.(triples(a)); a), sample(Int32, 40, 30))
    words = oneAPIRs.zeros(Int32, 16)
    @oneapi items = 64 number_bytes!(words)
    @test reinterpret(UInt8, Array(words)) == 1:64
end

with_each_tuning() do
    @testset "the last value for a repeated index stays" begin
        for n in (5, 4099, oneAPIRs.oneArrays.SCATTER_PART + 17)
            indices, values = rand(RNG, 1:257, n), Int32.(1:n)
            @test agrees(setindex!, VECTOR, values, indices)
            @test agrees((a, v) -> setindex!(a, v, indices), VECTOR, values)
        end
        indices = rand(RNG, 1:257, 1025)
        values = sample(Int32, 1025)
        # A view that is its own operand sees each earlier write, and a copy does not.
        @test agrees((a, v) -> (@views a[indices] .+= v; a), VECTOR, values)
        @test agrees((a, i, v) -> (@views a[i] .+= v; a), VECTOR, indices, values)
        @test agrees((a, i, v) -> (a[i] .+= v; a), VECTOR, indices, values)
    end
end

@testset "offset axes are honoured or refused" begin
    rows = Base.IdentityUnitRange(3:5)
    @test agrees(a -> (a[rows, :] .= 0; a), MATRIX)
    @test agrees(a -> (view(a, rows) .+= rows; a), VECTOR)
    @test agrees(a -> (a[rows, :] = a[1:3, :]; a), MATRIX)
    @test agrees(a -> (copyto!(view(a, rows), 4, view(a, 7:9), 1, 2); a), VECTOR)
    part = view(oneArray(VECTOR), rows)
    @test axes(part) == (rows,) && oneAPIRs.@allowscalar(part[3]) == VECTOR[3]
    @test collect(part) == VECTOR[3:5] && repr(part) == repr(VECTOR[3:5])
    @test findmax(part) == findmax(view(VECTOR, rows))
    @test Array(findall(>(0), part)) == [i for i in 3:5 if VECTOR[i] > 0]
    @test dot(part, oneArray(VECTOR[1:3])) ≈ dot(VECTOR[3:5], VECTOR[1:3])
    for refused in (copy, oneArray, reverse, sort!, a -> cumsum!(a, a), a -> a .+ 1)
        @test_throws "offset axes" refused(part)
    end
    @test_throws "offset axes" sum(view(oneArray(MATRIX), rows, :); dims = 2)
    @test_throws "offset axes" oneArray(view(VECTOR, rows))
end

@testset "reading and assigning many elements" begin
    mask = MATRIX .> 0
    for indices in (
            (:,),
            (3:9,),
            (9:8,),
            (30:-7:1,),
            ([4, 1, 30],),
            ([1 2; 8 9],),
            (Int[],),
            (2, :),
            (:, 2),
            (2:3, 2:4),
            (2:3, 2, 1),
            ([7, 2], 2:3),
            (Array(mask),),
            (Array(vec(mask)),),
            (Array(mask[:, 1]), :),
            ([CartesianIndex(2, 3), CartesianIndex(7, 1)],),
            (CartesianIndices((2:3, 1:2)),),
        )
        values = sample(Int32, length(MATRIX[indices...]))
        @test agrees(getindex, MATRIX, indices...)
        @test agrees(setindex!, MATRIX, values, indices...)
        # The indices and the values may also be on the host.
        @test agrees(a -> a[indices...], MATRIX)
        @test agrees(a -> setindex!(a, values, indices...), MATRIX)
    end
    @test agrees(a -> a[mask], MATRIX)
    @test agrees(a -> (a[a .< 0] .= 0; a), MATRIX)
    @test agrees(a -> (a[2:end] = view(a, 1:256); a), VECTOR)
    @test agrees(a -> (a[a] = 1:3; a), [2, 3, 1])
    @test agrees(a -> a'[2:9], MATRIX)
    for indices in ((0:2,), ([1, 36],), ([true, false],), (8, :), ([CartesianIndex(1, 6)],))
        @test fails_alike(getindex, MATRIX, indices...)
    end
    @test fails_alike((a, b) -> a[1:2] = b, VECTOR, VECTOR)
    @test fails_alike(a -> a[1:2] = 1, VECTOR)
end

@testset "permutedims" begin
    for order in ((1, 2, 3), (2, 1, 3), (3, 1, 2), [3, 2, 1])
        @test agrees(a -> permutedims(a, order), CUBE)
    end
    @test agrees(permutedims, MATRIX) && agrees(permutedims, VECTOR)
    @test agrees(permutedims, sample(Int32, 70_001, 2))
    @test fails_alike(a -> permutedims(a, (1, 1, 2)), CUBE)
end

@testset "concatenation" begin
    column = sample(Int32, 7)
    @test agrees(vcat, VECTOR, Int32[], column)
    @test agrees(vcat, column, Float32[0.5])
    @test agrees(vcat, MATRIX, MATRIX)
    @test agrees(hcat, MATRIX, column)
    @test agrees(a -> [Int32(0); a; Int32(1)], column)
    @test agrees(a -> [a a; a a], MATRIX)
    @test agrees(a -> ([a a[:, 1]; a[1:1, :] 0.5f0], [7 a[1:1, :]; a[:, 1] a]), MATRIX)
    @test agrees(a -> [a;;; a], MATRIX)
    @test agrees(a -> cat(a, a; dims = (1, 2)), MATRIX)
    @test agrees(a -> stack([a, a]), MATRIX)
    @test agrees(a -> reduce(hcat, [a, a]), column)
    @test fails_alike(hcat, VECTOR, column)
    @test fails_alike((a, b) -> [a a; b], MATRIX, column)
end

@testset "repeat, reverse and circshift" begin
    @test agrees(a -> repeat(a, 3), VECTOR) && agrees(a -> repeat(a, 0), VECTOR)
    @test agrees(a -> repeat(a, 2, 3), MATRIX)
    @test agrees(a -> repeat(a; inner = (2, 3), outer = (1, 2, 2)), MATRIX)
    @test fails_alike(a -> repeat(a, -1), VECTOR)
    @test all(n -> agrees(reverse, sample(Int32, n)) && agrees(reverse!, sample(Int32, n)), LENGTHS)
    @test all(dims -> agrees(a -> reverse(a; dims), CUBE), (:, 1, 3, (1, 2)))
    @test agrees(a -> reverse(a, 3, 200), VECTOR)
    @test agrees(rotl90, MATRIX) && agrees(rotr90, MATRIX) && agrees(rot180, MATRIX)
    @test fails_alike(a -> reverse(a; dims = 3), MATRIX)
    @test fails_alike(a -> reverse(a, 3, 300), VECTOR)
    @test all(shift -> agrees(circshift, VECTOR, shift), (0, 1, -3, 600))
    @test all(shift -> agrees(circshift, CUBE, shift), (1, (0, -1), (1, 2, 3)))
    @test agrees(circshift!, VECTOR, 5) && agrees(circshift, Int32[], 1)
    @test agrees(a -> diff(a; dims = 2), MATRIX)
end
