using LinearAlgebra: cross, det, dot, norm
using StaticArrays: MMatrix, MVector, SMatrix, SVector

const Point = SVector{3, Float32}
const POINTS = [Point(i, 2 - i, i % 3) for i in 1:20]
const TURN = SMatrix{3, 3, Float32}(2, 1, 0, -1, 3, 1, 0, 1, 4)

@testset "as elements" begin
    points = oneArray(POINTS)
    @test Array(Ref(TURN) .* points .+ points) == Ref(TURN) .* POINTS .+ POINTS
    @test sum(points) == sum(POINTS)
    @test Array(oneAPIRs.zeros(typeof(TURN), 2)) == zeros(typeof(TURN), 2)
    @test Array(reinterpret(Float32, points)) == reinterpret(Float32, POINTS)
end

function algebra(p::Point)
    m = TURN + p * p'
    return SVector(det(m), norm(p), dot(m \ p, p), sum(cross(p, (m * m')[:, 2])), inv(m)[2, 3])
end

function scratch(p::Point)
    counts, grid = zero(MVector{4, Float32}), MMatrix(TURN)
    for x in p
        counts[mod1(unsafe_trunc(Int, x), 4)] += x
        grid[mod1(unsafe_trunc(Int, x), 3), 2] = x
    end
    counts .*= 2
    return SVector(counts), SMatrix(grid)
end

@testset "in kernels" begin
    @test all(Array(map(algebra, oneArray(POINTS))) .≈ map(algebra, POINTS))
    @test Array(map(scratch, oneArray(POINTS))) == map(scratch, POINTS)
    @test_throws KernelException Array(map(i -> MVector(1, 2)[i], oneArray([3])))
end
