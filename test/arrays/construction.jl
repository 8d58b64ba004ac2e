# Making arrays, and moving their elements.

using oneAPIRs, Test
using LinearAlgebra: LinearAlgebra
using oneAPIRs: @allowscalar, unsafe_free!
include("../support/arrays.jl")
include("../support/child.jl")

@testset "constructors keep the values, and convert them" begin
    for T in (Bool, Int8, Int64, Int128, Float16, Float32, ComplexF64), n in (0, 1, 257)
        x = sample(T, n)
        @test oneArray(x) isa oneArray{T, 1, oneL0.DeviceBuffer}
        @test Array(oneArray(x)) == x
    end
    @test Array(oneArray(2:3:11)) == [2, 5, 8, 11]
    @test Array(oneArray(0.0f0:0.1f0:1.0f0)) == collect(0.0f0:0.1f0:1.0f0)
    @test Array(oneArray(trues(2, 3))) == trues(2, 3)
    @test Array(oneArray(view([1 2; 3 4]', :, 2))) == [3, 4]
    @test Array(oneArray(LinearAlgebra.UpperTriangular([1 2; 3 4]))) == [1 2; 0 4]
    @test collect(oneMatrix{Float32}([1 2; 3 4])) isa Matrix{Float32}
    @test Array{Float64}(oneVector([1, 2])) == [1.0, 2.0]
    @test Array(oneArray{Float32}(oneArray([1, 2]))) == [1.0f0, 2.0f0]
    @test size(oneArray{Int}(undef, 0x02, Int32(3))) ==
        size(oneMatrix{Int}(undef, (2, 3))) ==
        (2, 3)
    @test device(oneArray([1])') === device() && context(oneArray([1])) == context()
    @test size(oneVector{Int}()) == (0,)
    @test oneArray(sum, [1, 2]) == 3
    @test_throws InexactError oneArray{Int}([1.5])
end

@testset "a constructor copies and `convert` does not" begin
    a = oneArray([1, 2])
    @test convert(oneArray, a) === convert(oneVector{Int}, a) === a
    @test convert(oneArray{Float32}, [1, 2]) isa oneVector{Float32}
    for b in (oneArray(a), copy(a), deepcopy(a))
        fill!(b, 0)
        @test Array(a) == [1, 2]
    end
    first, second = deepcopy((a, a))
    @test first === second && first !== a && Array(first) == [1, 2]
end

@testset "impossible arrays are refused" begin
    @test_throws "isbits" oneArray(["a"])
    @test_throws "isbits" oneArray{Union{Int, Missing}}(undef, 1)
    @test_throws "kind of memory" oneArray{Int, 1, Int}(undef, 1)
    @test_throws ArgumentError oneArray{Int}(undef, -1)
    @test_throws ArgumentError oneArray{Int}(undef, -1, -1)
    @test_throws ArgumentError oneArray{Int}(undef, 1 << 32, 1 << 32)
    @test_throws ArgumentError oneArray{Int}(undef, 1 << 61)
end

@testset "zero dimensions, and elements of no size" begin
    a = oneArray(fill(3))
    @test size(a) == () && Array(a) == fill(3) && sum(a) == 3
    @test a .+ 1 === 4
    @test agrees(x -> x .= x .* 2, fill(3))
    @test agrees(x -> map(-, x), fill(3))
    @test Array(fill!(oneArray{Nothing}(undef, 3), nothing)) == fill(nothing, 3)
end

@testset "fill! takes any isbits value" begin
    for value in (
            true,
            Int16(258),
            1.5f0,
            Int128(3) << 90,
            (0x01, 0x02, 0x03),
            Record(1, 2, 3),
            'λ',
        )
        @test all(n -> Array(oneAPIRs.fill(value, n)) == fill(value, n), (0, 1, 257))
    end
    @test agrees(a -> (fill!(view(a, 1:3), 258); a), zeros(Int16, 4))
    @test agrees(a -> (fill!(view(a, 2, :), 7); a), zeros(Int16, 3, 3))
    @test Array(oneAPIRs.zeros(2, 3)) == zeros(2, 3) && eltype(oneAPIRs.ones(1)) === Float64
    @test Array(oneAPIRs.ones(Int8, (2, 2))) == ones(Int8, 2, 2)
    @test agrees(zero, [1 2])
    @test fails_alike(a -> fill!(a, 1.5), [1])
end

@testset "copyto! between any two places" begin
    x, y = sample(Int32, 6, 5), sample(Int32, 40)
    whole(a) = a
    strided(a) = view(a, 2:2:size(a, 1), :)
    for place in (whole, strided), dest_on_device in (true, false), source_on_device in (
            true,
            false,
        )
        move(a, on_device) = on_device ? oneArray(a) : copy(a)
        into, expected = move(x, dest_on_device), copy(x)
        copyto!(place(into), 3, move(y, source_on_device), 20, 9)
        copyto!(place(expected), 3, y, 20, 9)
        @test Array(into) == expected
        out = copyto!(move(y, dest_on_device), 2, place(move(x, source_on_device)), 4, 11)
        @test Array(out) == copyto!(copy(y), 2, place(x), 4, 11)
    end
    @test agrees(copyto!, zeros(Float32, 40), x)
    @test agrees((a, b) -> copyto!(a, b'), zeros(Int32, 5, 6), x)
    @test agrees((a, b) -> copyto!(PermutedDimsArray(a, (2, 1)), b), zeros(Int32, 5, 6), x)
    @test agrees(a -> copyto!(a, CartesianIndices((1:2, 1:2)), a, CartesianIndices((2:3, 2:3))), x)
    block = CartesianIndices((2:3, 1:2))
    @test copyto!(zeros(2, 2), CartesianIndices((2, 2)), oneArray(x), block) == x[block]
    @test copyto!(zeros(3), oneArray([1, 2])) == [1, 2, 0]
    @test agrees(a -> copyto!(a, 3, a, 1, 30), y)
    @test agrees(a -> copyto!(a, 1, a, 3, 30), y)
    @test fails_alike(copyto!, [1], [1, 2])
    @test fails_alike((a, b) -> copyto!(a, 0, b, 1, 1), [1], [1])
    @test fails_alike((a, b) -> copyto!(a, 1, b, 2, 1), [1], [1])
    @test fails_alike((a, b) -> copyto!(a, 1, b, 1, -1), [1], [1])
    @test_throws BoundsError copyto!(oneArray([1, 2]), 2, [1, 2], 2, typemax(Int))
end

@testset "vectors grow and shrink" begin
    unsafe_free!(oneArray(collect(1:100)))
    a = resize!(oneArray([1, 2, 3]), 1000)
    @test length(a) == 1000 && Array(a[1:3]) == [1, 2, 3]
    @test Array(resize!(a, 2)) == [1, 2]
    @test Array(append!(a, [3.0], 4:5, oneArray(Int32[6]), (i for i in 7:7))) == 1:7
    @test Array(push!(append!(a, a), 8, 9)) == [1:7; 1:9]
    @test_throws InexactError append!(a, [1.5])
    @test length(a) == 16 && isempty(empty!(a))
    @test fails_alike(a -> resize!(a, -1), [1])

    for change in (
            a -> prepend!(a, a),
            a -> pushfirst!(prepend!(a, 7:9), 5, 6),
            a -> insert!(insert!(a, 4, 7), 2, 8),
            a -> deleteat!(deleteat!(deleteat!(a, 9:8), 2:3), 1),
            a -> (pop!(a), popfirst!(a), a),
            a -> (popat!(a, 2), a),
            a -> deleteat!(deleteat!(a, Int[]), [1, 3]),
            a -> deleteat!(a, a .> 2),
            a -> keepat!(keepat!(a, [true, false, true]), 2),
            a -> keepat!(a, findall(isodd, a)),
        )
        @test agrees(change, [1, 2, 3])
    end
    for change in (
            a -> insert!(a, 5, 0),
            a -> insert!(a, 0, 0),
            a -> deleteat!(a, 3:4),
            a -> deleteat!(a, [2, 2]),
            a -> deleteat!(a, [4]),
            a -> keepat!(a, [true]),
            a -> popat!(a, 0),
        )
        @test fails_alike(change, [1, 2, 3])
    end
    @test fails_alike(pop!, Int[])

    whole = oneArray([1, 2, 3, 4])
    @test Array(append!(view(whole, 1:2), [9])) == [1, 2, 9]
    @test Array(whole) == 1:4
end

@testset "a freed array says so, and its views live on" begin
    a = oneArray([1, 2, 3])
    tail = view(a, 2:3)
    unsafe_free!(a)
    unsafe_free!(a)
    @test_throws "unsafe_free!" Array(a)
    @test_throws "unsafe_free!" a .+ 1
    GC.gc()
    @test Array(tail) == [2, 3]
    b = oneArray([1, 2, 3])
    unsafe_free!(view(b, 1:2))
    @test Array(b) == 1:3
end

@testset "device memory is indexed only on request" begin
    a = oneArray([1 2; 3 4])
    @test_throws "scalar indexing" a[1]
    @test_throws "scalar indexing" a[1, 2] = 0
    @test_throws "scalar indexing" foreach(identity, a)
    @allowscalar corner = a[2, 2]
    @allowscalar a[1, 2] = corner + 1.0
    @test Array(a) == [1 5; 3 4]
    @test_throws BoundsError @allowscalar a[5]
    @test_throws "scalar indexing" a[1]
end

@testset "at the REPL that is a warning" begin
    result = run_julia("using oneAPIRs; print(oneArray([7])[1]); exit()"; flags = ["-i"])
    @test result.ok && result.out == "7" && occursin("Warning: scalar indexing", result.err)
end

@testset "$B is visible to the host" for B in (oneL0.SharedBuffer, oneL0.HostBuffer)
    a = oneVector{Int, B}([1, 2, 3])
    @test (is_device(a), is_shared(a), is_host(a)) ==
        (false, B === oneL0.SharedBuffer, B === oneL0.HostBuffer)
    a .+= 1
    a[1] = a[3]
    @test unsafe_wrap(Array, a) == [4, 3, 4]
    @test unsafe_load(pointer(a, 2; type = oneL0.HostBuffer)) == 3
    @test typeof(a .+ 1) === typeof(similar(a)) === typeof(a[2:3]) === typeof(a)
    @test is_shared(a .+ oneArray([1, 2, 3]))
end

@testset "raw pointers" begin
    a = oneArray(Int32[1, 2, 3, 4, 5, 6])
    GC.@preserve a begin
        @test pointer(a, 3) - pointer(a) == 8 && pointer(view(a, 2:3)) == pointer(a, 2)
        wrapped = unsafe_wrap(oneArray, pointer(a, 3), (2, 2))
        fill!(wrapped, 0)
        unsafe_free!(wrapped)
        @test Array(a) == [1, 2, 0, 0, 0, 0]
        @test Array(unsafe_wrap(oneVector{Int32}, pointer(a), 2)) == [1, 2]
        @test_throws "aligned" unsafe_wrap(oneArray, pointer(a) + 1, 1)
    end
    @test_throws "device memory" Base.unsafe_convert(Ptr{Int32}, a)
    @test_throws "device memory" unsafe_wrap(Array, a)
end

@testset "arrays print as Base's do" begin
    function body(x, context...)
        return last(split(
            sprint(show, MIME"text/plain"(), x; context = (:limit => true, context...)),
            '\n';
            limit = 2,
        ))
    end
    for x in ([1.5, 2], [1 2; 3 4], reshape(1:8, 2, 2, 2) .+ 0, Int32[1, 2], fill(1))
        @test repr(oneArray(x)) == repr(x)
        @test body(oneArray(x)) == body(x)
    end
    @test repr(oneArray(Int[])) == "Int64[]"
    @test body(view(oneArray([1 2; 3 4])', 1, :)) == body([1, 3])
    @test body(oneAPIRs.fill(0x07, 1 << 27), :displaysize => (10, 80)) ==
        body(fill(0x07, 100), :displaysize => (10, 80))
    @test summary(oneArray([1 2])) == "1×2 $(oneArray{Int, 2, oneL0.DeviceBuffer})"
end

@testset "no method is ambiguous with one of Base's" begin
    # This process may have loaded other packages.
    code = "using oneAPIRs, Test; foreach(println, detect_ambiguities(oneAPIRs; recursive = true))"
    @test julia_output(code) == ""
end
