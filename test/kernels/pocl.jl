# What PoCL needs that the default device does not: no Float16, and one way out after a barrier.

using oneAPIRs, Test

include("../support/child.jl")

const PROGRAM = """
    include($(repr(joinpath(@__DIR__, "..", "support", "differential.jl"))))

    function after_checks!(out)
        t, shared = get_local_id(), oneLocalArray(Int, 64)
        shared[t] = t
        barrier(oneAPIRs.LOCAL_MEM_FENCE)
        value = shared[65 - t]
        barrier(oneAPIRs.LOCAL_MEM_FENCE)
        t <= 3 && (out[t] = value)
        return nothing
    end
    println(result_of(after_checks!, zeros(Int, 4); items = 64))

    between(x, T) = (T(x) + T(nextfloat(x))) / 2
    roundings(y) = (Float16(y), Float16(prevfloat(y)), Float16(nextfloat(y)), Float16(1000y))
    functions = (x -> Float32(x), (x -> roundings(between(x, T)) for T in (Float32, Float64))...)
    println(differences(functions, singles(reinterpret(Float16, 0x0000:0xffff)); float64 = true))
    """

@testset "PoCL" begin
    prefix = readchomp(`$(joinpath(pkgdir(oneAPIRs), "deps", "setup")) pocl`)
    library = joinpath(prefix, "lib", "libpocl.so.2")
    env = ["ONEAPI_DEVICE" => "cpu", "ONEAPI_OPENCL_LIBRARY" => library]
    @test julia_output(PROGRAM; env) == "[64, 63, 62, 0]\nString[]\n"
end
