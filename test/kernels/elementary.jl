# Base's elementary functions, within the bounds of docs/kernels.md and with Base's domain errors.

using oneAPIRs, Test
using Random: Xoshiro

include("../support/differential.jl")

const CIRCULAR = (sin, cos, tan, sincos, sinpi, cospi, tanpi, sincospi, asin, acos, atan)
const HYPERBOLIC = (sinh, cosh, tanh, asinh, acosh, atanh)
const EXPONENTIAL = (exp, exp2, exp10, expm1, log, log2, log10, log1p, cbrt, fourthroot)
const RECIPROCAL = (sec, csc, cot, sech, csch, coth, acot, acsch, sinc, cosc)
const ANGULAR = (sind, cosd, tand, asind, acosd, atand, deg2rad, rad2deg, cis, cispi, mod2pi)

# Base's Float64 powers lose the sign of a zero result, which the device keeps.
power(x, y) = x^y + zero(x)

function samples(::Type{T}, count::Int) where {T}
    rng = Xoshiro(1)
    return T[randn(rng) * exp2(rand(rng, -4:4)) for _ in 1:count]
end

@testset "$T" for T in float_types()
    float64 = T === Float64
    reals = singles([edges(T); samples(T, 200)])
    @test differences((CIRCULAR..., HYPERBOLIC..., EXPONENTIAL...), reals; ulps = 7, float64) == []
    @test differences((RECIPROCAL..., ANGULAR...), reals; ulps = 16, float64) == []

    two = pairs_of([edges(T); samples(T, 10)])
    @test differences((atan, hypot, power, log), two; ulps = 17, float64) == []

    exponents = [-2000; -12:12; 100; 1025; 2^24 + 1; typemax(Int)]
    bases = T[0, -0.0, 1, -1, 0.3, -1.5, 2, 10, nextfloat(one(T)), Inf, -Inf]
    @test differences((power,), pairs_of(bases, exponents); ulps = 17, float64) == []
end

@testset "whole powers are exact when they can be" begin
    as_float(x, n) = x^Float32(n)
    @test differences((^, as_float), pairs_of(Float32[2, -3, 10, 0.5], 0:10)) == []
end

@testset "angles and digits of Float32" begin
    remainders = map(
        mode -> Base.Fix2(rem2pi, mode),
        (RoundNearest, RoundUp, RoundDown, RoundToZero),
    )
    digits = (x -> round(x; digits = 2), x -> round(x; sigdigits = 3), x -> hypot(x, x, 2x))
    inputs = singles([samples(Float32, 50); 0.0f0; 1.0f6; -1.0f20])
    @test differences((remainders..., digits..., x -> evalpoly(x, (1, 2, 3))), inputs; ulps = 16) ==
        []
end

const POLAR = (abs, angle, sign, inv, sqrt, cis)
const COMPLEX = (POLAR..., HYPERBOLIC..., EXPONENTIAL[1:8]..., CIRCULAR[[1:3; 5:6; 9:11]]...)

@testset "Complex{$T}" for T in float_types()
    float64 = T === Float64
    parts = T[0, -0.0, 0.3, -0.75, 1, 2.5, -4]
    numbers = [complex(x, y) for (x, y) in pairs_of(parts)]
    @test differences(COMPLEX, singles(numbers); ulps = 32, float64) == []
    @test differences((+, -, *, ==), pairs_of(numbers); float64) == []
    cube(z, _) = z^3
    @test differences((/, ^, cube), pairs_of(filter(!iszero, numbers)); ulps = 64, float64) == []
end

@testset "ComplexF32 division neither overflows nor vanishes" begin
    parts = Float32[0, 1.0f-30, -3, 2.0f30, Inf, NaN]
    numbers = [complex(x, y) for (x, y) in pairs_of(parts)]
    # Adding zero leaves out the sign of a part that has underflowed.
    functions = ((z, w) -> z / w + zero(z), (z, _) -> inv(z) + zero(z), (z, _) -> abs(z))
    @test differences(functions, pairs_of(numbers); ulps = 8) == []
end
