# Real packages, against their results for `Array`. `TEST_PACKAGES` is a pattern for the files to run.

using LinearAlgebra, oneAPIRs, Test

include("../support/arrays.jl")
include("../support/optional.jl")

for (file, needed...) in (
        ("componentarrays", "Adapt", "ComponentArrays"),
        ("fillarrays", "FillArrays", "StaticArrays"),
        ("forwarddiff", "ForwardDiff"),
        ("krylov", "Krylov"),
        ("nnlib", "ChainRulesCore", "NNlib", "Optimisers"),
        ("offsetarrays", "OffsetArrays"),
        ("structarrays", "StructArrays"),
        ("unitful", "Unitful"),
        ("waterlily", "WaterLily"),
    )
    if occursin(Regex(get(ENV, "TEST_PACKAGES", "")), file) && has_packages(needed...)
        @testset "$file" include("packages/$file.jl")
    end
end
