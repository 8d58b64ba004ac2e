# Krylov.jl's block solvers, which factorise small matrices between their products.

using LinearAlgebra, oneAPIRs, Test

include("../support/optional.jl")

if has_packages("Krylov")
    using Krylov: block_gmres, block_minres

    @testset "$solver of $T" for solver in (block_gmres, block_minres), T in (Float32, ComplexF32)
        A, B = Matrix(Hermitian(randn(T, 200, 200))) + 60I, randn(T, 200, 4)
        X, statistics = solver(oneArray(A), oneArray(B))
        @test statistics.solved && X isa oneArray
        @test Array(X) ≈ A \ B rtol = 1.0e-2
    end
end
