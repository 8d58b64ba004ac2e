# Random programs, run on the device and by Base. A refusal is acceptable, and a wrong value is not.
#
# A program is an element type, some layers of wrappers, a second operand that may overlap the first,
# and an operation. Its number is its seed. Compiling is what takes time, so each program is tried on
# many sizes and values. `ARRAY_PROGRAMS=1:500` runs more of them, and `ARRAY_PROGRAMS=7:7` one.

using oneAPIRs, LinearAlgebra, Random, Statistics, Test
using Base.ScopedValues: with

include("differential/layers.jl")
include("differential/operations.jl")

const PROGRAMS = range(parse.(Int, split(get(ENV, "ARRAY_PROGRAMS", "1:12"), ':'))...)
const IS_WIDE = haskey(ENV, "ARRAY_PROGRAMS")
const TRIALS = 20

struct Program
    type::Type
    rank::Int
    layers::Vector{Pair{String, Any}}
    # The second operand: the first `:itself`, a wrapper of the same kind around the same array
    # (`:overlapping`) or another (`:apart`), or a `:dense` part of the same array.
    partner::Symbol
    is_swapped::Bool
    operation::Operation
end

function Program(rng::AbstractRNG)
    return Program(
        rand(rng, (Float32, Float32, Float32, Float16, ComplexF32, Int32, Int8, Bool)),
        rand(rng, (1, 1, 2, 2, 2, 3)),
        [random_layer(rng) for _ in 1:rand(rng, (0, 1, 1, 1, 2, 2, 2, 3))],
        rand(rng, (:itself, :overlapping, :overlapping, :apart, :dense)),
        rand(rng) < 0.25,
        rand(rng, OPERATIONS),
    )
end

function Base.show(io::IO, program::Program)
    (; type, rank, layers, partner, is_swapped, operation) = program
    print(io, operation.name, " on $type^$rank |> ", join(first.(layers), " |> "), ", b $partner")
    return is_swapped && print(io, ", swapped")
end

"Small powers of two, so that sums and products are exact, and sometimes special values."
function random_values(rng, T::Type, dims::Vector{Int}, multiplies::Bool)
    pool = if T <: Integer
        T === Bool ? T[false, true] : T[0, 1, -1, 2, 7, typemax(T), typemin(T)]
    elseif T <: Complex
        T[1, -1, im, -im, (multiplies ? () : (0, 2 + im, complex(-0.0, 1)))...]
    else
        usual = multiplies ? T[1, -1, 2, 0.5] : T[0, -0.0, 1, -1, 2, -2]
        extreme = multiplies ? T(2).^(exponent(floatmax(T)) .* [0, 0, 0, 1, -1] .÷ 2) : T[]
        [usual; rand(rng, Bool) ? extreme : T[]]
    end
    values = rand(rng, pool, dims...)
    if T <: AbstractFloat && !isempty(values) && rand(rng, Bool)
        foreach(_ -> values[rand(rng, eachindex(values))] = rand(rng, (NaN, Inf, -Inf, 0)), 1:2)
    end
    return values
end

function random_size(rng, rank::Int)::Vector{Int}
    dims = rand(rng, (1, 2, 2, 3, 4, 4, 6, 7), rank)
    rand(rng) < 0.3 && (dims[rand(rng, 1:rank)] = rand(rng, (18, 40, 300)))
    return dims
end

"""
The function `(x, y, move) -> (a, b)` that gives the operands. `a` is in `x`. `b` is in `y`, or
is `a` itself. To make them overlap, pass one array as both.
"""
function random_operands(program::Program, x::Array, rng)
    layers, seed = last.(program.layers), rand(rng, UInt)
    wrap, wrap_partner = (wrapping(layers, x, Xoshiro(seed), rng) for _ in 1:2)
    shift = rand(rng, 0:2)
    return function (@nospecialize(x), @nospecialize(y), move)
        program.partner === :itself && return (a = wrap(x, move); (a, a))
        if program.partner === :dense
            a = wrap(x, move)
            part = view(reinterpret(eltype(a), vec(y)), (1:length(a)) .+ shift)
            program.is_swapped || return a, reshape(part, size(a))
            part = view(reinterpret(eltype(a), vec(x)), (1:length(a)) .+ shift)
            return reshape(part, size(a)), wrap(y, move)
        end
        return wrap(x, move), wrap_partner(y, move)
    end
end

function is_same(@nospecialize(actual), @nospecialize(expected), is_exact::Bool)::Bool
    if expected isa AbstractArray
        actual isa AbstractArray && eltype(actual) === eltype(expected) || return false
        axes(actual) == axes(expected) || return false
        return all(is_same.(elements(actual), elements(expected), is_exact))
    end
    expected isa Tuple && return all(is_same.(actual, expected, is_exact))
    typeof(actual) === typeof(expected) || return false
    isequal(actual, expected) && return true
    !is_exact && expected isa Union{AbstractFloat, Complex} || return false
    # Below the normal range Base's products have lost bits, and a zero's sign depends on grouping.
    tiny = floatmin(real(typeof(expected)))
    return isnan(actual) && isnan(expected) ||
        isapprox(actual, expected; atol = tiny, rtol = sqrt(eps(typeof(tiny))))
end

"The elements of `a`, read one by one from a host copy, which relies on no kernel."
function elements(@nospecialize(a))::Vector{Any}
    a isa oneArray && return vec(collect(Any, Array(a)))
    return oneAPIRs.@allowscalar foldl((found, I) -> push!(found, a[I]), keys(a); init = Any[])
end

function is_refusal(failure)::Bool
    failure isa KernelException && return failure.kind === :ArgumentError
    failure isa ErrorException && return occursin("scalar indexing", failure.msg)
    return failure isa Union{ArgumentError, oneAPIRs.KernelError}
end

"Try `program` once. The outcome is `:invalid` if Base refuses, else `:refused`, `:right` or `:wrong`."
function trial(program::Program, rng)::Symbol
    (; action, oracle, is_exact, multiplies) = program.operation
    dims = random_size(rng, program.rank)
    x, y = (random_values(rng, program.type, dims, multiplies) for _ in 1:2)
    program.partner === :apart || (y = copy(x))
    device_x = oneArray(x)
    device_y = program.partner === :apart ? oneArray(y) : device_x
    # On the host `y` is always a copy, since the right result is that of reading `b` first.
    operands, expected = try
        operands = random_operands(program, x, rng)
        operands, oracle(operands(x, y, identity)...)
    catch
        return :invalid
    end
    tuning = rand(rng, (oneAPIRs.oneArrays.cpu_tuning, oneAPIRs.oneArrays.gpu_tuning))(device())
    actual = try
        with(oneAPIRs.oneArrays.TUNING => tuning) do
            result = action(operands(device_x, device_y, i -> i isa Array ? oneArray(i) : i)...)
            synchronize()
            return result
        end
    catch failure
        if is_refusal(failure)
            IS_WIDE &&
                println("refused: $program: ", first(split(sprint(showerror, failure), '\n')))
            return :refused
        end
        @error "an error that is no refusal" program dims exception = failure
        return :wrong
    end
    # An operation that gives back an operand has put its result in `x`.
    is_operand = expected isa AbstractArray &&
        Base.mightalias(oneAPIRs.oneArrays.storage(expected), y)
    is_operand |= expected isa AbstractArray &&
        Base.mightalias(oneAPIRs.oneArrays.storage(expected), x)
    (is_operand || is_same(actual, expected, is_exact)) &&
        is_same(device_x, x, is_exact) &&
        return :right
    @error "the device disagrees with Base" program repr(dims)
    foreach(value -> println(oneAPIRs.@allowscalar repr(value)), (actual, expected, device_x, x))
    return :wrong
end

"The outcome of the first trial that is not `:right`, or `:right`. Invalid trials do not count."
function outcome(program::Program, rng)::Symbol
    result = :invalid
    for _ in 1:TRIALS
        latest = trial(program, rng)
        latest === :invalid || (result = latest)
        result in (:wrong, :refused) && break
    end
    return result
end

@testset "random programs agree with Base" begin
    outcomes = map(PROGRAMS) do seed
        rng = Xoshiro(seed)
        program = Program(rng)
        result = outcome(program, rng)
        @testset "program $seed: $program" begin
            @test result !== :wrong
        end
        return result
    end
    counts = [kind => count(==(kind), outcomes) for kind in (:right, :refused, :invalid, :wrong)]
    IS_WIDE && println(counts)
    # Refusing everything would be no way to pass.
    @test count(==(:refused), outcomes) <= max(1, length(outcomes) ÷ 3)
end
