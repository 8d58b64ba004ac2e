# Array operations beside threaded `@simd` Julia loops, and how their cost grows with size.
#
#     deps/julia --threads=auto benchmarks/arrays.jl
#
# Each pair is timed in turns in one process, and both results are checked first.

using LinearAlgebra, oneAPIRs
using Printf: @printf

include("launch/sampling.jl")
include("operations.jl")

const ROUNDS = 21

"Call `f(range)` on one equal part of `1:n` in each thread, and return the results."
function in_parts(f, n)
    parts = Iterators.partition(1:n, cld(n, Threads.nthreads()))
    return fetch.([Threads.@spawn f(part) for part in parts])
end

function threaded_map!(f, out, a, b)
    in_parts(length(out)) do part
        @inbounds @simd for i in part
            out[i] = f(a[i], b[i])
        end
    end
    return out
end

function threaded_sum(a)
    totals = in_parts(length(a)) do part
        total = zero(eltype(a))
        @inbounds @simd for i in part
            total += a[i]
        end
        return total
    end
    return sum(totals)
end

# A pause lets the other side's idle threads stop spinning, and the first call after it wakes these.
function rested_time(f)::Float64
    sleep(0.02)
    f()
    return nanoseconds(_ -> f(), 1)
end

function compare(work::String, on_device, on_host)::Row
    isapprox(on_device(), on_host(); rtol = 1.0e-3) || error("$work gives a wrong result")
    rounds = [(rested_time(on_device), rested_time(on_host)) for _ in 1:ROUNDS]
    baseline = "a $(Threads.nthreads())-thread loop"
    return Row(device().name, work, first.(rounds), baseline, last.(rounds))
end

function against_loops(n::Int)::Vector{Row}
    a, b, out = rand(Float32, n), rand(Float32, n), zeros(Float32, n)
    x, y, z = oneArray.((a, b, out))
    rows = [
        compare(
            "$name of $n",
            () -> oneAPIRs.@sync(z .= f.(x, y)),
            () -> threaded_map!(f, out, a, b),
        )
        for (name, f) in MAPS
    ]
    push!(rows, compare("sum of $n", () -> sum(x), () -> threaded_sum(a)))
    foreach(oneAPIRs.unsafe_free!, (x, y, z))
    return rows
end

"The milliseconds that `f` takes on `n` elements, and the megabytes that it holds on to meanwhile."
function cost(f, n)
    a = oneAPIRs.rand(n)
    f(a) ≈ f(Array(a)) || error("a wrong result")
    discard(x) = x isa oneArray && oneAPIRs.unsafe_free!(x)
    time = minimum(_ -> rested_time(() -> discard(oneAPIRs.@sync f(a))), 1:3)
    GC.gc()
    oneAPIRs.reclaim()
    before = oneAPIRs.stats().reserved_bytes
    result = oneAPIRs.@sync f(a)
    bytes = oneAPIRs.stats().reserved_bytes - before
    discard(result)
    return time / 1.0e6, bytes / 1.0e6
end

function main()
    print_table(stdout, mapreduce(against_loops, vcat, SIZES))

    small, large = SIZES
    println("\n| work | ms at $small | ms at $large | ratio | MB at $small | MB at $large |")
    println("|---|--:|--:|--:|--:|--:|")
    for (name, f) in GROWING
        (short, few), (long, many) = cost(f, small), cost(f, large)
        figures = (short, long, long / short, few, many)
        @printf("| %s | %.2f | %.2f | %.1f | %.0f | %.0f |\n", name, figures...)
    end
    return
end

main()
