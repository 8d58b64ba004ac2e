# Working at the REPL: redefinitions take effect, nothing else recompiles, and code can be shown.

using oneAPIRs, Test

include("../support/kernels.jl")

const OUT = oneArray([0])
const SCALE = 1

@noinline inner(x) = x + 1
outer(x) = SCALE * inner(x)
kernel!(out) = (out[1] = outer(10); nothing)

function launched()
    @oneapi kernel!(OUT)
    return Array(OUT)[1]
end

@test launched() == 11

@noinline inner(x::Int) = x + 2
@test launched() == 12

# Julia's test flags would warn of a method that is simply overwritten.
Base.delete_method(only(methods(outer)))
@eval outer(x) = -SCALE * inner(x)
@test launched() == -12

@eval const SCALE = 3
@test launched() == -36

kernel!(out::oneDeviceArray) = (out[1] = 7; nothing)
@test launched() == 7

const COMPILATIONS = oneAPIRs.stats().compilations
unrelated(x) = x
inner(x::Float32) = x
@test launched() == 7
@test oneAPIRs.stats().compilations == COMPILATIONS

on_either_side() = 1
oneAPIRs.@device_override on_either_side() = get_global_id() + 1
side!(out) = (out[1] = on_either_side(); nothing)
@test result_of(side!, [0]) == [2]
@test on_either_side() == 1

@testset "showing code" begin
    double!(a) = (a[1] *= 2; nothing)
    a = oneArray([1.0f0])
    code, result = only(@device_code_typed foreach(_ -> @oneapi(double!(a)), 1:2))
    @test result === Nothing && occursin("mul_float", string(code))

    # The kernel is in the cache by now.
    text = sprint(io -> @device_code_spirv io = io @oneapi double!(a))
    @test occursin("OpEntryPoint Kernel", text) && occursin("OpFMul", text)
    @test Array(a) == [8]
    @test occursin(
        "chosen",
        printed_by(() -> @device_code_spirv @oneapi name = "chosen" double!(a)),
    )
    @test_throws "launched no kernel" @device_code_spirv 1 + 1

    unstable!(a) = (a[1] = Base.inferencebarrier(1); nothing)
    shown = @test_logs (:warn, r"dynamic") @device_code_typed @oneapi unstable!(a)
    @test occursin("Any", string(only(shown)))
end
