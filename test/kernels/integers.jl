# Integer arithmetic gives exactly Base's results and Base's exceptions.

using oneAPIRs, Test
using Base.Checked: checked_abs, checked_add, checked_mul, checked_neg, checked_sub

include("../support/differential.jl")

const INTEGERS = (Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Int128, UInt128)

on_first(f) = (x, _) -> f(x)

const ARITHMETIC = (+, -, *, &, |, xor, ==, <, <=, min, max, div, rem, mod, fld, cld, <<, >>, >>>)
const CHECKED = (checked_add, checked_sub, checked_mul, flipsign)
const SIGNS = (-, ~, abs, sign, checked_neg, checked_abs, x -> -x % Int, x -> abs(x) % Int)
const BITS = (count_ones, leading_zeros, trailing_zeros, bswap, bitreverse, ispow2)

@testset "arithmetic of $T" for T in INTEGERS
    rotate(x, y) = bitrotate(x, y % Int8)
    power(x, y) = x^(y % Int8)
    widening = sizeof(T) < 16 ? (widemul,) : ()
    unary = map(on_first, (SIGNS..., BITS...))
    functions = (ARITHMETIC..., CHECKED..., unary..., widening..., rotate, power)
    @test differences(functions, pairs_of(edges(T))) == []
end

@testset "arithmetic of Bool" begin
    functions = (ARITHMETIC..., on_first(!), on_first(Int8), (x, y) -> ifelse(x, y, !y))
    @test differences(functions, pairs_of(edges(Bool))) == []
end

@testset "$T with $U" for (T, U) in ((Int64, UInt64), (UInt8, Int32), (Int128, Int16))
    @test differences(ARITHMETIC, pairs_of(edges(T), edges(U))) == []
end

@testset "shifts of $T by every count" for T in (Int16, Int128, UInt128)
    @test differences((<<, >>, >>>), pairs_of(edges(T), -130:130)) == []
end

@testset "number theory of $T" for T in (Int32, UInt64)
    unary = map(on_first, (ndigits, isqrt, factorial, hash))
    modular(x, y) = powermod(x, 5, y)
    @test differences((gcd, lcm, mod1, fld1, divrem, modular, unary...), pairs_of(edges(T))) == []
end

@testset "conversions from $T" for T in (Bool, Int8, UInt16, Int32, Int64, UInt64, Int128, UInt128)
    checked = map(U -> Base.Fix1(convert, U), (Bool, INTEGERS..., float_types()...))
    wrapping = map(U -> Base.Fix2(rem, U), (Bool, INTEGERS...))
    @test differences((checked..., wrapping...), singles(edges(T)); float64 = has_float64()) == []
end

@testset "conversions to short floats need no Float64" begin
    to_short(values...) = (map(Float16, values), map(Float32, values))
    inputs = [(x % Int32, x % UInt64, x, x % UInt128) for x in edges(Int128)]
    @test differences((to_short,), inputs) == []
end
