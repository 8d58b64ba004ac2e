using FillArrays: Fill, Ones, Zeros
using StaticArrays: SOneTo, SVector

let A = sample(Float32, 4, 3), v = SVector(1.0f0, 2.0f0, 3.0f0, 4.0f0)
    for f in (
            A -> A * Fill(2.0f0, 3),
            A -> A' * Ones{Float32}(4),
            A -> A * Fill(2.0f0, 3, 2),
            A -> A .* Fill(2.0f0, 4) .+ Zeros{Float32}(4, 3),
            A -> A + Fill(2.0f0, 4, 3),
            A -> copyto!(A, Fill(2.0f0, 4, 3)),
            A -> A .* v,
            A -> A' * v,
            A -> Fill(2.0f0, 2, 4) * A,
            A -> (v * v') * A,
            A -> A .= v,
            A -> mapreduce(*, +, A, Fill(2.0f0, 4, 3); dims = 1),
            A -> A[SVector(4, 1), 2],
            A -> (A[SVector(4, 1), SVector(2, 3)] = Float32[1 2; 3 4]; A),
            A -> copy(view(view(A, [2, 1, 4], :), SVector(3, 1), 2)),
        )
        @test agrees(A -> (result = f(A); A isa Array ? Array(result) : result), A; equal = ==)
    end
    a = oneArray(A[:, 1])
    @test Array(a + v) == Array(v + a) == A[:, 1] + v
    table = oneArray(A)
    @test Array(map(j -> table[SOneTo(4), j], oneArray([3, 1]))) == [A[:, 3], A[:, 1]]
end
