# On a device with no Float64 and small groups, Float32 array code needs neither.

using Test
include("../support/child.jl")

const PROGRAM = """
    using LinearAlgebra, Statistics, oneAPIRs
    A = oneAPIRs.randn(70, 70)
    H = Array(A)
    for f in (norm, A -> norm(A, 3), A -> std(A; dims = 1), A -> mul!(A + I, A, A, 2.0, 0.5), A -> sort(vec(A)))
        println(f(A) ≈ f(H))
    end
    v = 1 .+ vec(A) ./ 100
    println(all(f -> f(v) ≈ f(Array(v)), (cumsum, cumprod, prod)))
    r = 0.1f0:0.3f0:21f0
    println(Array(A .* r) == H .* r)
    println(Array(hash.(A)) == hash.(H))
    println(Array(oneArray([0.1])) == [0.1])
    N = oneArray(Int32[20, 60, 70])
    println(Array(A .< 0.1) == (H .< 0.1) && count(>(0.1), A) == count(>(0.1), H))
    println(Array(rmul!(copy(A), 0.1)) == rmul!(copy(H), 0.1) && iszero(copy(A) .= 0.0))
    println(mean(N .> 50) === 2 / 3 && norm(N) === sqrt(8900) && N ≈ N)
    A .* 2.0
    """

@testset "the iris-xe profile" begin
    result = run_julia(PROGRAM; env = ["ONEAPI_PORTABLE_PROFILE" => "iris-xe"], flags = ["-O0"])
    @test result.out == "true\n"^12
    @test !result.ok && occursin("KernelError", result.err) && occursin("Float64", result.err)
end
