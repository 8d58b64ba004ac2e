# Where Base computes a Float32 or an integer in Float64, a device without it gets the same result.

using oneAPIRs, Test
using LinearAlgebra, Random
using oneAPIRs.Device: SoftFloat64

include("../support/differential.jl")

"Edges, numbers of every size, and numbers near enough to cancel or to tie."
function float64_samples(count::Int)
    rng = Xoshiro(1)
    anywhere = reinterpret(Float64, rand(rng, UInt64, count))
    short = [
        ldexp(Float64(rand(rng, -(2^bits):(2^bits))), rand(rng, -60:2))
        for bits in rand(rng, 1:53, count)
    ]
    tiny = reinterpret(Float64, rand(rng, UInt64, count) .>> rand(rng, 8:63, count))
    return [edges(Float64); anywhere; short; tiny; randn(rng, count); 2.0^-537 .* randn(rng, 20)]
end

"The first arguments for which the software's result is not the processor's."
function first_difference(soft::F, hard::G, lists::Vararg{Vector, N}) where {F, G, N}
    for arguments in Iterators.product(lists...)
        isequal(soft(arguments...), hard(arguments...)) || return arguments
    end
    return nothing
end

@testset "software Float64 is the processor's" begin
    S, many, some = SoftFloat64, float64_samples(20_000), float64_samples(150)
    for (soft, hard) in (
            S.square_root => x -> x < 0 ? NaN : sqrt(x),
            S.round_nearest => round,
            S.round_to_zero => trunc,
            S.round_down => floor,
            S.round_up => ceil,
            (x -> S.convert_float(Float32, x)) => Float32,
            (x -> S.convert_float(Float16, x)) => Float16,
            (x -> S.convert_float(Float64, Float32(x))) => x -> Float64(Float32(x)),
            (x -> S.convert_float(Float64, Float16(x))) => x -> Float64(Float16(x)),
        )
        @test first_difference(soft, hard, many) === nothing
    end
    for (soft, hard) in (
            S.add => +,
            S.subtract => -,
            S.multiply => *,
            S.divide => /,
            S.equal => ==,
            S.less => <,
            S.at_most => <=,
            S.least => min,
            S.greatest => max,
            ((x, y) -> S.multiply_add(x, y, -x * y)) => (x, y) -> fma(x, y, -x * y),
        )
        @test first_difference(soft, hard, some, some) === nothing
    end
    few = float64_samples(20)
    @test first_difference(S.multiply_add, fma, few, few, few) === nothing
    for T in (Int8, Int64, UInt64)
        integers = [edges(T); (reinterpret(Int64, many) .% T) .>> mod.(eachindex(many), 13)]
        @test first_difference(n -> S.from_integer(Float64, n), Float64, integers) === nothing
        fitting = filter(x -> typemin(T) <= x <= typemax(T), many)
        @test first_difference(x -> S.to_integer(T, x), x -> trunc(T, x), fitting) === nothing
    end
end

@testset "hash of $T" for T in (Float16, Float32, Int128, UInt128)
    @test differences((hash,), singles(edges(T))) == []
end

fields(r::StepRangeLen) = (r.ref, r.step, r.len, r.offset)

# Emulation makes much code, and a device's compiler is quicker with several kernels than with one.
@testset "ranges made in a kernel" begin
    ends = pairs_of(Float32[0, 0.1, -0.7, 1, 3.14159, 20])
    @test differences(((a, b) -> fields(a:0.1f0:b),), ends) == []
    @test differences(((a, b) -> fields(range(a, b; length = 7)),), ends) == []
    @test differences(((a, b) -> foldl(-, Float16(a):Float16(b); init = Float16(0)),), ends) == []
    @test differences(((a, b) -> LinRange(a, b, 9)[4],), ends) == []
end

@testset "ranges passed to a kernel" begin
    ranges = singles([
        range(a, 9.0f0; length = n)
        for a in Float32[0, 0.1, -7]
        for n in (2, 11, 100)
    ])
    @test differences((identity, length, step, r -> r[3], sum), ranges) == []
    @test differences((r -> fields(2 .* reverse(r)), r -> 0.1f0 in r), ranges) == []
end

@testset "logarithms that Base takes in Float64" begin
    @test differences(
        (n -> prevpow(3, n),),
        singles([0, 1, 2, 242, 243, 244, 3^39, typemax(Int)]),
    ) ==
        []
    @test differences((r -> r[3],), singles([logrange(0.1f0, x, 5) for x in (0.01f0, 7.0f0)])) == []
end

@testset "norm and dot of tuples" begin
    functions = (
        (x, y) -> norm((x, y, x)),
        (x, y) -> norm((x, y), 1),
        (x, y) -> dot((x, y), (y, x)),
    )
    @test differences(functions, pairs_of(edges(Float32))) == []
    powers = ((x, y) -> norm((x, y), 3), (x, y) -> norm((x, y, y), -2))
    @test differences(powers, pairs_of(Float32[0, 0.1, -3, 1.0f30, Inf]); ulps = 17) == []
end

@testset "LinearAlgebra on views of $T" for T in (Float32, ComplexF32)
    function measure!(out, a)
        x, y = view(a, :, 1), view(a, :, 2)
        out[1], out[2], out[3] = norm(x), norm(a, 1), norm(view(a, 3, :), Inf)
        out[4], out[5] = dot(x, y), transpose(x) * y
        axpy!(2, x, y)
        axpby!(3, y, -1, x)
        normalize!(x)
        out[6], out[7] = x[5], y[40]
        return nothing
    end
    kernel!(out, a) = measure!(view(out, :, get_global_id()), view(a, :, :, get_global_id()))
    a, expected = rand(Xoshiro(1), T, 40, 2, 3), zeros(T, 7, 3)
    foreach(i -> measure!(view(expected, :, i), a[:, :, i]), 1:3)
    @test all(result_of(kernel!, zero(expected), oneArray(a); items = 3) .≈ expected)
    @test !isempty(spirv_of(
        signature_of(kernel!, oneArray(expected), oneArray(a));
        float64 = false,
    ))
end
