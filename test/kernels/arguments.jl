# What can be passed to a kernel, and how it arrives.

using oneAPIRs, Test

include("../support/kernels.jl")

struct Padded
    a::Int8
    b::Int64
    c::Bool
    d::Tuple{Int16, Float32}
    e::Int128
end

struct Optional
    value::Union{Nothing, Bool, Int32}
    after::UInt8
end

store!(out, value) = (out[1] = value; nothing)

@testset "a $(typeof(value)) arrives whole" for value in (
        (Int8(42),),
        Padded(-1, 2^40, true, (3, 4.5f0), Int128(7) << 100),
        (half = Float16(1.5), letter = '€', empty = nothing, number = 1.0f0 + 2im),
        CartesianIndices((2:3, 1:2:9)),
        ntuple(i -> Int16(i), 301),
    )
    out = oneArray{typeof(value)}(undef, 1)
    run_kernel(store!, out, value)
    @test Array(out)[1] === value
end

@testset "a union field arrives with its tag" begin
    unpack!(out, o) = (out[1] = (o.value isa Bool, something(o.value, -1), o.after); nothing)
    for (value, expected) in (
            nothing => (0, -1, 9),
            true => (1, 1, 9),
            Int32(70000) => (0, 70000, 9),
        )
        @test result_of(unpack!, [(0, 0, 0)], Optional(value, 9)) == [expected]
    end
end

@testset "types, functions, closures, Val and Ref" begin
    apply!(out, T, f, g, ::Val{N}, r) where {N} = (out[1] = f(g(T(N))) + r[]; nothing)
    offset = 10
    closure = let offset = offset, T = Int16
        x -> T(x + offset)
    end
    @test result_of(apply!, [0], Int8, -, closure, Val(3), Ref(100)) == [87]
end

@testset "a tuple of arrays is indexed at run time" begin
    pick!(out, arrays) = (i = get_global_id(); out[i] = arrays[i][1]; nothing)
    arrays = ntuple(i -> oneArray([10i]), 10)
    @test result_of(pick!, zeros(Int, 10), arrays; items = 10) == 10:10:100
    @test !oneAPIRs.Compiler.compile(signature_of(pick!, arrays[1], arrays), true).indirect
end

@testset "raw pointers" begin
    function poke!(p)
        unsafe_store!(p + sizeof(Int32), unsafe_load(p) + unsafe_load(p, 3))
        return nothing
    end
    a = oneArray(Int32[1, 0, 5])
    run_kernel(poke!, pointer(a))
    @test Array(a) == [1, 6, 5]
    @test oneAPIRs.Compiler.compile(signature_of(poke!, pointer(a)), true).indirect

    follow!(out, pointers) = (out[1] = unsafe_load(pointers[1], 2); nothing)
    @test result_of(follow!, Int32[0], oneArray([pointer(a)])) == [6]
    GC.@preserve a synchronize()
end

@testset "only what a kernel uses is passed to it, or named to the runtime" begin
    first_only!(a, b, x) = (@inbounds a[1] = x[2]; nothing)
    signature = Tuple{
        typeof(first_only!),
        DeviceVector{Int32},
        DeviceVector{Int8},
        NTuple{3, Int32},
    }
    found = [
        (p.kind, p.offset, p.size)
        for p in oneAPIRs.Compiler.compile(signature, true).parameters
    ]
    value, address, writes = 0, 1, 2 | 512
    @test found == [(value, 52, 4), (address, 0, 8), (writes, 16, 8)]
end

@testset "no groups, or an empty array, is no error" begin
    count!(out, a) = (out[1] += 1 + length(a); nothing)
    empty = oneArray(Float32[])
    @test result_of(count!, [0], empty; groups = 0) == [0]
    @test result_of(count!, [0], empty) == [1]
end
