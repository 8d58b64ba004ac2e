# The CPU device: small launches, kernel builds and array operations, each beside its baseline.
#
#     deps/julia benchmarks/cpu.jl [OTHER_CHECKOUT] [PART...]
#
# Given another checkout, such as an earlier release, the same work runs there too, in processes that
# take turns with this checkout's. The parts are `small`, `builds` and `arrays`. Keep the machine idle.

using Printf: @sprintf

include("launch/sampling.jl")

const ROOT = dirname(@__DIR__)
"How many processes each part takes in each checkout."
const TURNS = ["small" => 5, "builds" => 7, "arrays" => 2]

"For each work, in the order in which it was reported, its samples from all turns."
const Samples = Vector{Pair{String, Vector{Float64}}}

function start(checkout::String, part::String)::Base.Process
    julia, script = joinpath(checkout, "deps", "julia"), joinpath(@__DIR__, "cpu", part * ".jl")
    # Each checkout chooses its own libraries, depot and load path.
    inherited = ("ONEAPI_LIBRARY_DIR", "JULIA_LOAD_PATH", "JULIA_DEPOT_PATH", "JULIA_PROJECT") .=>
        nothing
    command = addenv(`$julia --startup-file=no $script`, "ONEAPI_DEVICE" => "cpu", inherited...)
    return open(command, "r+")
end

"Read samples until `process` ends, or prints an empty line and waits for one. Say whether it waits."
function take_turn!(samples::Samples, process::Base.Process)::Bool
    for line in eachline(process)
        isempty(line) && return true
        name, times... = split(line, '\t')
        any(==(name) ∘ first, samples) || push!(samples, name => Float64[])
        append!(Dict(samples)[name], parse.(Float64, times))
    end
    success(process) || error("a benchmark has failed")
    return false
end

"Run `part` in each checkout. Only one process runs at a time."
function run_part!(samples::Vector{Samples}, checkouts::Vector{String}, part::String)
    waiting = Pair{Samples, Base.Process}[]
    for (own, checkout) in zip(samples, checkouts)
        process = start(checkout, part)
        take_turn!(own, process) && push!(waiting, own => process)
    end
    while !isempty(waiting)
        own, process = turn = popfirst!(waiting)
        println(process)
        take_turn!(own, process) && push!(waiting, turn)
    end
    return
end

"A work's time, with its ratio to plain Julia's if that was timed in turn with it."
function cell(samples::Dict{String, Vector{Float64}}, work::String)::String
    plain = get(samples, "$work, plain Julia", nothing)
    isnothing(plain) && return spread(samples[work])
    ratio = quartile(samples[work] ./ plain, 2)
    return @sprintf("%s, %.2f× plain Julia's", spread(samples[work]), ratio)
end

function main(arguments::Vector{String})
    parts = filter(in(arguments) ∘ first, TURNS)
    checkouts = [ROOT; abspath.(setdiff(arguments, first.(TURNS)))]
    length(checkouts) <= 2 && all(isdir, checkouts) ||
        error("usage: benchmarks/cpu.jl [OTHER_CHECKOUT] [small] [builds] [arrays]")
    println(Sys.cpu_info()[1].model, ", ", Sys.CPU_THREADS, " threads; medians, with quartiles\n")
    compares = length(checkouts) == 2
    println("| work | this checkout |", compares ? " the other | ratio |" : "")
    println("|---|--:|", compares ? "--:|--:|" : "")
    for (part, turns) in (isempty(parts) ? TURNS : parts)
        samples = [Samples() for _ in checkouts]
        foreach(_ -> run_part!(samples, checkouts, part), 1:turns)
        for work in filter(!endswith("plain Julia"), first.(samples[1]))
            cells = cell.(Dict.(samples), work)
            medians = [quartile(Dict(side)[work], 2) for side in samples]
            compares && push!(cells, @sprintf("%.3f", medians[1] / medians[2]))
            println("| ", work, " | ", join(cells, " | "), " |")
        end
    end
    return
end

main(ARGS)
