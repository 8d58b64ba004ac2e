# The back end for KernelAbstractions.jl. The tests are in files of their own, since they use its macros.

using oneAPIRs, Test

include("../support/optional.jl")

if has_packages("KernelAbstractions")
    include("kernelabstractions/launching.jl")
    include("kernelabstractions/language.jl")
else
    @test_throws "using KernelAbstractions" oneAPIBackend()
end
