# Fourier transforms against the sums that define them. This is what the extension for AbstractFFTs calls.

using oneAPIRs, Random, Test
using oneAPIRs.Numerics: Fourier, transform!

const RNG = Xoshiro(2)

function dft(x::Array, region, sign::Int)::Array{ComplexF64}
    y = ComplexF64.(x)
    for d in region
        n = size(x, d)
        matrix = [cispi(sign * 2 * (j * k % n) / n) for j in 0:(n - 1), k in 0:(n - 1)]
        slabs = reshape(y, prod(size(x)[1:(d - 1)]), n, :)
        for i in axes(slabs, 3)
            slabs[:, :, i] = slabs[:, :, i] * matrix
        end
    end
    return y
end

half(y::Array, d::Int) = copy(selectdim(y, d, 1:(size(y, d) ÷ 2 + 1)))

is_close(actual, expected) = isapprox(
    Array(actual),
    expected;
    rtol = 50 * eps(real(eltype(actual))),
)

# All have four dimensions, so that they share their compiled code.
const CASES = [
    (1, 1, 1, 1) => [1],
    (2, 1, 1, 1) => [1],
    (257, 3, 1, 1) => [1],
    (1, 12, 1, 7) => [2, 4],
    (1, 5, 2, 1) => [1, 2],
    (6, 5, 4, 3) => [1, 2],
    (7, 4, 5, 2) => [1, 2, 3],
    (4, 3, 2, 5) => [1, 2, 3, 4],
    (67, 6, 3, 1) => [2],
    (3, 9, 35, 1) => [2],
    (5, 4, 3, 6) => [4, 1, 3],
    (6, 7, 2, 2) => [2, 1],
    # This is enough for several threads on a CPU.
    (64, 50, 45, 1) => [1, 2, 3],
]

# Permuting costs seconds of compiling for each type.
const DOUBLE_CASES = haskey(ENV, "NUMERICS_TYPES") ? CASES : CASES[[3, 7, 10]]

@testset "$R, $dims over $region" for (R, cases) in (Float32 => CASES, Float64 => DOUBLE_CASES), (
        dims,
        region,
    ) in cases
    R === Float64 && !device().has_float64 && (@test_skip device().has_float64; continue)
    z = randn(RNG, Complex{R}, dims)
    input = oneArray(z)
    for (kind, sign) in (:fft => -1, :bfft => 1)
        expected, both = dft(z, region, sign), copy(input)
        @test is_close(transform!(similar(input), Fourier{R}(kind, dims, region), input), expected)
        @test is_close(
            transform!(both, Fourier{R}(kind, dims, region; in_place = true), both),
            expected,
        )
    end
    @test Array(input) == z

    x, scale = real(z), prod(dims[region])
    expected, signal = half(dft(x, region, -1), first(region)), oneArray(x)
    spectrum = transform!(
        oneArray{Complex{R}}(undef, size(expected)),
        Fourier{R}(:rfft, dims, region),
        signal,
    )
    @test is_close(
        transform!(similar(signal), Fourier{R}(:brfft, dims, region), spectrum),
        scale * x,
    )
    @test is_close(spectrum, expected) && Array(signal) == x
end

@testset "the way back to real numbers ignores what no real signal has" begin
    for n in (64, 15)
        y = randn(RNG, ComplexF32, n ÷ 2 + 1, 32, 1, 1)
        whole = zeros(ComplexF32, n, 32, 1, 1)
        whole[axes(y)...] = y .* [k == 0 || 2k == n ? 1 : 2 for k in 0:(n ÷ 2)]
        x = transform!(
            oneArray{Float32}(undef, size(whole)),
            Fourier{Float32}(:brfft, size(whole), 1:2),
            oneArray(y),
        )
        @test is_close(x, real(dft(whole, 1:2, 1)))
    end
end

@testset "views, overlaps, and arrays that are empty or not finite" begin
    z, plan = randn(RNG, ComplexF32, 13), Fourier{Float32}(:fft, (6,), 1)
    a = oneArray(z)
    transform!(view(a, 1:2:11), plan, view(a, 12:-2:2))
    @test is_close(a[1:2:11], dft(z[12:-2:2], 1, -1)) && Array(a)[2:2:12] == z[2:2:12]
    a = oneArray(z)
    @test is_close(transform!(view(a, 3:8), plan, view(a, 1:6)), dft(z[1:6], 1, -1))

    # This view of real numbers starts half way into a complex one.
    odd = view(oneArray(real(z)), 2:13)
    spectrum = transform!(similar(a, 7), Fourier{Float32}(:rfft, (12,), 1), odd)
    @test is_close(spectrum, half(dft(real(z)[2:13], 1, -1), 1))

    @test size(transform!(similar(a, 0), Fourier{Float32}(:fft, (0,), 1), similar(a, 0))) == (0,)
    @test all(
        isnan,
        Array(transform!(similar(a, 6), plan, oneArray(ComplexF32[1, NaN, 1, 1, 1, 1]))),
    )

    @test_throws DimensionMismatch transform!(a, plan, a)
    @test_throws "host array" transform!(similar(a, 6), plan, z[1:6])
    @test_throws "takes ComplexF32" transform!(similar(a, 6), plan, similar(a, Float32, 6))
    for region in (2, 0, (1, 1))
        @test_throws "set of dimensions" Fourier{Float32}(:fft, (6,), region)
    end
end
