# Taking samples in turn, passing them between processes, and showing them.

"Nanoseconds for each of the `count` operations that `work` does."
function nanoseconds(work, count::Int)::Float64
    start = time_ns()
    work(count)
    return (time_ns() - start) / count
end

report(name::String, samples) = println(name, '\t', join(samples, '\t'))

"The samples, by name, that `report` has written to a file or to a command's output."
function read_samples(source::Union{String, Cmd})::Dict{String, Vector{Float64}}
    fields = split.(eachline(source), '\t')
    return Dict(first(line) => parse.(Float64, line[2:end]) for line in fields)
end

"Run the works in turn, after one round to warm up, and report each one's samples."
function interleave(works::Pair{String}...; rounds::Int, count::Int)
    samples = [nanoseconds(work, count) for (_, work) in works, _ in 0:rounds]
    foreach(report, first.(works), eachrow(samples[:, 2:end]))
    return
end

"A work and its baseline, with their samples in nanoseconds."
struct Row
    device::String
    work::String
    samples::Vector{Float64}
    baseline::String
    baseline_samples::Vector{Float64}
end

quartile(samples::Vector{Float64}, k::Int)::Float64 = sort(
    samples,
)[1 + round(Int, k * (end - 1) / 4)]

function spread(samples::Vector{Float64})::String
    middle = quartile(samples, 2)
    unit, scale = middle < 1.0e3 ? ("ns", 1) : middle < 1.0e6 ? ("µs", 1.0e3) : ("ms", 1.0e6)
    figure(k) = chopsuffix(string(round(quartile(samples, k) / scale; sigdigits = 3)), ".0")
    low, median, high = figure.(1:3)
    return "$median $unit ($low to $high)"
end

function print_table(io::IO, rows::Vector{Row})
    # Samples of one turn met the machine at the same speed.
    ratio(row) = string(round(quartile(row.samples ./ row.baseline_samples, 2); digits = 2))
    cells(row) = [
        row.device,
        row.work,
        spread(row.samples),
        row.baseline,
        spread(row.baseline_samples),
        ratio(row),
    ]
    heading = ["device", "work", "median (quartiles)", "baseline", "median (quartiles)", "ratio"]
    lines = [[heading]; cells.(rows)]
    widths = maximum.(textwidth, zip(lines...))
    insert!(lines, 2, '-'.^widths)
    foreach(line -> println(io, "| ", join(rpad.(line, widths), " | "), " |"), lines)
    return
end
