# Wrappers of any depth and from any package, on types that stand for those of real packages.

using oneAPIRs, LinearAlgebra, Statistics, Test
include("../support/arrays.jl")
include("../support/child.jl")

"Forwards `BroadcastStyle` alone, and is indexed by subscripts."
struct Styled{T, N, A <: AbstractArray{T, N}} <: AbstractArray{T, N}
    data::A
end

Base.size(a::Styled) = size(a.data)
Base.getindex(a::Styled{T, N}, I::Vararg{Int, N}) where {T, N} = a.data[I...]
Base.setindex!(a::Styled{T, N}, x, I::Vararg{Int, N}) where {T, N} = (a.data[I...] = x)
Broadcast.BroadcastStyle(::Type{Styled{T, N, A}}) where {T, N, A} = Broadcast.BroadcastStyle(A)

"Forwards `parent` alone, is indexed linearly, and has other elements than its parent."
struct Negated{T, N, A <: AbstractArray{T, N}} <: AbstractArray{T, N}
    data::A
end

Base.size(a::Negated) = size(a.data)
Base.parent(a::Negated) = a.data
Base.IndexStyle(::Type{<:Negated}) = IndexLinear()
Base.getindex(a::Negated, i::Int) = -a.data[i]
Base.setindex!(a::Negated, x, i::Int) = (a.data[i] = -x)

"Keeps its elements' parts in a tuple of arrays, as a `StructArray` does."
struct Planes{T, C <: Tuple} <: AbstractVector{Complex{T}}
    parts::C
end

Planes(re, im) = Planes{eltype(re), typeof((re, im))}((re, im))
Base.size(a::Planes) = size(a.parts[1])
Base.getindex(a::Planes, i::Int) = complex(a.parts[1][i], a.parts[2][i])
Base.setindex!(a::Planes, z, i::Int) = ((a.parts[1][i], a.parts[2][i]) = reim(z))
Broadcast.BroadcastStyle(::Type{Planes{T, C}}) where {T, C} = Broadcast.BroadcastStyle(fieldtype(
    C,
    1,
))

"An isbits array with a style of its own, as an `SVector` is."
struct Triple <: AbstractVector{Float32}
    data::NTuple{3, Float32}
end

Base.size(::Triple) = (3,)
Base.getindex(a::Triple, i::Int) = a.data[i]
Broadcast.BroadcastStyle(::Type{Triple}) = Broadcast.ArrayStyle{Triple}()

const A = sample(Float32, 4, 4)

# An allocation is all that it takes to adopt the types above.
oneArray(A)

"Is defined once the others have been adopted."
struct Later{T, N, A <: AbstractArray{T, N}} <: AbstractArray{T, N}
    data::A
end

Base.size(a::Later) = size(a.data)
Base.parent(a::Later) = a.data
Base.getindex(a::Later{T, N}, I::Vararg{Int, N}) where {T, N} = a.data[I...]
Base.setindex!(a::Later{T, N}, x, I::Vararg{Int, N}) where {T, N} = (a.data[I...] = x)
Base.:(==)(::Later{Int8}, ::AbstractArray) = missing
LinearAlgebra.norm(::Later, p::Real) = -p
Base.similar(a::Later, T::Type, dims::Int...) = similar(a.data, T, dims)
Base.fill!(a::Later{<:Any, <:Any, <:oneArray}, x) = :own
oneArray(A)

body(a) = last(split(repr(MIME("text/plain"), a), '\n'; limit = 2))

@testset "reading $name" for (name, wrap) in (
        "a style" => Styled,
        "a parent" => Negated,
        "a stack of Base's" => a -> reshape(view(a', 4:-1:1, :), 2, 8)',
        "views by index arrays, and by fewer indices than their parents take" =>
            a -> view(view(view(view(a, [1, 2, 4], :), [3, 1], :), [2, 1], [4, 2]), [3 2; 1 4]),
        "a mixed stack" => a -> Negated(Styled(view(a, :, [2, 1, 4, 3]))),
        "a stack of five" => a -> Styled(Negated(Negated(Styled(Negated(a'))))),
        "an earlier wrapper around a later one" => a -> Negated(Later(a)),
        "a Tridiagonal" => a -> Tridiagonal(a[1:3], a[5:8], a[9:11]),
    )
    @test agrees(a -> wrap(a) .+ (wrap(a) .* 2), A; equal = ==)
    @test agrees(a -> (sum(wrap(a)), sum(wrap(a); dims = 2), count(>(0), wrap(a))), A; equal = ==)
    @test agrees(a -> wrap(a)[2:2, [2, 1]], A)
    device, host = wrap(oneArray(A)), wrap(A)
    @test Array(device) == collect(device) == host
    @test device == host[:, :] && device == device
    @test body(device) == body(host)
end

@testset "writing through $wrap" for wrap in (Styled, Negated, Styled ∘ Negated ∘ Styled)
    @test agrees(a -> (wrap(a) .= wrap(a) .* 2 .+ copy(a'); a), A)
    @test agrees(a -> (wrap(a)[2:3, 1] = Float32[1, 2]; a), A)
    @test agrees(a -> (copyto!(wrap(a), A'); fill!(view(wrap(a), 1, :), 7); a), A)
    @test agrees(a -> (copy(wrap(a)), copy(wrap(a)'), findmax(wrap(a)), dot(wrap(a), a)), A)
end

@testset "statistics and other reductions of a wrapper" begin
    for statistic in (mean, std, median)
        @test nearly_agrees(a -> statistic(Styled(a)), A)
        @test nearly_agrees(a -> statistic(Negated(Later(a)); dims = 2), A)
    end
    @test agrees(a -> (-A[2] in Negated(a), 99 in Negated(a), allequal(Negated(a))), A)
    @test allequal(Negated(oneAPIRs.ones(Float32, 3)))
    @test agrees(a -> findmin(Negated(a); dims = 1), A)
end

@testset "a wrapper as an index, and as the target of `map!` and of a block's copy" begin
    @test agrees(a -> a[Styled(a .> 0)], A)
    @test agrees((a, i) -> (a[Negated(i), 1] .= 9; a), A, [-1, -3])
    @test_throws BoundsError oneArray(A)[Negated(oneArray([1]))]
    @test agrees(a -> (map!(abs2, Negated(a), Styled(a)); map!(+, Negated(a), a, a); a), A)
    to, from = CartesianIndices((1:2, 2:3)), CartesianIndices((3:4, 1:2))
    @test agrees(a -> (copyto!(Negated(a), to, Styled(copy(a)), from); a), A)
end

@testset "a wrapper keeps its own methods, and only those" begin
    @test norm(Later(oneArray(A)), 3) == -3
    @test norm(Later(oneArray(A))) ≈ norm(A)
    @test similar(Later(oneArray(A)), Int32, (2,)) isa oneVector{Int32}
    @test fill!(Later(oneArray(A)), 1) === :own
    @test ismissing(Later(oneArray(Int8[1])) == [1])
    @test agrees(a -> (fill!(Later(Negated(a)), 1); a), A)
end

"Gets its methods once it has been adopted, as it might at the REPL."
struct Unfinished{T, N, A <: AbstractArray{T, N}} <: AbstractArray{T, N}
    data::A
end

Base.size(a::Unfinished) = size(a.data)
Base.parent(a::Unfinished) = a.data
Base.getindex(a::Unfinished{T, N}, I::Vararg{Int, N}) where {T, N} = a.data[I...]

const UNFINISHED = (Unfinished(oneArray(A)), Unfinished(Negated(A)), Unfinished(A))
unfinished_norms() = map(norm, UNFINISHED)

@testset "a method is not hidden by an adoption that came before it" begin
    @test all(≈(norm(A)), unfinished_norms())
    @eval LinearAlgebra.norm(::Unfinished) = -1
    @test invokelatest(unfinished_norms) == (-1, -1, -1)
    # This one is more specific than ours in one argument, and less so in the other.
    @eval Base.fill!(::Unfinished, ::Symbol) = :filled
    oneArray(A)
    @test all(a -> invokelatest(fill!, a, :x) === :filled, UNFINISHED)
end

struct Wildcard end

"An axis that knows its array."
struct AxisOf{A} <: AbstractUnitRange{Int}
    array::A
end

Base.parent(axis::AxisOf) = axis.array
Base.first(::AxisOf) = 1
Base.last(axis::AxisOf) = length(axis.array)
Base.in(::Wildcard, ::AbstractArray) = :matched
oneArray(A)

@testset "adoption makes no call ambiguous" begin
    @test in(Wildcard(), Negated(Later(A))) === in(Wildcard(), Negated(oneArray(A))) === :matched
    @test 16 in AxisOf(Negated(A)) && !(17 in AxisOf(oneArray(A)))
end

@testset "each wrapper holds all those adopted after it" begin
    @test agrees(a -> sum(Styled(Negated(Later(Unfinished(a)))); dims = 1), A; equal = ==)
end

@testset "functions of several arrays take different wrappers" begin
    @test agrees(a -> map(-, Negated(Later(a)), Styled(a')), A; equal = ==)
    @test agrees(a -> map(Complex, Negated(Later(a)), a), A; equal = ==)
    @test agrees(
        a -> (Styled(a) == Unfinished(a), Styled(a) == Negated(a), dot(Styled(a), Negated(a))),
        A,
    )
end

@testset "a kernel can wrap a stack of wrappers further" begin
    stack = Negated(Later(oneArray(A)))
    @test Array(map(i -> sum(view(stack', :, i)), oneArray(1:4))) == vec(sum(-A; dims = 2))
    @test @inferred(sum(stack)) == -sum(A)
end

@testset "a stack of wrappers around a host array stays on the host" begin
    stack = Negated(Later(Negated(A)))
    @test sum(stack; dims = 1) isa Matrix && stack .+ 1 isa Matrix && similar(stack) isa Matrix
    @test parent(view(stack, [2, 1], :)) === stack && parent(stack') === stack
    @test stack == A && map(+, stack, A) == 2A && norm(stack) ≈ norm(A)
    @test @inferred(sum(stack)) == sum(A) && @inferred(similar(stack, Int, (1,))) isa Vector
    @test copyto!(Negated(Negated(zero(A))), 1, oneArray(A), 1, 16) == A
    # Its elements may themselves be on the device.
    arrays = Negated(Negated([oneArray([1, 2]), oneArray([3, 4])]))
    @test Array(sum(arrays; init = oneArray([10, 20]))) == [14, 26]
end

@testset "a wrapper that overlaps the destination is read first" begin
    x = sample(Float32, 129, 129)
    a = oneArray(x)
    @test Array(a .= Styled(a')) == x'
end

@testset "a wrapper of several arrays" begin
    re, im = sample(Float32, 5), sample(Float32, 5)
    @test agrees((re, im) -> (z = Planes(re, im); z .= conj.(z) .* 2; (sum(z), re, im)), re, im)
    @test repr(Planes(oneArray(re), oneArray(im))) == repr(Planes(re, im))
end

@testset "a wrapper that is adopted too late says what to do" begin
    code = """
        using oneAPIRs
        struct Late{A} <: AbstractVector{Int}; data::A; end
        Base.size(a::Late) = size(a.data)
        Base.parent(a::Late) = a.data
        Base.getindex(a::Late, i::Int) = a.data[i]
        total() = sum(Late(oneArray([1, 2])))
        print(try total() catch failure; occursin("adopt_wrappers", failure.msg) end)
        print(total())
        """
    @test julia_output(code; flags = ["-O0"]) == "true3"
end

@testset "every function takes Base's deepest wrappers" begin
    deep(a) = vec(view(a', 1:3, 2:4))
    @test agrees(a -> (dot(deep(a), deep(a)), allunique(deep(a)), unique(deep(a))), A)
    @test agrees(a -> (axpy!(2, deep(copy(a)), deep(a)); a), A)
    @test agrees(a -> kron(a[:, 1], transpose(a)), A)
    @test agrees(a -> (issorted(a'), issorted(reshape(sort(vec(a)), 2, 8))), A)
    @test agrees(a -> reinterpret(Int32, PermutedDimsArray(view(a', :, 1:2), (2, 1)))[:, 2], A)
end

@testset "isbits arrays are arguments" begin
    t = Triple((1, 2, 3))
    @test Array(oneArray(A[1:3, :]) .* t) == A[1:3, :] .* [1, 2, 3]
    @test Array(t .+ oneArray(A[1:3])) == A[1:3] + [1, 2, 3]
end

@testset "result types are those of the device" begin
    counts, js = oneAPIRs.zeros(Int32, 1), oneArray([1, 2, 3])
    @test Array((j -> (oneAPIRs.@atomic counts[1] += Int32(1); 2j)).(js)) == [2, 4, 6]
    @test count(j -> (oneAPIRs.@atomic counts[1] += Int32(1); j > 1), js) == 2
    @test Array(counts) == [6]
    table = oneArray(A)
    @test_throws "holds no array" map(j -> view(table, :, j), js)
    mixed = ifelse.(table .> 0.5f0, table, 0)
    @test mixed isa oneMatrix{Float32} && Array(mixed) == ifelse.(A .> 0.5f0, A, 0)
    @test sum(x -> x > 0 ? x : 0, table) === sum(max.(A, 0))
end

@testset "joining and moving" begin
    v = A[:, 1]
    for f in (
            a -> [1.0f0; 2.0f0; a],
            a -> vcat(1:3, a),
            a -> hcat(1:4, v, a),
            a -> [a a;;; a a],
            a -> [1 2; a a],
            a -> cat(v, a; dims = (1, 2)),
            a -> a[[]],
            a -> a[Any[2, 1]],
            a -> getindex.(Ref(a), keys(a)),
            a -> mapslices(sum, [a a]; dims = 1),
            a -> mapslices(reverse, [a a]; dims = 1),
        )
        @test agrees(f, v)
    end
    host = zeros(Float32, 4, 2)
    host[:, 2] = oneArray(v)
    host[1:2] = oneArray(v[3:4])
    @test host == [[v[3:4]; 0; 0] v]
    io = IOBuffer()
    @test write(io, oneArray(A)') == sizeof(A)
    @test Array(read!(seekstart(io), oneAPIRs.zeros(Float32, 4, 4))) == A'
end

@testset "special matrices: $name" for (name, wrap) in (
        "Symmetric" => Symmetric,
        "Hermitian" => a -> Hermitian(a, :L),
        "UpperTriangular" => UpperTriangular,
        "UnitLowerTriangular" => a -> UnitLowerTriangular(a'),
    )
    Z = sample(ComplexF32, 4, 4)
    for f in (copy, S -> 2.0f0 * S, S -> S + I, S -> 2im * I - S, S -> copyto!(similar(S), S))
        @test agrees(a -> f(wrap(a)), Z; equal = ==)
    end
    @test agrees(a -> (sum(wrap(a)), wrap(a) == wrap(a), istriu(wrap(a))), Z; equal = ==)
    @test nearly_agrees(a -> norm(wrap(a)), Z)
    @test agrees(a -> (diag(wrap(a)), dot(a[:, 1], wrap(a), a[:, 2])), Z; equal = ==)
    @test agrees(a -> copyto!(zero(a), wrap(a)), Z; equal = ==)
    @test collect(wrap(oneArray(Z))) == wrap(Z)
end

@testset "special matrices in reductions: $name" for (name, wrap) in (
        "Symmetric" => Symmetric,
        "UpperHessenberg" => UpperHessenberg,
        "Bidiagonal" => a -> Bidiagonal(a[:, 1], a[1:3, 2], :L),
    )
    @test nearly_agrees(a -> mean(wrap(a); dims = 1), A) && nearly_agrees(a -> std(wrap(a)), A)
    @test nearly_agrees(a -> dot(wrap(a), wrap(copy(a'))), A)
    @test nearly_agrees(a -> mapreduce(*, +, wrap(a), a), A)
    @test agrees(a -> (wrap(a) == wrap(copy(a)), wrap(a) == wrap(a .+ 1)), A)
    @test agrees(a -> (fill!(wrap(a), 0) .+ a, zero(wrap(a)) .+ 1), A; equal = ==)
end

@testset "special matrices in searches, and scaled in place" begin
    @test agrees(a -> (findmax(Symmetric(a)), findmin(UpperTriangular(a); dims = 1)...), A)
    @test agrees(a -> mapreduce(abs, (x, y) -> max(x, y), Symmetric(a)), A)
    @test agrees(a -> lmul!(2, rmul!(Diagonal(a[:, 1]), 3)), A; equal = ==)
end

@testset "two Hermitian matrices have a real dot product" begin
    Z = sample(ComplexF32, 4, 4)
    product = dot(Hermitian(oneArray(Z)), Hermitian(oneArray(Z), :L))
    @test product isa Float32 && product ≈ dot(Hermitian(Z), Hermitian(Z, :L))
end

@testset "special matrices in products and triangles" begin
    d = Float32[1, 4, 9, 16]
    for f in (
            (a, d) -> mul!(a, Diagonal(d), Diagonal(d), 2, 3),
            (a, d) -> mul!(Diagonal(copy(d)), Diagonal(d), Diagonal(d)),
            (a, d) -> cholesky(Diagonal(d)).U,
            (a, d) -> kron(Diagonal(d), a),
            (a, d) -> mul!(a, 2, 3I, 4, 5),
            (a, d) -> Tridiagonal(d[1:3], d, d[2:4]) * d,
            (a, d) -> dot(d, Tridiagonal(d[1:3], d, d[2:4]), a[:, 1]),
            (a, d) -> dot(d, Symmetric(a), d) + dot(d, Bidiagonal(d, d[1:3], :U), d),
            (a, d) -> a * Bidiagonal(d, d[1:3], :L),
            (a, d) -> copytrito!(zero(a), a, 'L'),
            (a, d) -> hermitianpart(a),
            (a, d) -> LowerTriangular(a) * 3 / 2,
        )
        @test agrees(f, A, d; equal = ==)
    end
end

"A length, whose square is no length, as Unitful's quantities have it."
struct Metres <: Number
    value::Float32
end

Base.zero(::Type{Metres}) = Metres(0)
Base.one(::Type{Metres}) = 1.0f0
Base.float(x::Metres) = x
Base.:*(x::Real, y::Metres) = Metres(x * y.value)
Base.:/(x::Metres, y::Metres) = x.value / y.value
LinearAlgebra.norm(x::Metres) = Metres(abs(x.value))

@testset "a norm keeps the unit" begin
    @test norm(oneArray(Metres.([3, -4]))) === Metres(5)
end

@testset "oneAPI.jl's aliases" begin
    a = oneArray(A)
    @test a isa oneDenseMatrix{Float32} && view(a, 1:2, :) isa oneStridedMatrix{Float32}
    @test !(view(a, [1, 2], :) isa oneStridedArray) && !(A isa oneWrappedArray)
    @test all(w -> w isa oneWrappedVecOrMat{Float32}, (a', Symmetric(a), vec(view(a', 1:2, :))))
    @test oneVector(sum, [1, 2]) == oneArray{Int32}(sum, [1, 2]) == 3
end
