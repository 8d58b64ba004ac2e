# Scans, searches, sorting, random numbers and linear algebra on other packages' wrappers.

using oneAPIRs, LinearAlgebra, Random, Test
include("../support/arrays.jl")

"Holds its elements back to front, and makes more of its own kind."
struct Mirrored{T, N, A <: AbstractArray{T, N}} <: AbstractArray{T, N}
    data::A
end

Base.size(a::Mirrored) = size(a.data)
Base.parent(a::Mirrored) = a.data
Base.IndexStyle(::Type{<:Mirrored}) = IndexLinear()
Base.getindex(a::Mirrored, i::Int) = a.data[end + 1 - i]
Base.setindex!(a::Mirrored, x, i::Int) = (a.data[end + 1 - i] = x)
Base.similar(a::Mirrored, ::Type{T}, dims::Dims) where {T} = Mirrored(similar(a.data, T, dims))

"Counts from zero."
struct FromZero{T, A <: AbstractVector{T}} <: AbstractVector{T}
    data::A
end

Base.size(a::FromZero) = size(a.data)
Base.axes(a::FromZero) = (Base.IdentityUnitRange(0:(length(a) - 1)),)
Base.parent(a::FromZero) = a.data
Base.getindex(a::FromZero, i::Int) = a.data[i + 1]
Base.setindex!(a::FromZero, x, i::Int) = (a.data[i + 1] = x)
Base.similar(a::FromZero, ::Type{T}) where {T} = FromZero(similar(a.data, T))

"Is strided, so that LinearAlgebra would hand it to BLAS, as it would a `ComponentArray`."
struct Contiguous{T, N, A <: AbstractArray{T, N}} <: DenseArray{T, N}
    data::A
end

Base.size(a::Contiguous) = size(a.data)
Base.parent(a::Contiguous) = a.data
Base.IndexStyle(::Type{<:Contiguous}) = IndexLinear()
Base.getindex(a::Contiguous, i::Int) = a.data[i]
Base.setindex!(a::Contiguous, x, i::Int) = (a.data[i] = x)
Base.elsize(::Type{<:Contiguous{T}}) where {T} = sizeof(T)
Base.cconvert(P::Type{<:Ptr}, a::Contiguous) = Base.cconvert(P, a.data)

oneAPIRs.adopt_wrappers()

const A, B, X, Y = sample(Float32, 5, 5),
    sample(Float32, 5, 5),
    sample(Float32, 5),
    sample(Float32, 5)

"Whether `f!` returns its wrapper of `data`, and changes the elements as on the host."
function changes_alike(f!, wrap, data, others...)
    return agrees(data, others...; equal = ==) do a, rest...
        w = wrap(a)
        return f!(w, rest...) === w, a
    end
end

@testset "vectors in a $wrap" for wrap in (Mirrored, FromZero, Contiguous)
    @test changes_alike(w -> clamp!(w, -2, 3), wrap, X)
    @test changes_alike(w -> replace!(w, X[2] => 100), wrap, X)
    @test changes_alike(reverse!, wrap, X)
    @test changes_alike(w -> reverse!(w, 2, 4), wrap, X)
    @test changes_alike(w -> circshift!(w, 2), wrap, X)
    @test changes_alike(w -> sort!(w; by = abs, rev = true), wrap, X)
    @test changes_alike((w, y) -> cumsum!(w, wrap(y)), wrap, X, Y)
    @test changes_alike((w, y) -> accumulate!(max, w, wrap(y); init = 0), wrap, X, Y)
    @test changes_alike(w -> lmul!(3, rdiv!(rmul!(ldiv!(2, w), 8), 4)), wrap, X)
    @test changes_alike((w, y) -> axpby!(2, wrap(y), 3, axpy!(-1, y, w)), wrap, X, Y)
    @test agrees((x, y) -> axpy!(2, wrap(x), axpby!(3, wrap(x), 4, y)), X, Y)

    for f in (cumsum, sort, w -> reverse(w, 1, 3))
        @test agrees(x -> copyto!(similar(x), f(wrap(x))), X; equal = ==)
    end
    @test agrees(x -> (argmax(abs, wrap(x)), argmin(abs, wrap(x)), issorted(wrap(x))), X)
    @test agrees(x -> (partialsort!(wrap(x), 2), allunique(wrap(x))), X)
    @test Array(unique(wrap(oneArray([3, 1, 3, 2, 1])))) == unique(wrap([3, 1, 3, 2, 1]))
    @test agrees(Float32[1, 2, 2, 2, 1]) do x
        w = sort!(wrap(x))
        return searchsortedfirst(w, 2), searchsortedlast(w, 1), first(searchsorted(w, 2))
    end
    @test agrees([false, true, false, true, false]) do mask
        w = wrap(mask)
        return findfirst(w), findlast(w), findnext(w, 3), findprev(!, w, 3), findfirst(>(1), w)
    end
    @test isnothing(findfirst(wrap(oneArray(Bool[]))))
    @test agrees(x -> (isequal(wrap(x), wrap(copy(x))), isequal(x, wrap(x))), Float32[NaN, 1, -0.0])
    @test_throws BoundsError reverse!(wrap(oneArray(X)), 2, 6)
end

@testset "a result is of the wrapper's kind" begin
    w = Mirrored(oneArray(A))
    @test accumulate(+, w) isa Mirrored && sort(w; dims = 1) isa Mirrored
    @test axes(cumsum(FromZero(oneArray(X)))) == (0:4,)
    @test_throws DimensionMismatch cumsum!(FromZero(oneArray(X)), oneArray(Y))
end

@testset "matrices in a $wrap" for wrap in (Mirrored, Contiguous)
    @test changes_alike(w -> reverse!(w; dims = 2), wrap, A)
    @test changes_alike(w -> sort!(w; dims = 2), wrap, A)
    @test agrees(a -> (accumulate(+, wrap(a)), cumsum(wrap(a); dims = 2)), A; equal = ==)
    @test agrees(a -> (sort(wrap(a); dims = 1), sortperm(wrap(a); dims = 2)), A)
    @test agrees(a -> (findfirst(>(0), wrap(a)), findlast(<(0), wrap(a))), A)
    @test agrees(x -> (sortperm(wrap(x)), vcat(7, wrap(x))), X)
    @test nearly_agrees(x -> normalize(wrap(x)), X)
end

@testset "products with a $wrap" for wrap in (Mirrored, Contiguous)
    @test agrees((a, x) -> (wrap(a) * x, a * wrap(x), wrap(a) * wrap(x)), A, X; equal = ==)
    @test agrees((a, b) -> (wrap(a) * b, a' * wrap(b)), A, B; equal = ==)
    @test changes_alike((w, a, y) -> mul!(w, a, wrap(y), 2, 3), wrap, X, A, Y)
    @test changes_alike((w, b) -> mul!(w, b, b), wrap, A, B)
    @testset "$Kind" for Kind in (Diagonal, Symmetric, UpperTriangular)
        @test changes_alike((w, a, y) -> mul!(w, Kind(a), wrap(y)), wrap, X, A, Y)
    end
    @test_throws DimensionMismatch oneArray(A) * wrap(oneArray(X[1:4]))
end

@testset "a product refuses offset axes" begin
    @test_throws "offset axes" mul!(oneArray(Y), oneArray(A), FromZero(oneArray(X)))
end

@testset "a wrapper gets the random numbers that an array would" begin
    function draws(fill_it!, T)
        dense, w = oneVector{T}(undef, 100), FromZero(oneVector{T}(undef, 100))
        oneAPIRs.seed!(1)
        fill_it!(dense)
        oneAPIRs.seed!(1)
        return fill_it!(w) === w && parent(w) == dense && !allequal(dense)
    end
    @test draws(rand!, Float32) && draws(randn!, Float32) && draws(a -> rand!(a, [2, 5, 7]), Int)
    @test draws(a -> rand!(Xoshiro(1), a, 1:6), Int) && draws(a -> randn!(Xoshiro(1), a), Float32)
    @test draws(a -> rand!(MersenneTwister(1), a), Float32)
end

@testset "a stack of wrappers on the host keeps Base's methods" begin
    bytes = Contiguous(Contiguous(UInt8[1, 2, 3]))
    @test findnext(==(0x02), bytes, 1) == 2 && findprev(==(0x03), bytes, 3) == 3
    stack = Mirrored(Mirrored(copy(X)))
    @test sort(stack; rev = true) == sort(X; rev = true) && A * stack == A * X
    @test @inferred(rmul!(stack, 2)) == 2X
    @test rand!(MersenneTwister(1), Mirrored(Mirrored(zeros(3)))) isa Mirrored
    adopted = mapreduce(method -> method.defined, vcat, oneAPIRs.oneArrays.ADOPTING)
    @test length(adopted) > 100
    @test isempty(filter(pair -> any(in(adopted), pair), detect_ambiguities(oneAPIRs.oneArrays)))
end
