# The first result of a process, and then what new expressions cost, each up to a finished result.
#
#     expressions.jl REPORT PRELUDE EXPRESSION...
#
# The code `PRELUDE` runs before the package is loaded. The samples go to the file `REPORT`, since
# the output of a REPL is not for reading.

const REPORT, PRELUDE, EXPRESSIONS... = ARGS

include_string(Main, PRELUDE)

using oneAPIRs

const TIMES = Pair{String, Float64}[]

"Evaluate `code` at the top level, and note the time that it took, its compilation included."
function timed(code::String)
    expression = Meta.parse(code)
    GC.gc(false)
    start = time_ns()
    value = Core.eval(Main, expression)
    oneAPIRs.synchronize()
    push!(TIMES, code => time_ns() - start)
    return value
end

x = oneArray(Float32[1, 2, 3])
timed("Array(x .+ 1)") == [2, 3, 4] || error("wrong first result")

if !isempty(EXPRESSIONS)
    host_a, host_b = rand(Float32, 1000, 1000), rand(Float32, 1000, 1000)
    a, b = oneArray(host_a), oneArray(host_b)
    results = Any[timed(code) for code in EXPRESSIONS]

    # Checking earlier would compile code that the later expressions then found ready.
    a, b = host_a, host_b
    for (code, result) in zip(EXPRESSIONS, results)
        (result isa Number ? result : Array(result)) ≈ include_string(Main, code) ||
            error("wrong result of $code")
    end
end

include("sampling.jl")
open(REPORT, "w") do file
    redirect_stdout(() -> foreach(((name, time),) -> report(name, time), TIMES), file)
end
