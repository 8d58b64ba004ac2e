# Launches end to end, as benchmarks/driver makes them: 256 of one item on two arrays, then a wait.
# `EXECUTES=0` is for a driver that runs nothing, whose results cannot be checked.

using oneAPIRs

include("sampling.jl")

const ROUNDS = 400
const COUNT = 256

increment(a, x) = (@inbounds a[1] += x; nothing)

function launches(arrays, count::Int)
    foreach(i -> @oneapi(increment(arrays[1 + i % 2], 1)), 1:count)
    synchronize()
end

const ARRAYS = (oneArray([0]), oneArray([0]))
interleave("launch" => count -> launches(ARRAYS, count); rounds = ROUNDS, count = COUNT)
if get(ENV, "EXECUTES", "1") == "1"
    all(a -> Array(a) == [(ROUNDS + 1) * COUNT ÷ 2], ARRAYS) || error("wrong results")
end
