# Array operations agree with Base. The numbers are small integers, so that every sum is exact.

using oneAPIRs, Random, Test

const SHORT = "short" in ARGS
const TYPES = SHORT ? [Float32] : [Float32, Int32, Int64, ComplexF32]
const SIZES = SHORT ? [(70, 300)] : [(1, 1), (70, 300), (3, 100_000), (1025, 513)]

# Intel's long-term compiler has got reductions wrong whose work-items read far apart.
const OPERATIONS = [
    "sum" => sum,
    "sum along rows" => a -> sum(a; dims = 2),
    "sum of a transpose" => a -> sum(transpose(a); dims = 2),
]
const MORE_OPERATIONS = [
    "comparison with a transpose" => a -> permutedims(a) == transpose(a),
    "sum along columns" => a -> sum(a; dims = 1),
    "sum of a strided view" => a -> sum(view(a, 1:2:size(a, 1), :)),
    "product" => a -> a * transpose(a),
    "broadcast" => a -> 2 .* a .- a[:, 1],
    "running sum" => a -> cumsum(a; dims = 2),
    "sort" => a -> sort(vec(a); by = real),
    "mask" => a -> a[real.(a) .> 0],
]

to_host(a::AbstractArray) = Array(a)
to_host(x) = x

@testset "$T" for T in TYPES
    @testset "$name" for (name, f) in (SHORT ? OPERATIONS : [OPERATIONS; MORE_OPERATIONS])
        agrees(a) = to_host(f(oneArray(a))) == f(a)
        @test filter(dims -> !agrees(T.(rand(Xoshiro(1), -3:3, dims))), SIZES) == []
    end
end
