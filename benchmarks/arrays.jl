# Array operations beside threaded `@simd` Julia loops, and how their cost grows with size.
#
#     deps/julia --threads=auto benchmarks/arrays.jl
#
# Each pair is timed in turns in one process, and both results are checked first.

using LinearAlgebra, oneAPIRs
using Printf: @printf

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
function seconds(f)
    sleep(0.02)
    f()
    return @elapsed f()
end

"The lower quartile, median and upper quartile of `xs`."
quartiles(xs) = sort(xs)[round.(Int, 1 .+ (length(xs) - 1) .* [0.25, 0.5, 0.75])]

function compare(name, n, on_device, on_host)
    isapprox(on_device(), on_host(); rtol = 1.0e-3) || error("$name gives a wrong result")
    rounds = [(seconds(on_device), seconds(on_host)) for _ in 1:ROUNDS]
    ours, theirs = quartiles(first.(rounds))[2], quartiles(last.(rounds))[2]
    low, ratio, high = quartiles(first.(rounds) ./ last.(rounds))
    @printf(
        "| %s | %d | %.2f | %.2f | %.2f (%.2f–%.2f) |\n",
        name,
        n,
        1.0e3ours,
        1.0e3theirs,
        ratio,
        low,
        high,
    )
    return
end

function against_loops(n)
    a, b, out = rand(Float32, n), rand(Float32, n), zeros(Float32, n)
    x, y, z = oneArray.((a, b, out))
    for (name, f) in MAPS
        compare(name, n, () -> oneAPIRs.@sync(z .= f.(x, y)), () -> threaded_map!(f, out, a, b))
    end
    compare("sum", n, () -> sum(x), () -> threaded_sum(a))
    foreach(oneAPIRs.unsafe_free!, (x, y, z))
    return
end

"The time that `f` takes on `n` elements, and the device memory that it holds on to meanwhile."
function cost(f, n)
    a = oneAPIRs.rand(n)
    f(a) ≈ f(Array(a)) || error("a wrong result")
    discard(x) = x isa oneArray && oneAPIRs.unsafe_free!(x)
    time = minimum(_ -> seconds(() -> discard(oneAPIRs.@sync f(a))), 1:3)
    GC.gc()
    oneAPIRs.reclaim()
    before = oneAPIRs.stats().reserved_bytes
    result = oneAPIRs.@sync f(a)
    bytes = oneAPIRs.stats().reserved_bytes - before
    discard(result)
    return time, bytes
end

function main()
    println(device().name, ", against ", Threads.nthreads(), " Julia threads\n")
    println(
        "| work | Float32s | oneArray, ms | loop, ms | ratio (quartiles) |\n|---|--:|--:|--:|--:|",
    )
    foreach(against_loops, SIZES)

    small, large = SIZES
    println("\n| work | ms at $small | ms at $large | ratio | MB at $small | MB at $large |")
    println("|---|--:|--:|--:|--:|--:|")
    for (name, f) in GROWING
        (short, few), (long, many) = cost(f, small), cost(f, large)
        @printf(
            "| %s | %.2f | %.2f | %.1f | %.0f | %.0f |\n",
            name,
            1.0e3short,
            1.0e3long,
            long / short,
            few / 1.0e6,
            many / 1.0e6,
        )
    end
    return
end

main()
