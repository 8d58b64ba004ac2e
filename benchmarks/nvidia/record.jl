# Records the launches that the NVIDIA benchmarks time, as Julia would make them on an H100.
#
#     ONEAPI_DEVICE=cpu deps/julia benchmarks/nvidia/record.jl FOLDER

using oneAPIRs

include("../../test/support/corpus/Corpus.jl")

const Heat = Corpus.load_example("heat")

"There are several of these, so that a sequence of kernels need not repeat."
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

function record(folder::String)
    plan(program, name) = Corpus.record_plan(program, folder, name)
    counts = oneArray{Int}(undef, 32)
    plan(() -> foreach(n -> @oneapi(items = 32, add!(counts, 0, Val(n))), 0:6), "add")

    u = oneArray(Heat.plate(256))
    plan(() -> Heat.diffuse!(u, 100), "heat")

    side = 2^14
    a, b, c = (oneArray{Float32}(undef, side, side) for _ in 1:3)
    plan(() -> a .= b .+ 3 .* c, "triad")
    plan(() -> @oneapi(items = (256, 1), groups = (side ÷ 256, side), stencil!(a, b)), "stencil")
    plan(() -> sum(a), "sum")
    return
end

Corpus.as_on_gpu(() -> record(mkpath(only(ARGS))))
