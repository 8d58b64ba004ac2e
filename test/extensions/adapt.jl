# Adapt.jl and StaticArrays.jl. The tests are in files of their own, since they use those macros.

using oneAPIRs, Test

include("../support/optional.jl")

has_packages("Adapt") && include("adapt/rules.jl")
has_packages("StaticArrays") && include("adapt/staticarrays.jl")
