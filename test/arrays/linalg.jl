# LinearAlgebra. The samples are small integers, so products are exact in any order.

using oneAPIRs, LinearAlgebra, Test
include("../support/arrays.jl")

equals(f, inputs...) = agrees(f, inputs...; equal = ==)

with_each_tuning() do
    @testset "products of $T" for T in (Int32, Float32, ComplexF32)
        for (m, k, n) in (
                (1, 1, 1),
                (0, 3, 2),
                (3, 0, 2),
                (64, 16, 64),
                (65, 17, 63),
                (3, 131, 130),
            )
            @test equals(*, sample(T, m, k), sample(T, k, n))
        end
        for (m, k) in ((1, 1), (3, 0), (3, 4099), (1025, 37))
            @test equals(*, sample(T, m, k), sample(T, k))
            @test equals((A, x) -> A' * x, sample(T, k, m), sample(T, k))
        end
    end

    @testset "transposes, views and scalars" begin
        A, B, C = sample(ComplexF32, 19, 70), sample(ComplexF32, 5, 19), sample(ComplexF32, 70, 5)
        @test equals((C, A, B) -> mul!(C, A', transpose(B), 2im, 3), C, A, B)
        X = sample(Float32, 20, 20)
        @test equals(
            (C, A) -> mul!(view(C, 2:9, 1:2:5), view(A, 1:8, :), view(A, :, 4:6), 2, -1),
            X,
            X,
        )
    end
end

@testset "five-argument mul!" begin
    A, x, nans = sample(Float32, 5, 5), sample(Float32, 5), fill(NaN32, 5, 5)
    @test equals((C, A) -> mul!(C, A, A, 2.0, 0.0), nans, A)
    @test equals((C, A) -> mul!(C, A, A, 0, 2), A, nans)
    @test equals((y, A, x) -> mul!(y, A, x, 2, 3), x, A, x)
    @test equals((y, A, x) -> mul!(y, A, x), nans[:, 1], A, x)
    @test equals((C, A) -> mul!(C, A, 2, 3, 4), A, A)
    @test equals(*, A, sample(Int32, 5, 2))
    narrow = oneArray(Int16[300])
    @test Array(mul!(similar(narrow, Int32), reshape(narrow, 1, 1), narrow)) == [90_000]
    @test equals((A, x) -> (x' * A, x * x', A^2), A, x)
    @test equals(kron, A, sample(Float32, 2, 3))
    @test fails_alike(*, A, sample(Float32, 4, 2))
    @test fails_alike(*, A, sample(Float32, 4))
    @test fails_alike(A -> mul!(A, A, A), A)
end

@testset "vectors of $T" for T in (Int32, Float32, ComplexF32)
    @test all(n -> equals(dot, sample(T, n), sample(T, n)), LENGTHS)
    x, y = sample(T, 257), sample(T, 257)
    @test equals((x, y) -> (x' * y, transpose(x) * y), x, y)
    @test all(p -> nearly_agrees(norm, x, p), (2, 1, 0, Inf, -Inf, 3)) && agrees(norm, T[])
    @test equals((x, y) -> axpy!(2, x, y), x, y) && equals((x, y) -> axpby!(2, x, 3, y), x, y)
    @test equals(x -> rmul!(x, 2), x) && equals(x -> lmul!(2, x), x)
    @test fails_alike(dot, x, T[1]) && fails_alike((x, y) -> axpy!(2, x, y), x, T[1])
end

@testset "a zero discards what Base discards" begin
    x, nans = sample(Float32, 5), fill(NaN32, 5)
    for (α, β) in ((2.0f0, 0.0f0), (0.0f0, 2.0f0), (0.0f0, 0.0f0)), (u, v) in ((x, nans), (nans, x))
        @test agrees((u, v) -> axpby!(α, u, β, v) .+ 0.0f0, u, v)
    end
    @test equals((u, v) -> axpby!(true, u, false, v), Float16.(x), Float16.(nans))
    @test equals((u, v) -> axpy!(1.0f5, u, v), Float16[0.125], Float16[0])
    @test equals((y, d, v) -> mul!(y, Diagonal(d), v, 0, 2), x, x, nans)
    @test equals((x, A, y) -> dot(x, A, y), x, [x nans], Float32[2, 0])

    A, B = Float32[1 2 3; 4 5 6; 7 8 9], Float32[Inf 1 1; 1 1 1; 1 1 1]
    U = UpperTriangular(oneArray(A))
    with_each_tuning() do
        @test Array(U * oneArray(B)) == [Inf 6 6; 11 11 11; 9 9 9]
    end
    @test Array(U * oneArray(B[:, 1])) == [Inf, 11, 9]
    @test Array(oneArray(B) * U') == [Inf 11 9; 6 11 9; 6 11 9]
end

@testset "norms neither overflow nor underflow" begin
    for x in (
            Float32[3.0f30, 4.0f30],
            Float32[3.0f-30, 4.0f-30],
            Float32[0, 0],
            Float32[Inf, 1],
            fill(Float16(100), 100),
        )
        @test nearly_agrees(norm, x)
    end
    @test agrees(norm, Float32[NaN, 1])
end

@testset "views and matrices as vectors" begin
    A, x = sample(Float32, 5, 5), sample(Float32, 5)
    @test equals(
        (A, x) -> (dot(view(A, 2, :), x), dot(A', A), dot(A', A'), dot(x, A, x), tr(A)),
        A,
        x,
    )
    @test equals((A, x) -> axpy!(2, x, view(A, 2, :)), A, x)
    @test nearly_agrees(A -> norm(A'), A) && nearly_agrees(A -> norm(A', 1), A)
    @test nearly_agrees(normalize, x) && nearly_agrees(normalize!, x)
    @test nearly_agrees(normalize, fill(x[1] + 10))
    @test equals(A -> (diag(A), triu(A), tril(A, -1)), A)
    @test equals(A -> (issymmetric(A), issymmetric(A + A')), A)
end

@testset "Diagonal" begin
    A, d = sample(Float32, 5, 5), Float32[1, 2, 4, -8, 2]
    for f in (
            (A, D) -> D * A,
            (A, D) -> A * D,
            (A, D) -> D * A[:, 1],
            (A, D) -> D * A',
            (A, D) -> D * D,
            (A, D) -> D \ A,
            (A, D) -> D \ A[:, 1],
            (A, D) -> A / D,
            (A, D) -> inv(D),
            (A, D) -> A + D,
            (A, D) -> D - A,
            (A, D) -> lmul!(D, A),
            (A, D) -> rmul!(A, D),
            (A, D) -> mul!(copy(A), D, A, 2, 3),
            (A, D) -> 2D + I,
        )
        @test equals((A, d) -> f(A, Diagonal(d)), A, d)
    end
    @test Array(oneArray(Diagonal(oneArray(d)))) == Diagonal(d)
    @test agrees(diagm, d) && nearly_agrees(d -> norm(Diagonal(d)), d)
    @test repr(Diagonal(oneArray(d))) == repr(Diagonal(d))
    @test fails_alike((A, d) -> Diagonal(d) \ A, A, zero(d))
    @test fails_alike((A, d) -> Diagonal(d) * A, A, d[1:1])
end

@testset "I" begin
    A = sample(Float32, 5, 5)
    @test equals(A -> (A + I, 2I - A, A - 3I, A * 2I, one(A), oneunit(A), copyto!(A, I)), A)
    @test equals(A -> (A == I, one(A) == I, one(A) ≈ I), A)
    @test Array(oneArray{Float32}(I, 2, 3)) == Matrix{Float32}(I, 2, 3)
    @test Array(oneMatrix(2I, (2, 2))) == [2 0; 0 2]
    @test fails_alike(A -> A + I, A[:, 1:2])
end

@testset "rotations and operator norms of $T" for T in (Float32, ComplexF32)
    x, y, A, s = sample(T, 257), sample(T, 257), sample(T, 33, 70), sample(T, 1)[1]
    for turn! in (rotate!, reflect!)
        @test equals((x, y) -> turn!(x, y, 2, s), x, y)
        @test equals(A -> (turn!(view(A, 1, :), view(A, 5, :), 2, s); A), A)
        @test equals(x -> (turn!(view(x, 1:4), view(x, 2:5), 2, s); x), x)
        @test fails_alike((x, y) -> turn!(x, y, 2, s), x, T[1])
    end
    for p in (1, Inf)
        @test nearly_agrees(opnorm, A, p) && nearly_agrees(A -> opnorm(A', p), A)
        @test agrees(opnorm, zeros(T, 0, 3), p)
    end
    @test all(B -> agrees(isone, B), (A, A * A', one(A * A')))
    @test equals(A -> (triu(A', 1), tril(view(A, 1:2:9, :))), A)
end

@testset "$wrap matrices of $T" for T in (Float32, ComplexF32), wrap in (
        Symmetric,
        Hermitian,
        UpperTriangular,
        UnitLowerTriangular,
    )

    A, B, x = sample(T, 67, 67), sample(T, 67, 67), sample(T, 67)
    @test equals((A, B, x) -> (wrap(A) * x, transpose(wrap(real(A))) * B', B * wrap(A)), A, B, x)
    @test equals((A, B) -> (wrap(A) .+ B, A .= wrap(A)), A, B)
    @test fails_alike((A, x) -> wrap(A) * x, A, T[1])
    small = A[1:3, 1:3]
    shown(S) = last(split(repr(MIME("text/plain"), S), '\n'; limit = 2))
    @test Array(wrap(oneArray(small))) == Array(oneArray(wrap(oneArray(small)))) == wrap(small)
    @test shown(wrap(oneArray(small))) == shown(wrap(small))
    @test repr(wrap(oneArray(small))) == repr(wrap(small))
end

@testset "triangles in place" begin
    A, B = sample(ComplexF32, 19, 19), sample(ComplexF32, 19, 19)
    @test equals((A, B) -> (lmul!(LowerTriangular(A), B), rmul!(B, UpperTriangular(A))), A, B)
    @test equals((C, A) -> mul!(C, Symmetric(A, :L), A, 2, 3), B, A)
    for options in (('U', false, false), ('L', true, false), ('U', true, true))
        @test equals(A -> LinearAlgebra.copytri!(A, options...), A)
    end
end

@testset "cross and diagm" begin
    x, y = sample(Float32, 3), sample(Int32, 5)
    @test equals((x, y) -> cross(x, view(y, 1:2:5)), x, y) && fails_alike(cross, x, y)
    @test equals((x, y) -> diagm(1 => x, -2 => y, 1 => y), x, y)
    @test equals(x -> diagm(3, 5, x), x) && fails_alike(x -> diagm(2, 2, x), x)
end
