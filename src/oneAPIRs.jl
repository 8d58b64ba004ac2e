include("../julia/oneAPIRs.jl")
