# SpecialFunctions.jl inside kernels.

using oneAPIRs, Test

include("../support/optional.jl")

if has_packages("SpecialFunctions")
    using SpecialFunctions: erf, erfc, gamma

    all_three(x) = (erf(x), erfc(x), gamma(x))

    @testset "$T" for T in (device().has_float64 ? (Float32, Float64, Int32) : (Float32,))
        xs = T <: Integer ? T[1, 2, 5] : T[-2.5, -0.125, 0.001, 1, 2.5, 5]
        @test all(stack(Array(all_three.(oneArray(xs)))) .≈ stack(all_three.(xs)))
    end

    @test_throws KernelException Array(gamma.(oneArray([-2.0f0])))
end
