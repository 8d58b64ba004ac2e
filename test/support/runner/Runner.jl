# Runs test files over a few worker processes. This process loads neither the package nor a test, so
# it outlives whatever they do: a crash, a hang or a leak is one more failure in its totals.
module Runner

const ROOT = dirname(dirname(dirname(@__DIR__)))

include("../processes.jl")
include("options.jl")
include("environment.jl")
include("workers.jl")

"Run the tests that the command line selects, print the totals, and return the exit status."
function main(arguments::Vector{String})
    options = parse_options(arguments)
    julia = worker_command(options)
    totals = if success(pipeline(`$julia -e "using oneAPIRs"`; stdout, stderr))
        run_files(stdout, julia, options.files; options.jobs, options.timeout)
    else
        println("The package does not load, so no test ran.")
        Counts(; failed = 1)
    end
    println("Julia: ", totals)
    return totals.failed == 0 ? 0 : 1
end

"""
Whether a file checks only what the device computes. Most of its time goes on compiling host code that
runs once, so its worker optimises less. The package's image and the kernels are the same either way.
"""
is_about_values(file::String) = basename(dirname(file)) in ("arrays", "kernels", "numerics")

"Run `files` on `jobs` workers started by the command `julia`, report to `io`, and return the totals."
function run_files(io::IO, julia::Cmd, files::Vector{String}; jobs::Int, timeout::Real)
    # Large files tend to be slow, and a slow one is best begun early.
    queue = sort(files; by = file -> (is_about_values(file), filesize(file)), rev = true)
    echo = length(files) == 1 ? io : nothing
    tasks = [@async(drain!(io, queue, julia, timeout, echo)) for _ in 1:min(jobs, length(files))]
    return sum(fetch, tasks; init = Counts())
end

"Run files from `queue` until it is empty, on a new worker whenever the last is lost or does not suit."
function drain!(io::IO, queue::Vector{String}, julia::Cmd, timeout::Real, echo::Union{IO, Nothing})
    totals = Counts()
    while !isempty(queue)
        kind = is_about_values(first(queue))
        worker = Worker(kind ? `$julia -O1` : julia)
        names = String[]
        alive = true
        while alive && !isempty(queue) && is_about_values(first(queue)) == kind
            file = popfirst!(queue)
            push!(names, startswith(file, ROOT) ? relpath(file, ROOT) : file)
            seconds = @elapsed outcome = run_file(worker, file, timeout, echo)
            isnothing(echo) && print(io, outcome.output)
            report(io, last(names), seconds, outcome)
            totals += outcome.counts
            alive = outcome.alive
        end
        alive && (totals += retire(io, worker, names, timeout))
    end
    return totals
end

function report(io::IO, name::String, seconds::Real, outcome::Outcome)
    verdict = outcome.counts.failed == 0 ? "ok    " : "FAILED"
    time = lpad(round(seconds; digits = 1), 6)
    problem = isnothing(outcome.problem) ? "" : " ($(outcome.problem))"
    println(io, verdict, time, " s  ", rpad(name, 36), " ", outcome.counts, problem)
    flush(io)
end

"Let `worker` exit. The leak checker speaks only now, for all the files that it ran."
function retire(io::IO, worker::Worker, names::Vector{String}, timeout::Real)
    outcome = finish(worker, timeout)
    isnothing(outcome.problem) && return Counts()
    print(io, outcome.output)
    println(io, "FAILED at exit ($(outcome.problem)), after ", join(names, ", "))
    return outcome.counts
end

end
