# Work whose time goes on scalars: a small reduction, and the steps of a solver.

include("../programs/conjugate_gradients.jl")

"Hand-written CUDA as a rival, where it can be built."
function cuda_dot()::Vector{Pair{String, Any}}
    occursin("NVIDIA", device().name) && !isnothing(Sys.which("nvcc")) || return []
    source, library = joinpath(@__DIR__, "..", "programs", "dot.cu"), tempname() * ".so"
    run(`nvcc -O2 -arch=native -shared -Xcompiler -fPIC $source -o $library`)
    entry = Libc.Libdl.dlsym(Libc.Libdl.dlopen(library), :dot_of_ones)
    call() = @ccall($entry(1000::Cint)::Float32) == 1000 || error("CUDA's dot product is wrong")
    return ["CUDA" => call]
end

for (name, f, statement) in (("dot", dot, "x.dot(y)"), ("sum", (x, _) -> sum(x), "x.sum()"))
    row("`$name` of 1,000, to the host"; count = 2000) do
        x, y = rand(Float32, 1000), rand(Float32, 1000)
        a, b = oneArray(x), oneArray(y)
        python = peers(;
            cupy = "x = y = cupy.ones(1000, 'float32')" => "float($statement)",
            torch = "x = y = torch.ones(1000, device='cuda')" => "float($statement)",
        )
        return (; work = () -> f(a, b), check = ≈(f(x, y)), beside = [cuda_dot(); python])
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
        b = randn(Xoshiro(1), Float32, 256, 256)
        plain, ours = Solver.Problem(b), Solver.Problem(oneArray(b))
        return (;
            work = () -> solve!(ours),
            check = x -> isapprox(Array(x), Solver.with_host_scalars!(plain); rtol = 0.01),
            beside = [
                on_cpu("plain Julia" => () -> Solver.with_host_scalars!(plain))
                peers(; jax = JAX_SOLVER => "solve(b)")
            ],
        )
    end
end
