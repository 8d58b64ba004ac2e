# For test/dry-gpu: each generic array kernel finds groups that the built kernel takes. Intel's
# compiler spills many registers for wide elements, and that makes the limit small. Nothing executes.

using oneAPIRs, Test

const WIDE = device().has_float64 ? [Float64, ComplexF64] : []

@testset "$T" for T in [Float32, Int64, ComplexF32, WIDE...]
    a = oneArray{T}(undef, 70, 70)
    for operation in [a -> a * a, a -> a' * a, a -> a .+ a', a -> cumsum(a; dims = 2)]
        @test size(oneAPIRs.@sync operation(a)) == (70, 70)
    end
    @test size(oneAPIRs.@sync sum(a; dims = 1)) == (1, 70)
    @test size(oneAPIRs.@sync sort(vec(a); by = real)) == (4900,)
end
