# Atomic updates of structs, and through wrappers. The same updates, made in turn on the host, give
# the expected values.

using LinearAlgebra, oneAPIRs, Test

include("../support/kernels.jl")

function add_ids!(a, wrap)
    wrapped, i = wrap(a), get_global_id()
    oneAPIRs.@atomic wrapped[mod1(i, length(wrapped))] += addend(eltype(wrapped), i)
    return nothing
end

addend(::Type{T}, i) where {T} = T <: Complex ? T(i % 3, i % 5) : T(i % 3)

const COMPLEX = ComplexF32.(reshape(1:12, 4, 3), 2)

@testset "$name" for (name, initial, wrap) in (
        ("ComplexF32", COMPLEX, identity),
        ("Complex{Int8}", zeros(Complex{Int8}, 101), identity),
        ("16 bytes, part by part", Complex{Int}.(COMPLEX), adjoint),
        ("a view of an adjoint", COMPLEX, a -> view(a', 2:3, :)),
        ("the transpose of a vector", Float32.(1:5), transpose),
        (
            "permuted",
            zeros(Int32, 2, 3, 4),
            a -> PermutedDimsArray{Int32, 3, (2, 3, 1), (3, 1, 2), typeof(a)}(a),
        ),
        ("narrower elements", COMPLEX, a -> reinterpret(Float32, view(a, 1:3, :))),
        ("wider elements", zeros(Int32, 10), a -> reinterpret(Int64, a)),
    )
    expected = copy(initial)
    wrapped = wrap(expected)
    foreach(i -> wrapped[mod1(i, end)] += addend(eltype(wrapped), i), 1:1024)
    @test result_of(add_ids!, initial, wrap; items = 64, groups = 16) == expected
end

@testset "any function updates an adjoint, and the old value is the adjoint's" begin
    function turn!(old, a)
        old[1] = oneAPIRs.@atomic a[2, 3] *= im
        return nothing
    end
    a = oneArray(COMPLEX)
    @test result_of(turn!, [0.0f0im], a') == [COMPLEX'[2, 3]]
    @test Array(a)'[2, 3] == COMPLEX'[2, 3] * im
end

@testset "an element that cannot be updated at once is an error" begin
    apart(a) = reinterpret(Int64, view(a, 1:2:7))
    askew(a) = reinterpret(ComplexF32, view(a, 2:3))
    @test_throws "lie together" result_of(add_ids!, zeros(Int32, 8), apart)
    @test_throws "aligned to its size" result_of(add_ids!, zeros(Float32, 8), askew)
end

@testset "an atomic load is not a plain one" begin
    function load!(out, narrow)
        out[1] = oneAPIRs.Device.atomic_load(pointer(narrow, 3))
        return nothing
    end
    narrow = oneArray(Int8[1, 2, -3, 4])
    @test result_of(load!, [0], narrow) == [-3]
    @test contains(
        sprint(io -> @device_code_spirv io = io result_of(load!, [0], narrow)),
        "OpAtomicLoad",
    )
end
