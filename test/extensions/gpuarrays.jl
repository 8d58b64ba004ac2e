# Loading GPUArrays.jl changes no result. Our own tests of arrays run again, each after it has loaded.

using Test

include("../support/child.jl")
include("../support/optional.jl")

const AREAS = "boxing broadcast construction differential linalg random reductions scans shapes wrappers"

if has_packages("GPUArrays")
    @testset "$name" for name in split(AREAS)
        file = joinpath(dirname(@__DIR__), "arrays", "$name.jl")
        code = "import oneAPIRs, GPUArrays; using Test; @testset $(repr(name)) include($(repr(file)))"
        @test contains(julia_output(code; flags = ["-O1"]), "Test Summary")
    end
end
