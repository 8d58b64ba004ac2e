# A whole application's step at several sizes: WaterLily's if that package is on the load path, and else
# a multigrid cycle. `benchmarks/plot.jl` draws these rows.

const PROGRAM = isnothing(Base.find_package("WaterLily")) ? "multigrid.jl" : "waterlily.jl"
include(joinpath("..", "programs", PROGRAM))

function unbatched(work, state)
    oneAPIRs.BATCHING[] = false
    work(state)
    oneAPIRs.BATCHING[] = true
    return
end

for n in 2 .^ (4:(IS_CPU ? 8 : 11))
    row("$(Application.NAME) on $(2n) × $n cells"; count = n <= 256 ? 10 : 2) do
        ours, other = Application.start(n), Application.start(n)
        return (;
            work = () -> Application.step!(ours),
            check = Application.is_right,
            beside = ["batching off" => () -> unbatched(Application.step!, other)],
        )
    end
end
