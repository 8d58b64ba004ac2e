# What a launch, an allocation and a start cost, each beside a baseline from the same run.
#
#     deps/julia benchmarks/run.jl [null] [drivers] [starts] [latency]
#
# With no argument, all four parts run.
# A device is chosen once in a process, so each part runs in a child. Keep the machine idle.

include("launch/sampling.jl")
include("launch/latency.jl")

const ROOT = dirname(@__DIR__)
const JULIA = joinpath(ROOT, "deps", "julia")
const DRY_GPU = joinpath(ROOT, "deps", "dry-gpu")

part(name::String)::String = joinpath(@__DIR__, "launch", name * ".jl")

"Run a command that prints samples, and give them by name."
function samples_of(command::Cmd, env::Pair{String, String}...)::Dict{String, Vector{Float64}}
    return read_samples(addenv(command, env...))
end

function null_device()::Vector{Row}
    s = samples_of(`$JULIA --threads=2,0 $(part("null"))`, "ONEAPI_DEVICE" => "null")
    row(work, baseline) = Row("null", work, s[work], baseline, s[baseline])
    return [
        row("@oneapi k(a, x)", "ten lock/unlock pairs"),
        row("the same with bounds checks", "@oneapi k(a, x)"),
        row("@oneapi k(a, b)", "ten lock/unlock pairs"),
        row("a .+= x", "@oneapi k(a, x)"),
        row("allocate and free, C ABI", "ten lock/unlock pairs"),
        row("launch among 10,000 arrays", "launch alone"),
        row("launch among 1,000 streams", "launch alone"),
        row("launch among 10,000 kernels", "launch alone"),
        row("launch, two threads at once", "launch, one thread"),
        row("plain Julia, two threads", "plain Julia, one thread"),
    ]
end

"Launches from Julia against one line of the driver's own benchmark, in alternating processes."
function against_bare(device::String, julia::Cmd, bare::Cmd, line::String, baseline::String)::Row
    ours, theirs = Float64[], Float64[]
    for _ in 1:15
        push!(ours, quartile(samples_of(`$julia $(part("device"))`)["launch"], 2))
        median = match(Regex("^$line +([\\d.]+) ns", "m"), read(bare, String))[1]
        push!(theirs, parse(Float64, median))
    end
    return Row(device, "@oneapi k(a, x), end to end", ours, baseline, theirs)
end

function real_drivers()::Vector{Row}
    run(pipeline(`$(joinpath(ROOT, "deps", "setup")) llvm`; stdout = devnull))
    run(Cmd(`cargo build --quiet --release --example driver-benchmark`; dir = ROOT))
    bare = joinpath(ROOT, "target", "release", "examples", "driver-benchmark")
    on_cpu(command) = `env ONEAPI_DEVICE=cpu $command`
    rows = [against_bare("CPU", on_cpu(JULIA), on_cpu(bare), "direct", "bare direct appends")]
    if success(`$DRY_GPU tgllp true`)
        julia, loop = `env EXECUTES=0 $DRY_GPU tgllp julia`, `$DRY_GPU tgllp $bare`
        push!(rows, against_bare("Intel, dry", julia, loop, "direct", "bare direct appends"))
    else
        println(stderr, "Skipped: Intel's driver without hardware; see deps/dry-gpu.")
    end
    return rows
end

function starts()::Vector{Row}
    cold, warm = Dict{String, Vector{Float64}}(), Dict{String, Vector{Float64}}()
    for seed in rand(UInt32, 7), samples in (cold, warm)
        # A new seed makes kernels that the disk cache has never seen.
        mergewith!(
            vcat,
            samples,
            samples_of(`$JULIA $(part("start")) $seed`, "ONEAPI_DEVICE" => "cpu"),
        )
    end
    row(work, samples) = Row("CPU", work, samples, "starting Julia", cold["starting Julia"])
    return [
        row("using oneAPIRs", cold["using"]),
        row("first kernel, empty cache", cold["first"]),
        row("first kernel, warm cache", warm["first"]),
        row("further kernel, empty cache", cold["further"]),
        row("... with more arguments", cold["longer"]),
    ]
end

const PARTS = (null = null_device, drivers = real_drivers, starts = starts, latency = latencies)

chosen = isempty(ARGS) ? keys(PARTS) : Symbol.(ARGS)
chosen ⊆ keys(PARTS) || error("the parts are $(join(keys(PARTS), ", ", " and "))")
print_table(stdout, mapreduce(name -> PARTS[name](), vcat, chosen))
println("\nCPU: ", Sys.cpu_info()[1].model, ", ", Sys.CPU_THREADS, " threads")
