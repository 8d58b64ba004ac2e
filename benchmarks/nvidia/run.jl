# Launches and array operations on an NVIDIA card, beside the same work written by hand in CUDA.
#
#     ONEAPI_DEVICE=cuda deps/julia benchmarks/nvidia/run.jl
#
# It needs `nvcc`. Each time is for one operation, and includes its share of the final wait.

using LinearAlgebra, oneAPIRs

include("../launch/sampling.jl")
include("../cpu/example.jl")

const Heat, NBody = load_example("heat"), load_example("nbody")
const SIDE = 2^14
const CUDA = joinpath(mktempdir(), "baselines.so")

"Time the works in turns. Each does `count` operations, and is followed by a wait."
function race(count::Int, works...)::Vector{Vector{Float64}}
    samples = [nanoseconds(n -> oneAPIRs.@sync(work(n)), count) for work in works, _ in 0:21]
    return collect.(eachrow(samples[:, 2:end]))
end

"One row for each baseline, all from one race."
function compare(name::String, count::Int, work, baselines::Pair{String}...)::Vector{Row}
    ours, theirs... = race(count, work, last.(baselines)...)
    return [
        Row(device().name, name, ours, first(it), taken)
        for (it, taken) in zip(baselines, theirs)
    ]
end

"A work that calls `operation` so many times, and frees each array that it gives."
function repeated(operation)
    discard(result) = result isa oneArray && oneAPIRs.unsafe_free!(result)
    return count -> foreach(_ -> discard(operation()), 1:count)
end

quickest(works) = argmin(work -> quartile(only(race(3, work)), 2), works)

# There are several of these, so that a sequence of kernels need not repeat.
function add!(counts, amount, ::Val{N}) where {N}
    @inbounds counts[get_global_id()] += amount + N
    return
end

function launches()::Vector{Row}
    counts, total = oneAPIRs.zeros(Int, 32), Ref(0)
    function add(amount::Int, ::Val{N}) where {N}
        total[] += amount + N
        @oneapi items = 32 add!(counts, amount, Val(N))
    end
    function following(program::Vector{Int})
        done = Ref(0)
        return count -> for i in 1:count
            kernel = program[mod1(done[] += 1, end)]
            Base.Cartesian.@nexprs 7 n -> kernel == n && add(i, Val(n))
        end
    end
    plain = "`cuLaunchKernel`" => n -> @ccall CUDA.launch_plainly(n::Csize_t)::Cvoid
    graph = "a graph of 32, updated" => n -> @ccall CUDA.launch_by_graph(n::Csize_t)::Cvoid
    waited = "launch, `cuStreamSynchronize`" => n -> @ccall CUDA.launch_and_wait(n::Csize_t)::Cvoid
    pooled = "`cuMemAllocAsync`, `cuMemFreeAsync`" =>
        n -> @ccall CUDA.allocate_and_free(n::Csize_t, 4096::Csize_t)::Cvoid
    rows = [
        compare("a dependent launch, arguments changing", 10_000, following([1]), plain, graph)
        compare("the same, in a loop of 7 kernels", 10_000, following([1:7;]), plain)
        compare("the same, in a loop of 101", 10_000, following(rand(1:7, 101)), plain)
        compare("the same, never repeating", 10_000, following(rand(1:7, 220_000)), plain)
        compare(
            "one launch and wait",
            2000,
            repeated(() -> (add(1, Val(1)); synchronize())),
            waited,
        )
        compare(
            "allocate and free 4 KiB",
            20_000,
            repeated(() -> oneArray{UInt8}(undef, 4096)),
            pooled,
        )
    ]
    all(==(total[]), Array(counts)) || error("the launches' total is wrong")
    return rows
end

function heat()::Vector{Row}
    plate = oneArray(Heat.plate(256))
    diffuse(batching::Bool) = steps -> (oneAPIRs.BATCHING[] = batching; Heat.diffuse!(plate, steps))
    return compare(
        "a step of the heat example at 256²",
        4000,
        diffuse(true),
        "batching off" => steps -> (diffuse(false)(steps); oneAPIRs.BATCHING[] = true),
        "plain CUDA launches" => n -> @ccall(CUDA.heat_plainly((n ÷ 100)::Csize_t)::Cvoid),
        "one graph of 100 steps" => n -> @ccall(CUDA.heat_by_graph((n ÷ 100)::Csize_t)::Cvoid),
    )
end

function stencil!(next, u)
    i, j = get_global_id(1), get_global_id(2)
    if 1 < i < size(u, 1) && 1 < j < size(u, 2)
        @inbounds next[i, j] = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4 * u[i, j]
    end
    return
end

# Both sides use the same memory, and the quickest variant of each counts.
function bandwidth(a::oneMatrix, b::oneMatrix, c::oneMatrix)::Vector{Row}
    (pa, pb, pc), n = UInt.(pointer.((a, b, c))), length(a)
    synchronize()
    cuda_triad(vectors::Bool) = count -> @ccall CUDA.run_triad(
        count::Csize_t,
        pa::UInt,
        pb::UInt,
        pc::UInt,
        n::Csize_t,
        vectors::Bool,
    )::Cvoid
    cuda_stencil((across, down)) = count -> @ccall CUDA.run_stencil(
        count::Csize_t,
        pa::UInt,
        pb::UInt,
        SIDE::Csize_t,
        across::Csize_t,
        down::Csize_t,
    )::Cvoid
    cuda_sum(count::Int) = @ccall CUDA.run_sum(count::Csize_t, pa::UInt, n::Csize_t)::Float32
    stencil(items) = repeated(() -> @oneapi(items, groups = SIDE .÷ items, stencil!(a, b)))

    function agreeing(name::String, ours, (baseline, theirs))
        oneAPIRs.@sync ours(1)
        expected = Array(view(a, :, 2))
        oneAPIRs.@sync fill!(view(a, 2:(SIDE - 1), 2), 0)
        theirs(1)
        Array(view(a, :, 2)) == expected || error("$name differs from CUDA's")
        return compare(name, 10, ours, baseline => theirs)
    end
    shapes = [(256, 1), (128, 2), (64, 4), (32, 8)]
    triad = repeated(() -> (a .= b .+ 3 .* c; nothing))
    oneAPIRs.@sync triad(1)
    isapprox(sum(a), cuda_sum(1); rtol = 1.0e-4) || error("the sum differs from CUB's")
    return [
        compare("`sum`", 10, repeated(() -> sum(a)), "CUB" => cuda_sum)
        agreeing("`a .= b .+ 3 .* c`", triad, "CUDA" => quickest(cuda_triad.([false, true])))
        agreeing(
            "five-point stencil",
            quickest(stencil.(shapes)),
            "CUDA" => quickest(cuda_stencil.(shapes)),
        )
    ]
end

# These have no hand-written version, so each is set beside a copy of its input.
function operations(a::oneMatrix, b::oneMatrix, c::oneMatrix)::Vector{Row}
    square = b[1:(end ÷ 4), 1:(end ÷ 4)]
    at_rest = (0.0f0, 0.0f0, 0.0f0)
    bodies = oneArray([NBody.Body(Tuple(randn(Float32, 3)), at_rest, 1.0f-5) for _ in 1:(4SIDE)])
    row(name, input, work) = compare(
        name,
        2,
        repeated(work),
        "`copy`" => repeated(() -> copy(input)),
    )
    return [
        row("`sum` along rows", b, () -> sum(b; dims = 2))
        row("`a .= sin.(b) .+ exp.(c)`", b, () -> (a .= sin.(b) .+ exp.(c); nothing))
        row("a product at 4096²", square, () -> square * square)
        row(
            "a step of N-body with 65,536 bodies",
            bodies,
            () -> (NBody.simulate!(bodies, 1); nothing),
        )
    ]
end

source = joinpath(@__DIR__, "baselines.cu")
run(`nvcc -O2 -arch=native --fmad=false -shared -Xcompiler -fPIC $source -o $CUDA -lcuda`)
@ccall CUDA.start()::Cvoid
matrices = [oneAPIRs.rand(SIDE, SIDE) for _ in 1:3]
print_table(stdout, [launches(); heat(); operations(matrices...); bandwidth(matrices...)])
