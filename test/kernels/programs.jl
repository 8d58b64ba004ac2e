# Seeded random programs with branches and loops, run on the device and on the host.

using oneAPIRs, Test
using Random: Xoshiro

include("../support/differential.jl")

const VARIABLES = (:a => Int64, :b => Int32, :c => UInt8, :d => Int128, :x => Float32)

function expression(rng, T::Type, depth::Int)
    if depth == 0
        name, U = rand(rng, VARIABLES)
        rand(rng) < 0.25 && return T(rand(rng, 0:9))
        U <: Integer && return T <: Integer ? :($name % $T) : :($T($name % Int16))
        return T <: Integer ? :(isnan($name) ? zero($T) : reinterpret(Int32, $name) % $T) : name
    end
    left, right = expression(rng, T, depth - 1), expression(rng, T, rand(rng, 0:(depth - 1)))
    choice = rand(rng)
    choice < 0.1 && return :($(condition(rng)) ? $left : $right)
    choice < 0.2 && return :(($left, $right, one($T))[mod1(a, 3)])
    exact = (:+, :-, :*, :min, :max)
    operators = T <: Integer ?
        (exact..., :&, :|, :xor, :>>, :<<, rand(rng, (:div, :mod, :+))) :
        exact
    return Expr(:call, rand(rng, operators), left, right)
end

function condition(rng)
    T = rand(rng, VARIABLES)[2]
    test = Expr(:call, rand(rng, (:<, :<=, :!=)), expression(rng, T, 1), expression(rng, T, 0))
    return rand(rng) < 0.2 ? Expr(rand(rng, (:&&, :||)), test, :(isodd(b))) : test
end

function statement(rng, depth::Int, in_loop::Bool)
    choice = depth == 0 ? rand(rng, 4:8) : rand(rng, 1:8)
    body(looping) = block(rng, depth - 1, looping)
    choice == 1 &&
        return :(
            if $(condition(rng))
                $(body(in_loop))
            else
                $(body(in_loop))
            end
        )
    choice == 2 &&
        return :(
            for i in 1:Int(c % 4)
                a += i
                $(body(true))
            end
        )
    if choice == 3
        fuel = Symbol(:fuel, depth)
        return :(
            $fuel = 5;
            while ($fuel -= 1) > 0 && $(condition(rng))
                $(body(true))
            end
        )
    elseif choice == 4
        exits = in_loop ? (:(break), :(continue)) : (:(return (a, b, c, -d, x)),)
        return :($(condition(rng)) && isodd(c) && $(rand(rng, exits)))
    end
    name, T = rand(rng, VARIABLES)
    return :($name = $(expression(rng, T, 2)))
end

block(rng, depth::Int, in_loop::Bool) = Expr(
    :block,
    (statement(rng, depth, in_loop) for _ in 1:3)...
)

program(rng) = @eval (a, b, c, d, x) -> (
    $(block(rng, 2, false));
    $(block(rng, 2, false));
    (a, b, c, d, x)
)

const PROGRAMS = [[program(Xoshiro(100batch + seed)) for seed in 1:8] for batch in 1:4]

@testset "batch $batch" for (batch, programs) in enumerate(PROGRAMS)
    rng = Xoshiro(batch)
    inputs = [map(((_, T),) -> rand(rng, edges(T)), VARIABLES) for _ in 1:200]
    @test differences(programs, inputs) == []
end
