# A library's call as an operation of the stream: among tasks, in a graph, after a failure, and missing.

include("../support/numerics.jl")
include("../support/child.jl")

using oneAPIRs.Numerics: Fourier, transform!

const T = ComplexF32

@testset "tasks share a factorisation and a plan" begin
    A, B = regular(T, 200), randn(RNG, T, 200, 200)
    D, F, Q = oneArray(A), lu(oneArray(A)), qr(oneArray(A)).Q
    forward, backward = Fourier{Float32}(:fft, (200, 200), 1:2),
        Fourier{Float32}(:bfft, (200, 200), 1:2)
    function round_trips(factor)
        X = oneArray(factor * B)
        for _ in 1:3
            X = Q' * (Q * (F \ (D * X)))
            X .= transform!(similar(X), backward, transform!(similar(X), forward, X)) ./ length(X)
        end
        return Array(X) ≈ factor * B
    end
    @test all(fetch, [Threads.@spawn round_trips(factor) for factor in 1:6])
end

@testset "a graph replays products, transforms and solves, and checks them each time" begin
    A, B = regular(T, 200), randn(RNG, T, 200, 200)
    D, X, Y = oneArray(A), oneArray(B), oneArray(B)
    graph = oneAPIRs.capture() do
        transform!(X, Fourier{Float32}(:fft, (200, 200), 2), D * Y)
        copyto!(X, D \ X)
    end
    @test Array(X) == B
    fourier = [cispi(-2 * j * k / 200) for j in 0:199, k in 0:199]
    for factor in 1:2
        copyto!(Y, factor * B)
        oneAPIRs.replay(graph)
        @test Array(X) ≈ factor * B * fourier
    end
    fill!(D, 0)
    oneAPIRs.replay(graph)
    @test_throws "SingularException" Array(X)
    @test_throws "check = false" oneAPIRs.capture(() -> lu(Y; check = false))
    synchronize()
end

@testset "a failure passes through a library" begin
    roots = sqrt.(oneArray(fill(-1.0f0, 200, 200)))
    product = roots * roots
    @test thrown(() -> fetch(Threads.@spawn Array(product))).task.result isa KernelException
    @test_throws KernelException lu(product)
    synchronize()
end

@testset "without its libraries a GPU still multiplies, and says how to get them" begin
    mktempdir() do cache
        output = julia_output(
            """
            using LinearAlgebra, oneAPIRs
            A = oneArray(ones(Float32, 200, 200))
            println(Array(A * A) == fill(200, 200, 200))
            try qr(A) catch failure; showerror(stdout, failure) end
            """;
            env = [
                "ONEAPI_DEVICE" => "cpu",
                "ONEAPI_PORTABLE_PROFILE" => "discrete",
                "ONEAPI_CACHE_DIR" => cache,
            ],
        )
        @test startswith(output, "true\n")
        @test occursin("`$(joinpath(pkgdir(oneAPIRs), "deps", "setup")) onemkl`", output)
    end
end
