# The runner's end of a worker process. A file's path goes to the worker's stdin; back come the file's
# output and then one line of counts, on the same pipe, so that nothing arrives out of order.

include("protocol.jl")

@kwdef struct Counts
    passed::Int = 0
    failed::Int = 0
    skipped::Int = 0
end

Base.:+(a::Counts, b::Counts) = Counts(
    a.passed + b.passed,
    a.failed + b.failed,
    a.skipped + b.skipped,
)

function Base.show(io::IO, counts::Counts)
    print(io, counts.passed, " passed, ", counts.failed, " failed")
    counts.skipped > 0 && print(io, ", ", counts.skipped, " skipped")
    return nothing
end

"What came of a file, or of a worker's exit. A `problem` is a failure that no `@test` recorded."
struct Outcome
    counts::Counts
    output::String
    problem::Union{String, Nothing}
    alive::Bool

    function Outcome(counts::Counts, output::String, problem::Union{String, Nothing}, alive::Bool)
        isnothing(problem) && occursin("LEAK", output) && (problem = "leaked")
        return new(counts + Counts(; failed = !isnothing(problem)), output, problem, alive)
    end
end

struct Worker
    process::Base.Process
    input::Pipe
    output::Pipe
end

function Worker(julia::Cmd)
    input, output = Pipe(), Pipe()
    command = `$julia $(joinpath(@__DIR__, "serve.jl"))`
    process = run(pipeline(command; stdin = input, stdout = output, stderr = output); wait = false)
    close(input.out)
    close(output.in)
    # A child that outlives the worker would hold the pipe open for ever.
    @async begin
        wait(process)
        Timer(_ -> close(output), 5)
    end
    return Worker(process, input, output)
end

function run_file(worker::Worker, file::String, timeout::Real, echo::Union{IO, Nothing})
    try
        println(worker.input, file)
    catch exception
        # The worker is gone; reading its output tells why.
        exception isa Base.IOError || rethrow()
    end
    (counts, output), late = with_deadline(() -> read_output(worker, echo), worker.process, timeout)
    late && return Outcome(Counts(), output, "timed out after $timeout s", false)
    isnothing(counts) && return Outcome(Counts(), output, how_it_ended(worker.process), false)
    return Outcome(counts, output, counts == Counts() ? "ran no test" : nothing, true)
end

function finish(worker::Worker, timeout::Real)
    close(worker.input)
    (_, output), late = with_deadline(() -> read_output(worker, nothing), worker.process, timeout)
    late && return Outcome(Counts(), output, "timed out after $timeout s", false)
    problem = success(worker.process) ? nothing : how_it_ended(worker.process)
    return Outcome(Counts(), output, problem, false)
end

"Read up to the next line of counts, or else until the worker has exited. Return both."
function read_output(worker::Worker, echo::Union{IO, Nothing})
    output = IOBuffer()
    for line in eachline(worker.output; keep = true)
        text, counts... = split(line, COUNTS_MARK)
        print(output, text)
        isnothing(echo) || (print(echo, text); flush(echo))
        isempty(counts) && continue
        return Counts(parse.(Int, split(only(counts)))...), String(take!(output))
    end
    wait(worker.process)
    return nothing, String(take!(output))
end

function how_it_ended(process::Base.Process)
    process.termsignal == 0 && return "the worker exited with status $(process.exitcode)"
    return "the worker died of signal $(process.termsignal)"
end
