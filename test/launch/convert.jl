# What a kernel receives for each kind of argument.

using oneAPIRs, LinearAlgebra, Test

struct Grid{A, T}
    cells::A
    spacing::T
end

struct Nested{A, B <: AbstractMatrix}
    pair::NTuple{2, A}
    grid::Grid{B, Float32}
    label::Char

    # A conversion must not need a constructor.
    Nested(a::A, b::B) where {A, B} = new{A, B}((a, a), Grid(b, 0.5f0), 'x')
end

struct Rigid{A <: oneArray}
    cells::A
end

struct Fixed
    cells::oneVector{Int, oneL0.DeviceBuffer}
end

function store_result!(out, f, x)
    out[1] = f(x)
    return
end

"`f(x)`, computed in a kernel."
function in_kernel(f, x)
    out = oneAPIRs.zeros(Int, 1)
    @oneapi store_result!(out, f, x)
    return only(Array(out))
end

@testset "arrays are found wherever they are" begin
    v, m = oneArray([1, 2, 3]), oneArray([1 2; 3 4])
    for (x, f, expected) in (
            (v, x -> x[3], 3),
            ((1, (v, 2.0f0)), x -> x[2][1][2], 2),
            ((; v, m), x -> x.v[3] + x.m[2, 1], 6),
            (Ref(v), x -> x[][2], 2),
            (Ref(7), x -> x[], 7),
            (i -> v[i] * m[4], x -> x(3), 12),
            (view(m', 1, [2, 1]), x -> x[1], 3),
            (vec(view(m, 2:-1:1, :)), x -> x[3], 4),
            (Diagonal(v), x -> x[2, 2] + x[1, 2], 2),
            (Broadcast.instantiate(Broadcast.broadcasted(Int8, v)), x -> x[3], 3),
            (Grid(v, 2), x -> x.cells[x.spacing], 2),
            (Nested(v, m), x -> x.pair[2][3] + x.grid.cells[1, 2] + Int(x.label), 125),
        )
        @test isbits(@inferred kernel_convert(x))
        @test in_kernel(f, x) == expected
    end
end

@testset "types travel in Refs and in closures" begin
    @test in_kernel(x -> sizeof(x[]), Ref(Int32)) == 4
    capture(T, v) = i -> T(v[i]) * sizeof(T)
    @test in_kernel(f -> f(2), capture(Int16, oneArray([1, 2]))) == 4
end

@testset "other values are left alone" begin
    for x in (1, (Int8(42),), Grid(1, 2), sin, Float32, :name, [1])
        @test kernel_convert(x) === x
    end
    @test kernel_convert(oneL0.ZePtr{Int}(64)) === Ptr{Int}(64)
end

@testset "a struct that cannot hold a device array says so" begin
    @test_throws "Give the field a type parameter" kernel_convert(Rigid(oneArray([1])))
    @test_throws "`cells`" kernel_convert(Fixed(oneArray([1])))
end
