# Checking, timing and printing one row of the table.

const IS_CPU = device().is_cpu
const ROUNDS = IS_CPU ? 5 : 11

"If there are any, only rows with one of these in their title are run."
const WORDS = String[]

"""
    row(title; count = 1, per = 1) do
        (; work, check, beside = [name => rival, ...])
    end

Print the median time of `work()`, the same of each rival, and the median ratio of the two. All take
turns. A turn is `count` calls and a wait, and a call does `per` of what is timed. First, `check`
must accept what `work()` returns.

A rival is a Julia function or a [`Python`](@ref), which is left out where it cannot run. Wrap a
call in [`freeing`](@ref) if it makes a large array.
"""
function row(prepare, title::String; count::Int = 1, per::Int = 1)
    isempty(WORDS) || any(occursin(title), WORDS) || return
    (; work, check, beside) = prepare()
    check(work isa Freeing ? work.f() : work()) || error("wrong result: $title")
    rivals = [name => rival for (name, rival) in beside if is_ready(rival)]
    # The first turn warms up.
    times = [turn(it, count) for it in Any[work; last.(rivals)], _ in 0:ROUNDS][:, 2:end] / per
    isempty(rivals) && println("| $title | $(shown(median(times[1, :]))) | | | |")
    for (k, (name, _)) in enumerate(rivals)
        ours, theirs = times[1, :], times[k + 1, :]
        start = k == 1 ? "$title | $(shown(median(ours)))" : "|"
        ratio = round(median(ours ./ theirs); digits = 2)
        println("| $start | $name | $(shown(median(theirs))) | $ratio |")
    end
    flush(stdout)
    foreach(release, last.(rivals))
    GC.gc()
    return
end

struct Freeing{F}
    f::F
end

"A work that calls `f`, and frees the array that it returns."
freeing(f) = Freeing(f)
(work::Freeing)() = oneAPIRs.unsafe_free!(work.f())

is_ready(rival) = true
release(rival) = nothing

# A card takes some 300 µs to turn from one process to another, which an untimed call absorbs.
turn(work, count::Int)::Float64 = (IS_CPU || seconds(work, 1); seconds(work, count))

function seconds(work, count::Int)::Float64
    return @elapsed(oneAPIRs.@sync foreach(_ -> work(), 1:count)) / count
end

median(xs::Vector{Float64})::Float64 = sort(xs)[(end + 1) ÷ 2]

function shown(time::Float64)::String
    value, unit = time < 1.0e-3 ? (1.0e6time, "µs") : (1.0e3time, "ms")
    return "$(chopsuffix(string(round(value; sigdigits = 3)), ".0")) $unit"
end

"Rivals that run on the host, and so say something only about the CPU device."
on_cpu(rivals::Pair...) = IS_CPU ? Pair{String, Any}[rivals...] : Pair{String, Any}[]
