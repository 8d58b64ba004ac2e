# Singular values, and the eigenvalues of Hermitian matrices.

include("../support/numerics.jl")

@testset "SVD of $T, $m × $n" for T in TYPES, (m, n) in ((1, 1), (37, 5), (6, 9), (70, 70))
    A, B = randn(RNG, T, m, n), randn(RNG, T, m, 2)
    for full in (false, true)
        F = svd(oneArray(A); full)
        U, S, Vt = Array.((F.U, F.S, F.Vt))
        @test F isa SVD && size(U) == size(svd(A; full).U) && U' * U ≈ I && Vt * Vt' ≈ I
        @test U[:, eachindex(S)] * Diagonal(S) * Vt[eachindex(S), :] ≈ A
        @test Array(F \ oneArray(B)) ≈ pinv(A) * B rtol = 1.0e-2
    end
    @test nearly_agrees(svdvals, A)
    @test rank(oneArray([A A])) == min(m, n) && opnorm(oneArray(A)) ≈ maximum(svdvals(A))
end

@testset "eigenvalues of $T, $n × $n" for T in TYPES, n in (0, 1, 2, 41)
    A = Matrix(Hermitian(randn(RNG, T, n, n)))
    for given in (oneArray(A), Hermitian(oneArray(tril(A) + T(T <: Real ? 0 : im) * I), :L))
        F = eigen(given)
        values, vectors = Array(F.values), Array(F.vectors)
        @test F isa Eigen &&
            eltype(values) === real(T) &&
            values ≈ Array(eigvals(given)) ≈ eigvals(Hermitian(A))
        @test A * vectors ≈ vectors * Diagonal(values) && vectors' * vectors ≈ I
    end
end

@testset "some eigenvalues, and in another order" begin
    T = first(TYPES)
    A = Matrix(Hermitian(randn(RNG, T, 9, 9)))
    @test nearly_agrees(
        A -> (eigvals(Hermitian(A), 2:4), eigvals(Hermitian(A), -1, 2), eigvals(A; sortby = abs)),
        A,
    )
    F = eigen(Hermitian(oneArray(A)); sortby = -)
    @test issorted(Array(F.values); rev = true) &&
        A * Array(F.vectors) ≈ Array(F.vectors) * Diagonal(Array(F.values))
    F = eigen(Hermitian(spaced(oneArray(A))), 2:3)
    @test A * Array(F.vectors) ≈ Array(F.vectors) * Diagonal(eigvals(A)[2:3])
    @test nearly_agrees(A -> svdvals(Hermitian(A)), A)
    @test_throws ArgumentError eigvals(Hermitian(oneArray(A)), 2:10)
end

@testset "empty, and refused" begin
    T = first(TYPES)
    for dims in ((0, 3), (3, 0))
        @test agrees(A -> (F = svd(A); (F.U, F.S, F.Vt, svdvals(A))), zeros(T, dims))
    end
    for bad in (NaN, Inf), decompose in (svd, svdvals, eigen, eigvals ∘ Hermitian)
        @test_throws "Infs or NaNs" decompose(oneArray(T[1 bad; bad 1]))
    end
    @test_throws "Hermitian(A)" eigvals!(oneArray(T[1 2; 3 4]))
    @test_throws "Hermitian(A)" eigen(oneArray(T[1 2; 3 4]))
end

@testset "LAPACK's routines for real numbers take other arguments" begin
    A = randn(RNG, Float32, 9, 9)
    U, S, V = svd(oneArray(A))
    @test Array(U) * Diagonal(Array(S)) * Array(V') ≈ A
    E = eigen(Symmetric(oneArray(A)))
    values, vectors = Array(E.values), Array(E.vectors)
    @test vectors * Diagonal(values) * vectors' ≈ Symmetric(A)
    F = qr(oneArray(A))
    @test Array(lmul!(F.Q', oneArray(A))) ≈ triu(Array(F.factors))
end
