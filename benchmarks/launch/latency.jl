# The rows for first results and new expressions, each from new processes with an empty kernel cache.
#
# The processes inherit this one's packages and device. So another checkout is measured by starting
# run.jl with that checkout's deps/julia.

const FIRST = "Array(x .+ 1)"

const EXPRESSIONS = [
    "a .+ 2 .* b",
    "sum(abs2, a)",
    "a[a .> 0.5f0]",
    "a[2:end-1, :] .- 1",
    "b .= a .* b .+ 1",
    "sum(abs, b)",
    "a[:, 2:2:end]",
]

const RIVAL_METHOD = """
    struct MyVector <: AbstractVector{Int} end
    Base.any(f::Function, ::MyVector) = false
    """

"What may come before `using oneAPIRs`, by name. Packages that cannot be loaded are left out."
function preludes()::Vector{Pair{String, String}}
    packages = ["KernelAbstractions", "StaticArrays", "ForwardDiff", "Unitful"]
    absent = filter(isnothing ∘ Base.find_package, packages)
    isempty(absent) || println(stderr, "Skipped, since the load path lacks ", join(absent, ", "))
    loads = [name => "using $name" for name in setdiff(packages, absent)]
    return [loads; "a method of Base.any" => RIVAL_METHOD]
end

"The folder of installed tools and built kernels, as docs/settings.md gives it."
function cache_folder()::String
    parent = get(ENV, "XDG_CACHE_HOME", joinpath(homedir(), ".cache"))
    return get(ENV, "ONEAPI_CACHE_DIR", joinpath(parent, "oneAPIRs"))
end

"Run `command` on a terminal of its own, and type `line` there."
function run_on_terminal(command::Cmd, line::String)
    flags = Base.Filesystem.JL_O_RDWR | Base.Filesystem.JL_O_NOCTTY
    descriptor = @ccall posix_openpt(flags::Cint)::Cint
    systemerror("posix_openpt", descriptor < 0 || (@ccall unlockpt(descriptor::Cint)::Cint) != 0)
    terminal = Base.Filesystem.open(unsafe_string(@ccall ptsname(descriptor::Cint)::Cstring), flags)
    keyboard = Base.TTY(RawFD(descriptor))
    process = run(addenv(command, "TERM" => "xterm"), terminal, terminal, terminal; wait = false)
    close(terminal)
    readuntil(keyboard, "julia>")
    println(keyboard, line)
    # The output must be read, or the REPL would block. It ends in an error when the process has gone.
    try
        read(keyboard)
    catch failure
        failure isa Base.IOError || rethrow()
    end
    close(keyboard)
    return success(process) || error("the REPL failed at $line")
end

function fresh_samples(prelude::String, expressions::String...; at_repl::Bool = false)
    return mktempdir() do cache
        symlink(joinpath(cache_folder(), "env"), joinpath(cache, "env"))
        file = joinpath(cache, "samples")
        julia = addenv(
            `$(Base.julia_cmd()) --startup-file=no --history-file=no`,
            "ONEAPI_CACHE_DIR" => cache,
            "CUDA_CACHE_DISABLE" => "1",
        )
        script, arguments = part("expressions"), [file, prelude, expressions...]
        if at_repl
            line = "try include($(repr(script))); exit(0) finally exit(1) end"
            run_on_terminal(`$julia --banner=no`, "append!(ARGS, $(repr(arguments))); $line")
        else
            run(`$julia $script $arguments`)
        end
        return read_samples(file)
    end
end

function latencies(rounds::Int = 5)::Vector{Row}
    runs = [
        "in a bare script" => () -> fresh_samples("", EXPRESSIONS...)
        "at the REPL" => () -> fresh_samples(""; at_repl = true)
        ["after $name" => () -> fresh_samples(code) for (name, code) in preludes()]
    ]
    samples = [Dict{String, Vector{Float64}}() for _ in runs]
    for _ in 1:rounds, (taken, (_, sample)) in zip(samples, runs)
        mergewith!(vcat, taken, sample())
    end
    bare, device = first(samples), get(ENV, "ONEAPI_DEVICE", "auto")
    row(work, times) = Row(device, work, times, "the first, in a bare script", bare[FIRST])
    return [
        [
            row("the first $FIRST, $place", taken[FIRST])
            for (taken, (place, _)) in zip(samples, runs)
        ]
        [row("then $code", bare[code]) for code in EXPRESSIONS]
    ]
end
