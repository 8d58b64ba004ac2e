# Julia's types and control flow inside kernels, checked against the same code on the host.

using oneAPIRs, Test

include("../support/differential.jl")

const INPUTS = pairs_of(-2:9, [-3, 0, 1, 4, 12])

@enum Colour::UInt8 red green blue

struct Padded
    flag::Bool
    wide::Int128
    small::Int16
end

struct Optional
    value::Union{Nothing, Int8, Float32}
    after::Int16
end

mutable struct Counter
    total::Int
    last::Union{Nothing, Int}
    const history::NTuple{3, Int32}
end

const SQUARES = ntuple(i -> Float32(i^2), 300)
const RECORDS = ntuple(i -> (isodd(i), Int16(-i), Char(64 + i)), 12)

@noinline positive_or_nothing(x) = x > 0 ? x : nothing
@noinline one_of_three(x) = x < 0 ? missing : x < 4 ? Int8(x) : Float32(x)
@noinline make_optional(x) = Optional(x < 0 ? nothing : x < 4 ? Int8(x) : Float32(x), x)
@noinline sum_of(values...) = +(values...)
@noinline side(x) = x > 3 ? :high : x > 0 ? :low : :none
@noinline wrapped(x) = (positive_or_nothing(x), x)
@noinline function count!(counter::Counter, x)
    counter.total += x
    counter.last = isodd(x) ? x : nothing
    return counter
end

scaled(x; by = 2, plus = 0) = x * by + plus
@generated unrolled(x, ::Val{N}) where {N} = foldl((sum, i) -> :($sum * x + $i), 1:N; init = 0)

@testset "types" begin
    functions = (
        (x, y) -> Char(x + 70) + y,
        (x, y) -> (UInt32(Char(1000 * abs(x))), 'a' + x < 'd', isdigit('0' + y)),
        (x, _) -> Colour(x),
        (x, y) -> (Colour(mod(x, 3)) == green, Int(Colour(mod(y, 3)))),
        (x, y) -> Padded(x > y, Int128(x) << 90, y),
        (x, y) -> Padded(true, x, y) === Padded(true, y, x),
        (x, y) -> merge((a = x, b = (c = y,)), (a = 1.5f0, d = x + y)),
        (x, y) -> complex(x, y)^2,
        (x, y) -> x // y + 1 // 2,
        (x, y) -> reinterpret(NTuple{4, Int16}, x * 70000 + y),
        (x, y) -> reinterpret(UInt32, (x % Int16, (y % UInt8, true))),
        (x, y) -> (side(x) === side(y), side(x) == :low),
    )
    @test differences(functions, INPUTS) == []
end

@testset "tuples with run-time indices" begin
    functions = (
        (x, y) -> (y, 2y, 3y)[x],
        (x, y) -> ntuple(i -> i * y, Val(20))[2x],
        (x, y) -> SQUARES[30x + y],
        (x, _) -> RECORDS[x],
        (x, y) -> Float32((y, 2.5f0, true)[x]),
        (x, y) -> (a = y, b = 7)[x],
        (x, y) -> (low = y, high = 7)[side(x)],
        (x, y) -> Float32(getfield(Padded(true, x, y), x > y ? :flag : :small)),
        (x, y) -> Base.setindex((1, 2, 3), y, x),
        (x, y) -> sum(SQUARES[i] for i in 1:x; init = 0.0f0),
    )
    @test differences(functions, INPUTS) == []
end

@testset "unions" begin
    functions = (
        (x, y) -> something(positive_or_nothing(x), y),
        (x, y) -> coalesce(one_of_three(x) + y, -1.0f0) * 1.0f0,
        (x, y) -> one_of_three(x) === one_of_three(y),
        (x, y) -> Float32(coalesce(one_of_three(x) * one_of_three(y), -1)),
        (x, _) -> one_of_three(x) isa Real,
        (x, _) -> one_of_three(x)::Float32,
        (x, y) -> one_of_three(x) > y ? 1 : 2,
        (x, _) -> positive_or_nothing(x) + 1,
        (x, _) -> Ref{Int}(positive_or_nothing(x))[],
        (x, y) -> typeof(one_of_three(x)) === typeof(one_of_three(y)),
        (x, y) -> typeof(one_of_three(x)) == typeof(one_of_three(y)),
        (x, _) -> (typeof(one_of_three(x)) <: Integer, sizeof(typeof(one_of_three(x)))),
        (x, y) -> one_of_three(x) isa typeof(one_of_three(y)),
        (x, _) -> Float32(coalesce(one(typeof(one_of_three(x))), -1)),
        (x, _) -> sizeof(make_optional(x).value),
        (x, y) -> ((value, state) = iterate(x:y); value + state),
        (x, _) -> (o = make_optional(x); Float32(something(o.value, -9)) + o.after),
        (x, y) -> (t = wrapped(x); something(t[1], y) + t[2]),
        (x, y) -> something(findfirst(>(x), (y, 3, 6)), 0),
        function (x, y)
            total = 0
            for i in 1:x
                total += i > y ? 0.5f0 : 1
            end
            return Float32(total)
        end,
        function (x, y)
            x > 0 && (z = y)
            return z
        end,
    )
    @test differences(functions, INPUTS) == []
end

@testset "mutable objects that do not escape" begin
    functions = (
        function (x, y)
            counter = Counter(y, nothing, (1, x, 3))
            foreach(i -> count!(counter, i), 1:x)
            return counter.total, something(counter.last, -1), counter.history
        end,
        function (x, y)
            total = 0
            for i in 1:x
                total += count!(Counter(i, 0, (0, 0, 0)), y).total
            end
            return total
        end,
        function (x, y)
            a, b = Counter(1, nothing, (0, 0, 0)), Counter(2, nothing, (0, 0, 0))
            count!(x > y ? a : b, 10)
            return a.total, b.total, count!(a, 0) === a, count!(a, 0) === b
        end,
        function (x, y)
            cell = Ref(ntuple(_ -> Int32(y), Val(10)))
            GC.@preserve cell unsafe_store!(Ptr{Int32}(pointer_from_objref(cell)), 99, mod1(x, 10))
            return cell[]
        end,
    )
    @test differences(functions, INPUTS) == []
end

@testset "control flow" begin
    functions = (
        function (x, y)
            total = 0
            for i in 1:x, j in y:-1:1
                i == j && continue
                total > 60 && break
                i + j == 11 && return -total
                total += i * j
            end
            return total
        end,
        function (x, y)
            # A loop with two entrances.
            x > y && @goto middle
            @label top
            x += 3
            @label middle
            y -= 1
            x + y < 20 && @goto top
            return x, y
        end,
        (x, y) -> sum(i * j for (i, j) in zip(1:x, y:2:20) if isodd(i); init = 0),
        (x, y) -> foldl((a, (i, v)) -> a + i * v, enumerate(reverse(x:y)); init = 0),
        (x, y) -> reduce(max, map(+, ntuple(i -> i * x, 4), (y, 1, 2, 3))),
        (x, y) -> prod(ntuple(i -> i * x + y, 12)),
        (x, y) -> sum(map(abs, ntuple(i -> i * x - y, Val(40)))),
        (x, y) -> (any(iseven, (x, y)), all(>(0), (x, y)), extrema((x, y, 3)), sort((x, 2, y))),
        (x, y) -> scaled(x) + scaled(y; plus = x) + scaled(x; plus = 1, by = y),
        (x, y) -> unrolled(x + y, Val(5)),
        (x, y) -> sum_of(x, y, 3) + sum_of(ntuple(i -> x + i, Val(34))...),
        (x, y) -> (@assert x > y "$x is not above $y"; x - y),
        (x, y) -> (abs ∘ (z -> z - y))(x),
    )
    @test differences(functions, INPUTS) == []
end

@testset "iterators and collections" begin
    functions = (
        (x, y) -> sum(Iterators.flatten((1:x, 2:y)); init = 0),
        (x, y) -> sum(prod, Iterators.product(1:x, 1:y); init = 0),
        (x, y) -> sum(last, Iterators.partition(1:x, y); init = 0),
        (x, y) -> first(Iterators.drop(Iterators.cycle((y, 2, 3)), x)),
        (x, y) -> sum(Iterators.takewhile(<(y), Iterators.countfrom(x)); init = 0),
        (x, y) -> (rest = Iterators.Stateful(x:y); popfirst!(rest) - sum(rest; init = 0)),
        (x, y) -> ((head, tail...) = cumsum((x, y, 3)); circshift(tail, head)),
        (x, y) -> (findmax((x, y, 3)), allunique((x, y, 1)), issorted((x, 2, y))),
        (x, y) -> sum(value for (name, value) in pairs((; x, y)) if name !== :y),
        (x, y) -> (abs, -, sign)[x](y),
        (x, y) -> Int(instances(Colour)[x]) + @something(positive_or_nothing(y), -1),
        (x, y) -> sum(skipmissing((x, missing, y))),
        (x, y) -> (searchsorted(1:2:9, x), intersect(x:y, 3:2:9), mod(y, 1:x)),
        (x, y) -> (binomial(y, x), gcdx(x, y), div(y, x, RoundNearest), hash(x // 7)),
    )
    @test differences(functions, INPUTS) == []
end

@testset "ranges and Cartesian indices" begin
    functions = (
        (x, y) -> (length(x:3:y), last(x:3:y), sum(x:y), 4 in x:2:y),
        (x, y) -> (1:y:20)[x],
        (x, y) -> (10:30)[x:y],
        (x, y) -> CartesianIndices((3, 2:y))[x],
        (x, y) -> LinearIndices((5, 6))[x, y],
        (x, y) -> sum(index -> index[1] * index[2], CartesianIndices((x, y)); init = 0),
    )
    @test differences(functions, INPUTS) == []
end

@testset "views and reshapes made inside a kernel" begin
    function rearrange!(out, a, n)
        cube = reshape(a, 2, n, :)
        out[1] = cube[2, 2, 3]
        out[2] = sum(view(cube, 1, :, 2:3))
        out[3] = reshape(view(cube, :, 2:3, :), 4, :)[3, 2]
        out[4] = vec(view(cube, 2:2, :, 1:2:3))[end]
        out[5] = reinterpret(Int16, a)[2n + 1]
        out[6] = transpose(reshape(a, 4, :))[5, 2] + maximum(a)
        view(out, 7:8) .= view(a, n:(n + 1)) .* 2
        fill!(view(out, 9:10), length(eachcol(reshape(a, n, :))))
        return nothing
    end
    a, expected = Int32.(1:24), zeros(Int32, 10)
    rearrange!(expected, a, 3)
    @test result_of(rearrange!, zeros(Int32, 10), oneArray(a), 3) == expected
end
