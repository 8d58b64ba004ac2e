# For test/onemkl: each kind of oneMKL's calls, on the streams that Intel's driver has given the runtime.
# Nothing executes, so no result is read.

using LinearAlgebra, oneAPIRs, Test
using oneAPIRs.Numerics: Fourier, dense!, transform!

"Run `work` and wait, and say that nothing was refused."
is_accepted(work) = (work(); synchronize(); true)

@testset "$(device().name)" begin
    A, C, τ = oneMatrix{Float32}(undef, 64, 64),
        oneMatrix{Float32}(undef, 64, 64),
        oneVector{Float32}(undef, 64)
    pivots, status, z = oneVector{Int}(undef, 64),
        oneVector{Int32}(undef, 1),
        oneMatrix{ComplexF32}(undef, 64, 64)
    sizes = (64, 64, 64)
    product() = dense!("gemm", "NT", sizes, (A, A), (C,))

    @testset "$routine" for (routine, options, inputs, outputs) in (
            ("gemm", "NT", (A, A), (C,)),
            ("trsm", "LUNN", (A,), (C,)),
            ("getrf", "", (), (A, pivots, status)),
            ("potrf", "L", (), (A, status)),
            ("geqrf", "", (), (A, τ)),
            ("ormqr", "LC", (A, τ), (C,)),
        )
        @test is_accepted(() -> dense!(routine, options, sizes, inputs, outputs))
    end

    @testset "transforms" begin
        plan = Fourier{Float32}(:fft, (64, 64), 1:2; in_place = true)
        @test is_accepted(() -> transform!(z, plan, z))
        @test fetch(Threads.@spawn is_accepted(() -> transform!(z, plan, z)))
        @test is_accepted(
            () -> transform!(similar(z, 33, 64), Fourier{Float32}(:rfft, (64, 64), 1), A),
        )
    end

    @testset "between launches, and in a graph" begin
        step() = (A .= C .+ 1; product(); C .*= 2)
        @test is_accepted(step)
        @test is_accepted(() -> oneAPIRs.replay(oneAPIRs.capture(step)))
    end
end
