# The operations of benchmarks/arrays.jl, matrix products and the N-body example, on the device alone.

using LinearAlgebra, oneAPIRs

include("../launch/sampling.jl")
include("../operations.jl")
include("example.jl")

const NBody = load_example("nbody")
"The speed of memory drifts within seconds, so the checkouts take this many turns at each work."
const ROUNDS = 9
"A turn lasts about this many nanoseconds."
const DURATION = 4.0e7

end_turn() = (println(); flush(stdout); readline())

function measure(work, name::String)
    finish(_) = (
        result = oneAPIRs.@sync work();
        result isa oneArray && oneAPIRs.unsafe_free!(result)
    )
    # The first run compiles, and maps new pages. Neither shows in a run of several seconds.
    first = nanoseconds(finish, 1)
    is_long = first > 100DURATION
    is_long && report(name, first)
    for _ in 1:ROUNDS
        end_turn()
        is_long && continue
        # This sample also brings the arrays back into the cache.
        count = clamp(round(Int, DURATION / nanoseconds(finish, 1)), 1, 10)
        report(name, [nanoseconds(finish, 1) for _ in 1:count])
    end
    return
end

for n in SIZES
    a, b, out, size = oneAPIRs.rand(n), oneAPIRs.rand(n), oneAPIRs.zeros(n), "$(n ÷ 10^6) million"
    for (name, f) in MAPS
        measure(() -> (out .= f.(a, b); nothing), "$name, $size")
    end
    for (name, f) in GROWING
        measure(() -> f(a), "$name, $size")
    end
    foreach(oneAPIRs.unsafe_free!, (a, b, out))
end

let a = oneAPIRs.rand(512, 512)
    measure(() -> a * a, "matrix × matrix, 512²")
end

let at_rest = (0.0f0, 0.0f0, 0.0f0), n = NBody.BODIES
    bodies = oneArray([NBody.Body(Tuple(randn(Float32, 3)), at_rest, 1 / n) for _ in 1:n])
    measure(() -> (NBody.simulate!(bodies, 1); nothing), "a step of the N-body example")
end
