# What test/kernels/pocl.jl runs on PoCL.

using oneAPIRs, Test

include("differential.jl")
include("random/agree.jl")

const FILES = ("arguments", "barriers", "cooperation", "exceptions", "guards")

# PoCL needs one way out of a kernel after a barrier.
function after_checks!(out)
    t, shared = get_local_id(), oneLocalArray(Int, 64)
    shared[t] = t
    barrier(LOCAL_MEM_FENCE)
    value = shared[65 - t]
    barrier(LOCAL_MEM_FENCE)
    t <= 3 && (out[t] = value)
    return nothing
end

@testset "PoCL" begin
    @test startswith(device().name, "PoCL")

    @testset "$name" for name in FILES
        Base.include(Core.eval(Main, :(module $(Symbol(name, :_tests)) end)), "../kernels/$name.jl")
    end

    @test result_of(after_checks!, zeros(Int, 4); items = 64) == [64, 63, 62, 0]

    @testset "Float16 is rounded as in Base on a device without it" begin
        between(x, T) = (T(x) + T(nextfloat(x))) / 2
        roundings(y) = (Float16(y), Float16(prevfloat(y)), Float16(nextfloat(y)), Float16(1000y))
        functions = (
            x -> Float32(x),
            (x -> roundings(between(x, T)) for T in (Float32, Float64))...
        )
        inputs = singles(reinterpret(Float16, 0x0000:0xffff))
        @test differences(functions, inputs; float64 = true) == []
    end

    # PoCL takes a shuffle for a barrier of the whole group, so its sub-groups cannot go different
    # ways. It builds a kernel anew for each shape of group.
    seeds = filter(seed -> !mentions(random_body(seed), :sub_group), 1:24)
    @testset "random kernel $seed" for seed in seeds
        @test disagreement(seed; shapes = SHAPES[1:1]) === nothing
    end
end
