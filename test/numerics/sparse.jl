# Sparse matrices against SparseArrays. The values are small integers, so sums are exact in any order.

using LinearAlgebra, oneAPIRs, Serialization, SparseArrays, Test
include("../support/arrays.jl")
include("../support/child.jl")
include("../support/optional.jl")

const FORMATS = (oneSparseMatrixCSR, oneSparseMatrixCSC)

"A matrix of `n` columns whose rows have the given numbers of entries."
function with_rows(::Type{T}, lengths::Vector{Int}, n::Int) where {T}
    rows = reduce(vcat, fill.(eachindex(lengths), lengths); init = Int[])
    columns = reduce(vcat, [randperm(RNG, k) .* (n ÷ max(k, 1)) for k in lengths]; init = Int[])
    return sparse(rows, columns, sample(T, length(rows)), length(lengths), n)
end

uneven(::Type{T}) where {T} = with_rows(T, [3, 0, 40, 1, 0, 0, 17], 40)

same(A, expected) = A isa oneAbstractSparseMatrix && SparseMatrixCSC(A) == expected

# Empty ones; rows that end on and around the edges of tiles and subtotals; rows over many tiles.
const SHAPES = (
    (Int[], 3),
    ([0, 0], 0),
    ([1], 1),
    (zeros(Int, 5000), 2),
    (fill(5, 3000), 50),
    ([2047, 2048, 2046, 0, 4095, 0, 0, 1], 4096),
    (collect(0:130), 131),
    ([1; 70_001; zeros(Int, 4100); 9000; 3], 70_001),
    (3000 .÷ shuffle(RNG, 1:4000), 3000),
)

with_each_tuning() do
    @testset "rows of every length" for (lengths, n) in SHAPES
        A = with_rows(Float32, lengths, n)
        dA, x, y = oneSparseMatrixCSR(A), sample(Float32, n), sample(Float32, size(A, 1))
        @test Array(dA * oneArray(x)) == A * x
        @test Array(dA' * oneArray(y)) == A' * y
    end

    @testset "several columns, on either side" begin
        A = with_rows(Float32, [5000; fill(3, 1000)], 5000)
        dA, B = oneSparseMatrixCSR(A), sample(Float32, 5000, 3)
        @test Array(dA * oneArray(B)) == A * B
        @test Array(oneArray(B)' * dA') == B' * A'
    end

    @testset "every run and every task gives the same bits" begin
        A = with_rows(Float32, 5000 .÷ (1:300), 5000)
        randn!(RNG, nonzeros(A))
        dA, x, y = oneSparseMatrixCSR(A), oneAPIRs.randn(5000), oneAPIRs.randn(300)
        results = fetch.([Threads.@spawn Array.((dA * x, dA' * y)) for _ in 1:6])
        @test allequal(results) && all(results[1] .≈ (A * Array(x), A' * Array(y)))
    end
end

@testset "products with a $S" for S in FORMATS
    A = SparseMatrixCSC{ComplexF32, Int32}(uneven(ComplexF32))
    for flip in (identity, transpose, adjoint)
        F, dF = flip(A), flip(S(A))
        x, y = sample(ComplexF32, size(F, 2)), sample(ComplexF32, size(F, 1))
        @test Array(mul!(oneArray(y), dF, oneArray(x), 2im, 3)) == mul!(y, F, x, 2im, 3)
    end
    B = sample(ComplexF32, 2, 7)
    @test Array(oneArray(B) * S(A)) == B * A
end

@testset "operands" begin
    A, x = uneven(Float32), sample(Float32, 80)
    dA, dx = oneSparseMatrixCSR(A), oneArray(x)
    @test Array(mul!(oneAPIRs.fill(NaN32, 7), dA, dx[1:40])) == A * x[1:40]
    @test Array(dx[1:7]' * dA) == x[1:7]' * A
    mul!(view(dx, 1:7), dA, view(dx, 1:2:80))
    @test Array(dx)[1:7] == A * x[1:2:80]
    # An infinity reaches only the rows that have an entry for it.
    x = [Inf32; ones(Float32, 39)]
    @test isequal(Array(dA * oneArray(x)), A * x)
end

"A 2 × 2 matrix as a number, whose products do not commute."
struct Block
    entries::NTuple{4, Int}
end

Base.zero(::Union{Block, Type{Block}}) = Block((0, 0, 0, 0))
Base.:+(x::Block, y::Block) = Block(x.entries .+ y.entries)
Base.:*(x::Block, y::Number) = Block(x.entries .* y)
function Base.:*(x::Block, y::Block)
    (a, b, c, d), (e, f, g, h) = x.entries, y.entries
    return Block((a * e + c * f, b * e + d * f, a * g + c * h, b * g + d * h))
end

with_each_tuning() do
    @testset "other element types" begin
        blocks(dims...) = [Block(Tuple(sample(Int, 4))) for _ in CartesianIndices(dims)]
        A, B = sparse(ones(Int, 1500), 1:1500, blocks(1500)), blocks(2, 1)
        @test Array(oneArray(B) * oneSparseMatrixCSC(A)) == B .* permutedims(nonzeros(A))
        row = oneSparseMatrixCSR(sparse(ones(Float16, 1, 5000)))
        @test Array(row * oneAPIRs.ones(Float16, 5000)) == Float16[5000]
    end
end

@testset "conversions of a $S" for S in FORMATS
    A = uneven(Float32)
    dA = S(A)
    @test dA isa S{Float32, Int} && size(dA) == size(A) && nnz(dA) == nnz(A) && issparse(dA)
    @test same(dA, A) && same(S(A'), A') && same(copy(dA'), A')
    @test all(Other -> same(Other(dA), A), FORMATS)
    @test S{ComplexF32, Int32}(A) isa S{ComplexF32, Int32} && same(S{Float32, Int32}(dA), A)
    @test Matrix(dA) == Array(oneMatrix(dA)) == A && collect(dA') == A'
    @test same(S(Matrix(A)), A) && nnz(@inferred sparse(oneMatrix(dA))) == count(!iszero, A)
    @test Array.(findnz(dA)) == findnz(A)
    @test oneAPIRs.@allowscalar(all(I -> dA[I] == A[I], CartesianIndices((3, 40))))
    @test all(k -> Array(diag(dA, k)) == diag(A, k), (-2, 0, 38))
end

@testset "a block of a host's sparse matrix is copied into a dense one" begin
    A, to, from = uneven(Float32), CartesianIndices((2:3, 1:4)), CartesianIndices((1:2, 3:6))
    @test agrees(dense -> copyto!(dense, to, A, from), ones(Float32, 3, 4))
end

@testset "nothing is made dense unasked" begin
    A = sparse(1.0f0I, 90_000, 90_000)
    for B in (oneArray(A), oneArray(A'), oneArray(Symmetric(A)), oneArray(oneArray(A)))
        @test B isa oneSparseMatrixCSC{Float32} && nnz(B) == 90_000
    end
    dA = oneArray(A)
    for dense in (() -> dA * dA, () -> dA .+ 1, () -> dA[:, :], () -> dA .* oneAPIRs.rand(90_000))
        @test_throws "for a sparse matrix on the device" dense()
    end
    @test_throws "for a sparse matrix on the device" maximum(dA)
    @test convert(oneArray, A[1:2, 1:2]) isa oneMatrix{Float32}
end

@testset "scaling" begin
    A, left, right = uneven(Float32), sample(Float32, 7), sample(Float32, 40)
    dA = oneSparseMatrixCSR(A)
    @test same(2dA, 2A) && same(-dA' / 2, -A' / 2)
    @test same(Diagonal(oneArray(left)) * dA, Diagonal(left) * A)
    @test same(rmul!(copy(dA), Diagonal(oneArray(right))), A * Diagonal(right))
    @test norm(dA) ≈ norm(A) && same(zero(dA), zero(A))
    # The first product remembers the transposed pattern, and the second must see the new values.
    dA' * oneArray(left)
    rmul!(dA, 2)
    dA .*= 3
    nonzeros(dA) .*= 2
    @test Array(dA' * oneArray(left)) == 12A' * left
end

@testset "sums of matrices with other patterns" begin
    A, B = uneven(Float32), sparse(1.0f0I, 40, 7)
    dA, dB = oneSparseMatrixCSR(A), oneSparseMatrixCSR(B)
    total = dA + dB'
    @test same(total, A + B') && total != dA
    @test same(total .-= dB', A) && total == dA
    @test_throws "cannot gain an entry" dA .+= dB'
    @test_throws DimensionMismatch dA .+ dB
    square = A[:, 1:7]
    dA = oneSparseMatrixCSR(square)
    @test same(dA - 2.0f0I, square - 2I) && same(2.0f0I - dA, 2I - square)
    @test !issymmetric(dA) && ishermitian(dA + dA')
end

@testset "sums of elements" begin
    A, x, y = uneven(Float32), sample(Float32, 7), sample(Float32, 40)
    dA = oneSparseMatrixCSR(A)
    @test sum(dA) == sum(A) && all(dims -> Array(sum(dA; dims)) == sum(A; dims), 1:2)
    @test dot(oneArray(x), dA, oneArray(y)) == dot(x, A, y)
end

@testset "a first product inside a capture leaves the matrix usable before the replay" begin
    A, x = uneven(Float32), sample(Float32, 7)
    dA, dx, dy = oneSparseMatrixCSR(A), oneArray(x), oneAPIRs.zeros(Float32, 40)
    graph = oneAPIRs.capture(() -> mul!(dy, dA', dx))
    @test Array(dA' * dx) == A' * x
    oneAPIRs.replay(graph)
    @test Array(dy) == A' * x
end

function row_sums!(sums, (; A))
    i = get_global_id()
    sums[i] = sum(k -> nonzeros(A)[k] * A.colVal[k], nzrange(A, i); init = 0.0f0) + A[i, 1]
    return
end

@testset "in a kernel" begin
    A, sums = uneven(Float32), oneAPIRs.zeros(Float32, 7)
    @oneapi items = 7 row_sums!(sums, (; A = oneSparseMatrixCSR(A)))
    @test Array(sums) == A * (1:40) + A[:, 1]
end

@testset "copies are independent" for S in FORMATS
    A = uneven(Float32)
    dA, io = S(A), IOBuffer()
    dA * oneAPIRs.ones(Float32, 40)
    serialize(io, (dA, dA))
    first, second = deserialize(seekstart(io))
    copies = (first, copy(dA), deepcopy(dA))
    fill!(nonzeros(dA), 0)
    oneAPIRs.unsafe_free!(dA)
    @test first === second && all(B -> B isa S && same(B, A), copies)
    @test all(B -> Array(B * oneAPIRs.ones(Float32, 40)) == A * ones(40), copies)
    @test_throws "freed" dA * oneAPIRs.ones(Float32, 40)
end

@testset "showing" begin
    dA = oneSparseMatrixCSR(sparse([1, 10], [2, 1], Float32[1.5, -2], 10, 3))
    title = "10×3 $(oneSparseMatrixCSR{Float32, Int}) with 2 stored entries"
    @test repr(dA) == title
    @test repr("text/plain", dA) == "$title:\n  [ 1, 2]  =  1.5\n  [10, 1]  =  -2.0"
    @test endswith(repr("text/plain", dA'), "[2,  1]  =  1.5\n  [1, 10]  =  -2.0")
    screen = IOContext(stdout, :limit => true, :displaysize => (12, 80))
    text = repr("text/plain", oneArray(sparse(1.0f0I, 99, 99)); context = screen)
    @test count('\n', text) == 7 && occursin('⋮', text) && endswith(text, "[99, 99]  =  1.0")
end

@testset "bad input" begin
    make(pointers, indices) = oneSparseMatrixCSR(pointers, indices, ones(Float32, 3), (2, 3))
    @test Matrix(make([1, 3, 4], [1, 3, 2])) == [1 0 1; 0 1 0]
    for pointers in ([0, 2, 3], [1, 5, 4], [1, 3, 3])
        @test_throws "the pointers must" make(pointers, [1, 2, 3])
    end
    @test_throws "outside the matrix" make([1, 3, 4], [1, 4, 2])
    @test_throws "must ascend" make([1, 3, 4], [3, 3, 2])
    @test_throws "needs 3 pointers" make([1, 4], [1, 2, 3])
    @test_throws "Int8 cannot index" oneSparseMatrixCSR{Float32, Int8}(spzeros(200, 2))
    dA = make([1, 3, 4], [1, 3, 2])
    @test_throws DimensionMismatch dA * oneAPIRs.ones(Float32, 2)
    @test_throws "cannot mix a host array" dA * ones(Float32, 3)
    @test_throws "cannot gain an entry" oneAPIRs.@allowscalar dA[1, 2] = 1
    resize!(nonzeros(dA), 1)
    @test_throws "resized" dA * oneAPIRs.ones(Float32, 3)
end

@testset "SparseArrays is loaded only by those who ask" begin
    loaded = "using oneAPIRs; print(any(m -> nameof(m) === :SparseArrays, values(Base.loaded_modules)))"
    @test startswith(julia_output(loaded), "false")
end

if has_packages("Adapt")
    @eval using Adapt
    @testset "adapt" begin
        A = uneven(Float32)
        moved = adapt(oneArray, (A, A'))
        @test moved isa Tuple{oneSparseMatrixCSC{Float32}, Adjoint{Float32, <:oneSparseMatrixCSC}}
        @test adapt(oneArray, moved[1]) === moved[1]
        @test adapt(oneArray{ComplexF32}, A) isa oneSparseMatrixCSC{ComplexF32}
        @test adapt(Array, moved[1])::SparseMatrixCSC == A
    end
end
