# Loading the package and running the first kernels, each time up to a checked result on the host.
# The argument is built into the kernels, so it decides whether the disk cache has them.

const TIMES = Pair{String, Float64}[]

"Time a top-level expression, its compilation included."
macro phase(name, expression)
    return :(push!(TIMES, $name => 1.0e9 * @elapsed Core.eval(Main, $(QuoteNode(expression)))))
end

const SEED = parse(Int, ARGS[1])

first_kernel(a, x) = (a[get_global_id()] += x * SEED; nothing)
further_kernel(a, x) = (a[get_global_id()] -= x * SEED; nothing)
longer_kernel(a, b, x, y) = (a[get_global_id()] = b[get_global_id()] * x + y * SEED; nothing)

@phase "using" using oneAPIRs
@phase "first" begin
    a = oneArray([1, 2])
    @oneapi items = 2 first_kernel(a, 3)
    after_first = Array(a)
end
@phase "further" begin
    @oneapi items = 2 further_kernel(a, 2)
    after_further = Array(a)
end
@phase "longer" begin
    @oneapi items = 2 longer_kernel(a, a, 2, -2)
    after_longer = Array(a)
end
[after_first, after_further, after_longer] == [[1, 2] .+ 3SEED, [1, 2] .+ SEED, [2, 4]] ||
    error("wrong results")

push!(TIMES, "starting Julia" => 1.0e9 * @elapsed run(`$(Base.julia_cmd()) -e nothing`))

include("sampling.jl")
foreach(((name, time),) -> report(name, time), TIMES)
