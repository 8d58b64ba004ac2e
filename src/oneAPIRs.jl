Base.include(@__MODULE__, "../julia/oneAPIRs.jl")
