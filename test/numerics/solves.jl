# Triangular solves, LU, Cholesky, QR and least squares.

include("../support/numerics.jl")

const ORDERS = (0, 1, 2, 33, 130)

@testset "square systems of $T" for T in TYPES
    for n in ORDERS
        A, B, b = regular(T, n), randn(RNG, T, n, 3), randn(RNG, T, n)
        @test nearly_agrees((A, B, b) -> (A \ B, A \ b, A' \ B, inv(A), det(A)), A, B, b)
        @test nearly_agrees(A -> (F = lu(A); (F.L, F.U, F.ipiv, logabsdet(F)[1])), A)
        @test nearly_agrees((A, B) -> ldiv!(lu!(spaced(A)), spaced(B)), A, B)
    end
    A, B = regular(T, 9), randn(RNG, T, 9, 3)
    @test Array(ldiv!(lu!(spaced(oneArray(A), 2)), spaced(oneArray(B), 2))) ≈ A \ B
    @test nearly_agrees(
        (A, B) -> (F = lu(A); (transpose(F) \ B, F' \ B, inv(F), B' / A, rdiv!(copy(B'), F))),
        A,
        B,
    )
    @test Array(inv(qr(oneArray(A)))) ≈ inv(A)
    F = lu(oneArray(A[:, 1:6]))
    @test F isa LU && F.p == lu(A[:, 1:6]).p && Array(F.P) * A[:, 1:6] ≈ Array(F.L * F.U)
end

@testset "triangles of $T" for T in TYPES
    A, B = regular(T, 35), randn(RNG, T, 35, 35)
    every_type = haskey(ENV, "NUMERICS_TYPES")
    for Triangle in (
            UpperTriangular,
            UnitLowerTriangular,
            (every_type ? (LowerTriangular, UnitUpperTriangular) : ())...,
        )
        @test nearly_agrees((A, B) -> (Triangle(A) \ B, B / Triangle(A)'), A, B)
    end
    @test nearly_agrees((A, b) -> ldiv!(transpose(UpperTriangular(A)), b), A, B[:, 1])
    @test nearly_agrees(A -> (parent(inv(UpperTriangular(A))), logabsdet(UpperTriangular(A))[1]), A)
end

@testset "Cholesky of $T" for T in TYPES
    for n in ORDERS, uplo in (:U, :L)
        A, B = definite(T, n), randn(RNG, T, n, 2)
        # The other triangle, and the imaginary part of the diagonal, must not be read.
        stored = (uplo === :U ? triu : tril)(A) + T(T <: Real ? 0 : im) * I
        @test nearly_agrees(stored, B) do A, B
            F = cholesky(Hermitian(A, uplo))
            return F \ B, inv(F), logdet(F)
        end
    end
    A, B = definite(T, 7), randn(RNG, T, 7, 7)
    F = cholesky(oneArray(A))
    @test F isa Cholesky && Array(F.L * F.U) ≈ A && det(F) ≈ det(A) && isposdef(oneArray(A))
    @test nearly_agrees(
        (A, B) -> (Hermitian(A) \ B, Hermitian(A) \ B[:, 1], det(Hermitian(A))),
        A,
        B,
    )
    @test Array(inv(Hermitian(oneArray(A)))) ≈ inv(A)
end

@testset "QR and least squares of $T, $m × $n" for T in TYPES, (m, n) in (
        (0, 0),
        (1, 1),
        (37, 5),
        (6, 9),
        (150, 70),
    )
    A, B = randn(RNG, T, m, n), randn(RNG, T, m, 2)
    F = qr(oneArray(A))
    Q, R = Array(oneArray(F.Q)), Array(F.R)
    @test F isa QR && istriu(R) && Q * R ≈ A && Q' * Q ≈ I
    @test Array(F.Q * F.R) ≈ A && Array(F.Q * (F.Q' * oneArray(B))) ≈ B && Matrix(F.Q) ≈ Q
    @test Array(oneArray(copy(B')) * F.Q) ≈ B' * Array(F.Q * I)
    @test Array(F \ oneArray(B)) ≈ Array(oneArray(A) \ oneArray(B)) ≈ (m > 0 ? pinv(A) : A) * B
    @test Array(LAPACK.orgqr!(LAPACK.geqrf!(oneArray(A), oneVector{T}(undef, min(m, n)))...)) ≈ Q
end

@testset "least squares gives the shortest solution where rank is lacking" begin
    T = first(TYPES)
    A, b = sample(T, 12, 3) * sample(T, 3, 6), randn(RNG, T, 12)
    for (A, b) in ((A, b), (copy(A'), b[1:6]), (zero(A), b))
        @test Array(oneArray(A) \ oneArray(b)) ≈ pinv(A; rtol = 1.0e-4) * b
    end
end

@testset "failures are LinearAlgebra's" begin
    T = first(TYPES)
    singular, b = T[1 2 3; 2 4 6; 1 0 1], oneArray(T[1, 2, 3])
    D = oneArray(singular)
    @test thrown(() -> D \ b) ==
        thrown(() -> inv(D)) ==
        thrown(() -> lu(singular)) ==
        SingularException(3)
    @test !issuccess(lu(D; check = false)) && lu(D; allowsingular = true).info == 3 && det(D) == 0
    @test thrown(() -> UpperTriangular(oneArray(T[1 2 3; 0 0 6; 0 0 0])) \ b) ==
        SingularException(2)

    indefinite = oneArray(T[1 2; 2 1])
    @test thrown(() -> cholesky(indefinite)) == PosDefException(2)
    @test cholesky(indefinite; check = false).info == 2 && !isposdef(indefinite)
    @test thrown(() -> cholesky(D)) == PosDefException(-1)

    for bad in (NaN, Inf)
        @test_throws "Infs or NaNs" lu(oneArray(T[1 2; bad 1]))
        # None of these may come out looking sound.
        for A in (T[1 2; bad 1], T[1 bad; 0 1], fill(T(bad), 2, 2))
            @test isnan(det(oneArray(A))) && !all(isfinite, Array(qr(oneArray(A)).factors))
        end
        F = cholesky(Hermitian(oneArray(T[1 bad; bad 1])); check = false)
        @test !issuccess(F) || !isfinite(det(F))
        @test !all(isfinite, Array(lu(indefinite) \ oneArray(T[1, bad])))
    end
    @test_throws DimensionMismatch indefinite \ b
    @test_throws DimensionMismatch ldiv!(lu(indefinite), b)
    @test_throws DimensionMismatch UpperTriangular(indefinite) \ b
    @test_throws DimensionMismatch inv(D[:, 1:2])
    @test_throws "Array(A)" lu(D, NoPivot())
    @test_throws "Array(A)" qr(D, ColumnNorm())
end
