# Array primitives and whole programs on whatever device is there, beside their peers in one run.
#
#     deps/julia benchmarks/table.jl [FILE or WORD...]
#
# Each file of table/rows/ adds rows, and `row` in table/harness.jl says how. Name files, such as
# `sparse`, or words from the rows' titles to run only those. On an NVIDIA card the peers are
# whichever of CuPy, PyTorch and JAX `python3` can import; on the CPU they are plain Julia.

using LinearAlgebra, oneAPIRs, Random

include("table/peers.jl")
include("table/harness.jl")

const FOLDER = joinpath(@__DIR__, "table", "rows")
const FILES = chopsuffix.(readdir(FOLDER), ".jl")

append!(WORDS, setdiff(ARGS, FILES))
println(device().name, "\n\n| work | time | beside | time | ratio |\n|---|--:|---|--:|--:|")
for file in (isdisjoint(ARGS, FILES) ? FILES : intersect(FILES, ARGS))
    include(joinpath(FOLDER, file * ".jl"))
end
