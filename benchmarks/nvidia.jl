# Launches, bandwidth, array operations and kernel builds on an NVIDIA card, driven from Julia.
#
#     ONEAPI_DEVICE=cuda deps/julia benchmarks/nvidia.jl
#
# Each figure is the median of 21 samples, and includes the final wait. To compare two builds of the
# libraries, run this with each as ONEAPI_LIBRARY_DIR, in turns.

using LinearAlgebra, oneAPIRs
using Printf: @printf

include("launch/sampling.jl")
include("cpu/example.jl")

const Heat, NBody = load_example("heat"), load_example("nbody")
const SIDE = device().is_cpu ? 2^8 : 2^14

"Print the time of one of the `count` things that `work(count)` does."
function measure(work, name::String, count::Int)
    samples = [nanoseconds(count -> oneAPIRs.@sync(work(count)), count) for _ in 0:21]
    @printf("| %s | %.3f |\n", name, quartile(samples[2:end], 2) / 1000)
    return
end

function repeatedly(work, name::String, count::Int = 10)
    discard(result) = result isa oneArray && oneAPIRs.unsafe_free!(result)
    return measure(count -> foreach(_ -> discard(work()), 1:count), name, count)
end

function add!(counts, amount, ::Val{N}) where {N}
    @inbounds counts[get_global_id()] += amount + N
    return
end

function stencil!(next, u)
    i, j = get_global_id(1), get_global_id(2)
    if 1 < i < size(u, 1) && 1 < j < size(u, 2)
        @inbounds next[i, j] = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4 * u[i, j]
    end
    return
end

function launches()
    counts, plate = oneAPIRs.zeros(Int, 32), oneArray(Heat.plate(256))
    add(amount, n) = @oneapi items = 32 add!(counts, amount, n)
    measure(count -> foreach(i -> add(i, Val(0)), 1:count), "a dependent launch", 10_000)
    measure("the same, in a loop of 7 kernels", 7000) do count
        return foreach(i -> foreach(n -> add(i, n), ntuple(Val, Val(7))), 1:(count ÷ 7))
    end
    repeatedly(() -> (add(1, Val(0)); synchronize()), "one launch and wait", 1000)
    measure(steps -> Heat.diffuse!(plate, steps), "a step of the heat example at 256²", 2000)
    return
end

function arrays()
    a, b, c = (oneAPIRs.rand(SIDE, SIDE) for _ in 1:3)
    groups = (SIDE ÷ 256, SIDE)
    repeatedly(() -> (a .= b .+ 3 .* c; nothing), "`a .= b .+ 3 .* c`")
    repeatedly(() -> @oneapi(items = (256, 1), groups, stencil!(a, b)), "five-point stencil")
    repeatedly(() -> sum(b), "`sum`")
    repeatedly(() -> sum(b; dims = 2), "`sum` along rows")
    repeatedly(() -> (a .= sin.(b) .+ exp.(c); nothing), "`a .= sin.(b) .+ exp.(c)`")
    repeatedly(() -> (permutedims!(a, b, (2, 1)); nothing), "`permutedims!`")
    repeatedly(() -> oneAPIRs.rand(SIDE, SIDE), "`rand`")
    part, square = vec(b)[1:(end ÷ 16)], b[1:(end ÷ 4), 1:(end ÷ 4)]
    repeatedly(() -> cumsum(part), "`cumsum` of a sixteenth")
    repeatedly(() -> sort(part), "`sort` of a sixteenth", 2)
    repeatedly(() -> square * square, "the square of a sixteenth", 2)
    at_rest = (0.0f0, 0.0f0, 0.0f0)
    bodies = oneArray([NBody.Body(Tuple(randn(Float32, 3)), at_rest, 1.0f-5) for _ in 1:(4SIDE)])
    measure(steps -> NBody.simulate!(bodies, steps), "a step of N-body with $(4SIDE) bodies", 2)
    return
end

"Each kernel has a constant that no cache has seen."
function builds()
    counts = oneAPIRs.zeros(Int, 32)
    repeatedly("compiling and running a new small kernel", 1) do
        return @oneapi items = 32 add!(counts, 0, Val(rand(Int)))
    end
    return
end

println(device().name, "; matrices of $(SIDE)² Float32\n\n| work | µs |\n|---|--:|")
launches()
arrays()
builds()
