# Floating-point arithmetic, comparisons, rounding and conversions give exactly Base's results.

using oneAPIRs, Test

include("../support/differential.jl")

const DIRECTED = (RoundUp, RoundDown, RoundToZero, RoundFromZero)
const MODES = (DIRECTED..., RoundNearest, RoundNearestTiesAway, RoundNearestTiesUp)
const INTEGERS = (Bool, Int8, UInt8, Int16, Int32, UInt32, Int64, UInt64, Int128, UInt128)

@testset "$T" for T in float_types()
    float64 = T === Float64

    @testset "two operands" begin
        fused(x, y) = fma(x, y, -x)
        unfused(x, y) = x * y - x
        arithmetic = (+, -, *, rem, mod, fused, unfused, copysign, flipsign)
        orders = (==, !=, <, <=, isless, isequal, ===, min, max, minmax)
        @test differences((arithmetic..., orders...), pairs_of(edges(T)); float64) == []
        inexact = (/, (x, _) -> inv(x), (x, _) -> sqrt(x))
        @test differences(inexact, pairs_of(edges(T)); float64, ulps = 3) == []
    end

    @testset "one operand" begin
        roundings = map(mode -> Base.Fix2(round, mode), MODES)
        tests = (isnan, isinf, isfinite, isinteger, issubnormal, signbit, iszero)
        parts = (-, abs, sign, nextfloat, prevfloat, eps, exponent, significand, frexp, modf)
        functions = (roundings..., tests..., parts..., x -> ldexp(x, -20), x -> clamp(x, -1, 2))
        @test differences(functions, singles(edges(T)); float64) == []
    end

    @testset "to integers" begin
        exact = map(U -> Base.Fix1(convert, U), INTEGERS)
        rounded = (
            Base.Fix1(f, U)
            for f in (trunc, round, floor)
            for U in (Int8, UInt32, Int64, Int128)
        )
        @test differences((exact..., rounded...), singles(edges(T)); float64) == []
    end

    @testset "against integers" begin
        orders(x, n) = (x == n, x < n, x <= n, n < x, n <= x)
        functions = map(
            U -> (x, n) -> orders(x, n % U),
            (Int16, Int32, UInt32, Int64, UInt64, Int128),
        )
        @test differences(functions, pairs_of(edges(T), [edges(Int64); 2^24 + 1; 2^31]); float64) ==
            []
    end
end

@testset "between floats" begin
    every_half = singles(reinterpret(Float16, 0x0000:0xffff))
    halfway(x) = Float16((Float32(x) + Float32(nextfloat(x))) / 2)
    @test differences((x -> Float32(x), halfway), every_half) == []
    if has_float64()
        # Rounding this through Float32 would give 1.
        just_past_halfway = 1 + 2.0^-11 + 2.0^-40
        functions = (x -> Float16(x), x -> Float32(x), x -> Float64(Float16(x)))
        inputs = singles([edges(Float64); just_past_halfway])
        @test differences(functions, inputs; float64 = true) == []
    end
end

@testset "comparing with a Float64 literal is exact, and needs no Float64" begin
    orders(x, y) = (x == y, x != y, x < y, x <= y, x > y, x >= y)
    against(::Val{y}) where {y} = x -> orders(x, y)
    functions = map(y -> against(Val(y)), (0.1, 0.7, 0.5, -1.0e-60, 1.0e60, -Inf, NaN))
    near = [f(x) for x in (0.1f0, 0.7f0) for f in (prevfloat, identity, nextfloat)]
    @test differences(functions, singles([edges(Float32); near])) == []
end

@testset "division of Float32 to a whole number" begin
    values = Float32[0, 0.1, 0.3, 0.5, 1, 1.5, 2, 3, 7, 10, 1000.25, 16777215, Inf]
    inputs = filter(pairs_of([values; -values; NaN32])) do (x, y)
        !(2^24 <= abs(x / y) < Inf)
    end
    @test differences(map(mode -> (x, y) -> div(x, y, mode), MODES), inputs) == []
end

@testset "@fastmath, @simd and muladd" begin
    fast(x, y) = @fastmath sqrt(x * x + y^2) + x^-3 + sin(x) * exp(y) + max(x, y) + x^y
    function simd(x, y)
        total = zero(x)
        @simd for i in 1:20
            total = muladd(x * i, y, total)
        end
        return total
    end
    @test differences((fast, simd), pairs_of(Float32[0.25, 1, 1.5, 2.75]); ulps = 16) == []
end

@testset "kernels keep subnormal numbers, whatever the launching thread does with its own" begin
    small, large = (oneArray(fill(floatmin(Float32), n)) for n in (4, 1 << 20))
    halve!(a) = oneAPIRs.@sync a .*= 0.5f0
    halve!(small)
    # This task stays on its thread.
    fetch(
        @async try
            set_zero_subnormals(true)
            foreach(halve!, (small, large))
        finally
            set_zero_subnormals(false)
        end
    )
    @test all(==(floatmin(Float32) / 4), Array(small))
    @test all(==(floatmin(Float32) / 2), Array(large))
end
