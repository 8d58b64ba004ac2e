# Four tasks that read one input, beside four that each read a copy of their own.
#
#     deps/julia --threads=4 benchmarks/readers.jl
#
# Each launch is one group, so a device has room to run all four tasks at once.

using oneAPIRs

include("launch/sampling.jl")

const TASKS, LAUNCHES, ITEMS, LENGTH = 4, 50, 64, 2^18

function add_strided!(totals, input)
    total = 0.0f0
    for i in get_global_id():ITEMS:length(input)
        total += input[i]
    end
    totals[get_global_id()] += total
    return
end

function read_in_tasks(inputs::Vector{<:oneArray})::Nothing
    @sync for input in inputs
        Threads.@spawn begin
            totals = oneAPIRs.zeros(Float32, ITEMS)
            foreach(_ -> @oneapi(items = ITEMS, add_strided!(totals, input)), 1:LAUNCHES)
            all(==(LAUNCHES * LENGTH ÷ ITEMS), Array(totals)) || error("wrong results")
        end
    end
    return
end

copies = [oneAPIRs.ones(Float32, LENGTH) for _ in 1:TASKS]
cases = (fill(first(copies), TASKS), copies)
samples = [nanoseconds(_ -> read_in_tasks(inputs), 1) for inputs in cases, _ in 0:21]
shared, apart = samples[1, 2:end], samples[2, 2:end]
print_table(stdout, [Row(device().name, "four tasks, one input", shared, "a copy each", apart)])
