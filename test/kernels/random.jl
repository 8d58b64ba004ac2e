# Seeded random kernels agree with plain Julia. They have barriers in loops, branches on ids, guards of
# every signedness at the ends of their ranges, floats, shuffles and throws. For a long run:
#
#     RANDOM_KERNELS=10000 deps/julia test/kernels/random.jl

using oneAPIRs, Test

include("../support/random/agree.jl")

const FIRST_SEED = parse(Int, get(ENV, "FIRST_SEED", "1"))
const COUNT = parse(Int, get(ENV, "RANDOM_KERNELS", "80"))

@testset "random kernels" begin
    for seed in range(FIRST_SEED; length = COUNT)
        report = disagreement(seed)
        isnothing(report) || println(report)
        @test isnothing(report)
    end
end
