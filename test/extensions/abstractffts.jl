# AbstractFFTs's interface. test/numerics/fourier.jl checks the transforms themselves.

using LinearAlgebra, oneAPIRs, Test

include("../support/optional.jl")

if has_packages("AbstractFFTs")
    using AbstractFFTs

    dft(n::Int) = [cispi(-2 * j * k / n) for j in 0:(n - 1), k in 0:(n - 1)]
    is_close(actual, expected) = actual isa oneArray &&
        isapprox(Array(actual), expected; rtol = 1.0e-5)

    z, x = randn(ComplexF32, 6, 5), randn(Float32, 6, 5)

    @testset "functions" begin
        a = oneArray(z)
        @test is_close(fft(a), dft(6) * z * dft(5)) && is_close(bfft(a, 2), z * dft(5)')
        @test is_close(ifft!(fft!(copy(a), (1,)), 1), z) && is_close(ifft(fft(a)), z)
        @test is_close(fft(oneArray(x), 1), dft(6) * x) && is_close(fft(a', 1), dft(5) * z')
        @test is_close(fft(view(a, 1:2:5, :), 1), dft(3) * z[1:2:5, :])
        @test is_close(rfft(oneArray(x), 2), (x * dft(5))[:, 1:3])
        @test is_close(irfft(rfft(oneArray(x)), 6), x) &&
            is_close(brfft(rfft(oneArray(x), 2), 5, 2), 5x)
        @test is_close(ifftshift(fftshift(a)), z) && is_close(fftshift(a, 2), fftshift(z, 2))
        @test_throws DimensionMismatch brfft(a, 6)
    end

    @testset "plans, their inverses and their adjoints" for (plan, input) in (
            plan_fft(oneArray(z)) => z,
            plan_ifft(oneArray(z), 2) => z,
            plan_rfft(oneArray(x)) => x,
            plan_rfft(oneArray(x), (2, 1); flags = 0) => x,
            plan_irfft(oneArray(z), 10) => z,
            plan_brfft(oneArray(z), 11) => z,
        )
        a = oneArray(input)
        b = @inferred plan * a
        @test size(plan) == size(a) && is_close(mul!(similar(b), plan, a), Array(b))
        @test is_close(plan * ldiv!(similar(a), plan, b), Array(b)) && Array(a) == input
        c = oneArray(randn(eltype(b), size(b)))
        @test real(dot(c, b)) ≈ real(dot(plan' * c, a)) rtol = 1.0e-3
        @test_throws DimensionMismatch plan * a[1:2, :]
        @test_throws "host array" plan * input
    end

    @testset "the pseudo-spectral example" begin
        example = joinpath(pkgdir(oneAPIRs), "examples", "pseudo_spectral.jl")
        @test isnothing(redirect_stdout(() -> Base.include(Module(), example), devnull))
    end
end
