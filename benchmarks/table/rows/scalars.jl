# Work whose time goes on scalars: a small reduction, and the steps of a solver.

include("../programs/conjugate_gradients.jl")

const RIGHT_SIDE = randn(Xoshiro(1), Float32, 256, 256)

const CUDA_LIBRARY = OncePerProcess() do
    source, path = joinpath(@__DIR__, "..", "programs", "scalars.cu"), tempname() * ".so"
    run(`nvcc -O2 -arch=native -shared -Xcompiler -fPIC $source -o $path`)
    library = Libc.Libdl.dlopen(path)
    prepare = Libc.Libdl.dlsym(library, :prepare)
    isnan(@ccall $prepare(RIGHT_SIDE::Ptr{Float32})::Float32) && error("CUDA did not start")
    return library
end

"A function of the hand-written CUDA as a rival, where that can be built. Its result must pass `check`."
function in_cuda(name::Symbol, argument::Int, check::Function)::Vector{Pair{String, Any}}
    occursin("NVIDIA", device().name) && !isnothing(Sys.which("nvcc")) || return []
    entry = Libc.Libdl.dlsym(CUDA_LIBRARY(), name)
    is_right() = check(@ccall $entry(argument::Cint)::Float32)
    return ["CUDA" => () -> is_right() || error("CUDA's `$name` is wrong")]
end

for (name, f, statement) in (("dot", dot, "x.dot(y)"), ("sum", (x, _) -> sum(x), "x.sum()"))
    row("`$name` of 1,000, to the host"; count = 2000) do
        x, y = rand(Float32, 1000), rand(Float32, 1000)
        a, b = oneArray(x), oneArray(y)
        python = peers(;
            cupy = "x = y = cupy.ones(1000, 'float32')" => "float($statement)",
            torch = "x = y = torch.ones(1000, device='cuda')" => "float($statement)",
        )
        cuda = in_cuda(:small_dot, 1000, ≈(sum(abs2, RIGHT_SIDE[1:1000]); rtol = 1.0e-5))
        return (; work = () -> f(a, b), check = ≈(f(x, y)), beside = [cuda; python])
    end
end

const JAX_SOLVER = """
    import jax.numpy as np
    def apply(p):
        q = np.pad(p, 1)
        return 4 * p - q[:-2, 1:-1] - q[2:, 1:-1] - q[1:-1, :-2] - q[1:-1, 2:]
    def step(_, state):
        x, r, p, squared = state
        image = apply(p)
        distance = squared / np.vdot(p, image)
        x, r = x + distance * p, r - distance * image
        latest = np.vdot(r, r)
        return x, r, r + latest / squared * p, latest
    solve = jax.jit(lambda b: jax.lax.fori_loop(0, $(Solver.STEPS), step, (0 * b, b, b, np.vdot(b, b)))[0])
    b = jax.random.normal(jax.random.key(1), (256, 256))"""

for (where, solve!) in (
        "on the host" => Solver.with_host_scalars!,
        "on the device" => Solver.with_device_scalars!,
    )
    row("a CG step at 256², scalars $where"; count = 5, per = Solver.STEPS) do
        plain, ours = Solver.Problem(RIGHT_SIDE), Solver.Problem(oneArray(RIGHT_SIDE))
        expected = Solver.with_host_scalars!(plain)
        return (;
            work = () -> solve!(ours),
            check = x -> isapprox(Array(x), expected; rtol = 0.01),
            beside = [
                on_cpu("plain Julia" => () -> Solver.with_host_scalars!(plain))
                in_cuda(:solve, Solver.STEPS, ≈(sum(abs2, plain.residual); rtol = 0.01))
                peers(; jax = JAX_SOLVER => "solve(b)")
            ],
        )
    end
end
