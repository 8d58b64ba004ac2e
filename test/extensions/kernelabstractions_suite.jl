# KernelAbstractions' own test suite, from its sources, on this back end.

using oneAPIRs, Test

include("../support/optional.jl")

if has_packages("KernelAbstractions", "SpecialFunctions")
    using KernelAbstractions

    include(pkgdir(KernelAbstractions, "test", "testsuite.jl"))

    # "Const" looks for marks in LLVM code, and there is none.
    skip_tests = Set(["Const"])
    Testsuite.testsuite(oneAPIBackend, "oneAPIRs", oneAPIRs, oneArray, oneDeviceArray; skip_tests)
end
