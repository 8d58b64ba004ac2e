# Products, on both sides of the size at which they go to the device's BLAS.

include("../support/numerics.jl")

const LARGE = (67, 33, 513)

"Whether `f` calls a routine of a library."
function calls(f, routine::String)::Bool
    table = mktemp() do path, io
        redirect_stdout(() -> oneAPIRs.@profile(f()), io)
        flush(io)
        read(path, String)
    end
    return occursin("[$routine]", table)
end

@testset "$T" for T in TYPES
    m, n, k = LARGE
    A, B, C, α = sample(T, m, k), sample(T, k, n), sample(T, m, n), T(T <: Real ? 2 : 2 - im)
    # The elements are small whole numbers, so every order of summing gives the same.
    @test agrees(*, A, B; equal = ==)
    @test agrees((A, B) -> A' * transpose(B), copy(A'), copy(transpose(B)); equal = ==)
    @test agrees((C, A, B) -> mul!(C, A, B, α, 3), C, A, B; equal = ==)
    @test agrees((C, A, B) -> mul!(C, A, B), fill(T(NaN), m, n), A, B; equal = ==)
    for step in (1, 2)
        result = mul!(
            spaced(oneArray(C), step),
            spaced(oneArray(A), step),
            spaced(oneArray(B)),
            α,
            -1,
        )
        @test Array(result) == α * (A * B) - C && count(!isnan, Array(parent(result))) == length(C)
    end
    W, x = sample(T, 2111, 2113), sample(T, 2113)
    @test agrees((W, x) -> (W * x, W' * view(x, 1:2111)), W, x; equal = ==)

    S, D = sample(T, 200, 200), sample(T, 200, 200)
    s, d = oneArray(S), oneArray(D)
    @test Array(Hermitian(s, :L) * d) == Matrix(Hermitian(S, :L)) * D
    @test Array(d * UnitLowerTriangular(s)') == D * copy((tril(S, -1) + I)')
    @test Array(lmul!(UpperTriangular(s), d)) == triu(S) * D
end

@testset "large products are the library's, and small ones stay in the batch" begin
    A, a = oneAPIRs.ones(Float32, 200, 200), oneAPIRs.ones(Float32, 8, 8)
    @test calls(() -> A * A', "gemm") && calls(() -> LowerTriangular(A) * A, "trmm")
    @test !calls(() -> a * a, "gemm")
end

@testset "Float16 is summed in Float32" begin
    # In Float16, a sum of ones would stop at 2048.
    A, B = fill(Float16(1), 9, 4096), fill(Float16(1), 4096, 31)
    @test Array(oneArray(A) * oneArray(B)) == fill(4096, 9, 31)
    C = mul!(oneArray(fill(Float16(8), 9, 31)), oneArray(A), oneArray(B), 2.0f0^-26, 0.25)
    @test Array(C) == fill(Float16(2), 9, 31)
end

@testset "Float32 keeps all its bits" begin
    A = fill(nextfloat(1.0f0), 256, 256)
    @test Array(oneArray(A) * oneArray(Matrix{Float32}(I, 256, 256))) == A
end

@testset "a result that overlaps a factor, and values that are not finite" begin
    A = sample(Float32, 200, 201)
    overlapping(A) = (mul!(view(A, :, 1:200), view(A, :, 2:201), view(A, :, 2:201)); A)
    @test Array(overlapping(oneArray(A))) == [A[:, 2:201]^2 A[:, 201]]
    A[3, 5] = Inf
    @test isfinite.(Array(oneArray(A) * oneArray(A)')) == isfinite.(A * A')
    D = oneArray(A[:, 1:200])
    @test_throws ArgumentError mul!(D, D, D)
    @test_throws DimensionMismatch oneArray(A) * D
end

@testset "small triangles, on either side or both" begin
    S, D = sample(Float32, 5, 5), sample(Float32, 5, 5)
    s, d = UpperTriangular(oneArray(S)), UpperTriangular(oneArray(D))
    @test Array(rmul!(oneArray(D), s)) == D * triu(S)
    @test Array(parent(mul!(UpperTriangular(oneArray(S)), s, d, 2, 0))) ==
        2 * triu(S) * triu(D) + tril(S, -1)
end

@testset "batches of $T, $m × $k × $n" for (T, m, k, n) in (
        (ComplexF32, 33, 200, 17),
        (Int32, 3, 4, 2),
    )
    flips = Dict('N' => identity, 'T' => transpose, 'C' => adjoint)
    for (ta, tb, count) in (('N', 'N', 5), ('C', 'T', 1))
        A = ta == 'N' ? sample(T, m, k, 5) : sample(T, k, m, 5)
        B, C = tb == 'N' ? sample(T, k, n, count) : sample(T, n, k, count), sample(T, m, n, 5)
        expected = stack(
            2 * flips[ta](A[:, :, i]) * flips[tb](B[:, :, min(i, count)]) - C[:, :, i]
            for i in 1:5
        )
        @test Array(oneAPIRs.batched_gemm!(
            ta,
            tb,
            T(2),
            oneArray(A),
            oneArray(B),
            T(-1),
            oneArray(C),
        )) ==
            expected
    end
    A = oneArray(sample(T, m, k, 5))
    @test_throws DimensionMismatch oneAPIRs.batched_gemm!('N', 'N', T(1), A, A, T(0), A)
    @test_throws "'N', 'T' or 'C'" oneAPIRs.batched_gemm!('X', 'N', T(1), A, A, T(0), A)
end
