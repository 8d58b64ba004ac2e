# The scan kernel: a work-item accumulates one run of a line, after the total of the runs before.
#
# Those totals come from a pass of the reduce kernel and a shorter scan. Base's `accumulate` works
# in order and takes any operator, so a line is split only where that is known to change no more
# than the rounding.

can_regroup(op, ::Type) = op isa Union{Commutative, typeof(gcd), typeof(lcm)}
function can_regroup(::Product, ::Type{T}) where {T}
    # A product of anything else, such as matrices, could overflow in a part and not in the whole.
    return T <: Union{Integer, Complex{<:Integer}, Float}
end

"Lines cut into runs of `length` elements. The last of a line's `count` runs takes what is left."
struct Runs
    lines::Lines
    length::Int
    count::Int
end

Runs(lines::Lines) = Runs(lines, lines.length, 1)

"""
Write the running `op` of each of `lines` to `dest`. `input(i)` gives the elements, and may read
`dest` itself. `init` is `nothing` or a [`Verbatim`](@ref).
"""
function scan_lines!(
    op::Op,
    dest::AbstractArray,
    ::Type{T},
    input,
    lines::Lines,
    init,
) where {Op, T}
    if !can_regroup(op, T) || lines.length <= tuning().run
        scan_onwards!(op, dest, T, input, Runs(lines), nothing, init)
    elseif saturates(op, T)
        when_reached(scan_products!, op, dest, T, input, lines, init)
    elseif !(
            suits_tiles(T, lines) &&
                when_reached(scan_tiles!, op, dest, T, input, lines, init)::Bool
        )
        when_reached(scan_in_parallel!, op, dest, T, input, lines, init)
    end
    return dest
end

"The initial value of a scan to `T`, as a partial result of type `P`."
function partial_init(::Type{P}, ::Type{T}, init) where {P, T}
    return isnothing(init) || P === T ? init : Verbatim(P(init()))
end

function scan_in_parallel!(op::Op, dest, ::Type{T}, input, lines::Lines, init) where {Op, T}
    runs, totals = total_runs(op, T, input, lines)
    scan_totals!(op, totals, totals, runs, partial_init(eltype(totals), T, init))
    scan_apart!(op, dest, T, input, runs, totals, init)
    return unsafe_free!(totals)
end

saturates(op, ::Type{T}) where {T} = op isa Product && T <: Float

"""
Scan a product of floats. A run goes on from the product before it, so it overflows just where Base's
loop does. The loop then never recovers, whereas the exact product may. So the runs are first made as a
trial, which notes those that end saturated, and later runs start from that.
"""
function scan_products!(op::Op, dest, ::Type{T}, input, lines::Lines, init) where {Op, T}
    runs, totals = total_runs(op, T, input, lines)
    prefixes, start = similar(totals), partial_init(eltype(totals), T, init)
    scan_totals!(op, prefixes, totals, runs, start)
    foreach_run(runs) do run
        last = continue_run(Returns(nothing), op, T, input, run, prefixes, init)
        @inbounds totals[run.place] = eltype(totals)(totals[run.place].product, last)
    end
    scan_totals!(op, prefixes, totals, runs, start)
    scan_onwards!(op, dest, T, input, runs, prefixes, init)
    return foreach(unsafe_free!, (totals, prefixes))
end

"Cut `lines` into runs, and find the total of each as a partial result."
function total_runs(op::Op, ::Type{T}, input, lines::Lines) where {Op, T}
    P = scan_partial(op, T)
    runs, pass = plan_runs(lines, is_commutative(op, P))
    shares = fold_pass!(op, pass_results(P, DeviceBuffer, pass), as_partials(P, T, input), pass)
    lanes = Lines(lines.inner, pass.width ÷ lines.inner, runs.count * lines.outer)
    return runs, fold_remaining(op, shares, lanes)
end

# Where it may, a CPU reads a run in several lanes, which is to say in vectors.
@noinline function plan_runs(lines::Lines, interleave::Bool)::Tuple{Runs, Pass}
    (; run, width) = tuning()
    lanes = interleave ? max(min(width ÷ lines.inner, run ÷ SHALLOW), 1) : 1
    pass = Pass(lines, lanes, run ÷ lanes)
    return Runs(lines, lanes * pass.depth, pass.parts), pass
end

"Scan the `totals` of `runs` into `dest`, which may be the same vector."
function scan_totals!(
    op::Op,
    dest::oneVector{P},
    totals::oneVector{P},
    runs::Runs,
    init,
) where {Op, P}
    lines = Lines(runs.lines.inner, runs.count, runs.lines.outer)
    if lines.length > tuning().run
        when_reached(scan_in_parallel!, op, dest, P, reader(totals), lines, init)
    else
        # A lone run reads no totals, but naming some gives the kernel that the longer levels use.
        scan_apart!(op, dest, P, reader(totals), Runs(lines), totals, init)
    end
    return
end

"One work-item's `count` elements. `place` is the index of their total."
struct Run
    first::Int
    step::Int
    count::Int
    place::Int
    starts_line::Bool
end

"The index of the element that is `j` steps into `run`."
index_in(run::Run, j::Int)::Int = run.first + j * run.step

"Call `f` on the device for each of `runs`."
@inline function foreach_run(f::F, runs::Runs) where {F}
    (; inner, outer) = runs.lines
    return foreach_index((inner, runs.count * outer), runs.length) do I
        slab, part = quotient_remainder(I[2] - 1, runs.count)
        done = part * runs.length
        first = (slab * runs.lines.length + done) * inner + I[1]
        count = part == runs.count - 1 ? runs.lines.length - done : runs.length
        @inline f(Run(first, inner, count, (I[2] - 1) * inner + I[1], part == 0))
        return
    end
end

"Fold `at(1)` to `at(count - 1)` into `total`. `visit(j, total)` sees each running total, from 0."
@inline function fold_run(visit::V, op::Op, total::T, at::A, count::Int)::T where {V, Op, T, A}
    @inline visit(0, total)
    for j in 1:(count - 1)
        total = convert(T, op(total, @inline at(j)))
        @inline visit(j, total)
    end
    return total
end

"The running total after the first element of a line."
@inline opening(op, init, x) = isnothing(init) ? reduce_first(op, x) : op(init(), x)

"Fold `run` as Base's loop would, going on from what `prefixes` has for the run before."
@inline function continue_run(visit::V, op, ::Type{T}, input, run::Run, prefixes, init) where {V, T}
    at(j) = @inline input(index_in(run, j))
    x = at(0)
    total::T = if isnothing(prefixes) || run.starts_line
        opening(op, init, x)
    else
        op(completed(T, @inbounds prefixes[run.place - run.step]), x)
    end
    return fold_run(visit, op, total, at, run.count)
end

"Scan each run by [`continue_run`](@ref). `prefixes` is `nothing` if a run is a whole line."
function scan_onwards!(op::Op, dest, ::Type{T}, input, runs::Runs, prefixes, init) where {Op, T}
    return foreach_run(runs) do run
        store(j, total) = @inbounds dest[index_in(run, j)] = total
        return continue_run(store, op, T, input, run, prefixes, init)
    end
end

"Scan each run by itself, and join its prefix to each result. That keeps sums accurate."
function scan_apart!(op::Op, dest, ::Type{T}, input, runs::Runs, prefixes, init) where {Op, T}
    return foreach_run(runs) do run
        P, starts_line = eltype(prefixes), run.starts_line
        values = as_partials(P, T, input)
        x = @inline values(run.first)
        first::P = starts_line ? opening(op, partial_init(P, T, init), x) : reduce_first(op, x)
        earlier = starts_line ? first : @inbounds prefixes[run.place - run.step]
        rest, total = if P <: Guarded && P !== T
            add_unguarded!(dest, values, run, first, starts_line ? -zero(T) : earlier.sum)
        else
            run, first
        end
        return fold_run(op, total, j -> @inline(values(index_in(rest, j))), rest.count) do j, own
            running = starts_line ? own : op(earlier, own)
            @inbounds dest[index_in(rest, j)] = P === T ? running : completed(T, running)
        end
    end
end

"""
Write the running sums of `run` for as long as nothing overflows. Until then they need no guard, which
would double the work. Return the run from the last element that is done, and the total up to that one.
"""
@inline function add_unguarded!(dest, values, run::Run, first::Guarded{T}, earlier::T) where {T}
    i, count, step, sum = run.first, run.count, run.step, first.sum
    @inbounds dest[i] = earlier + sum
    while count > 4
        indices = accumulate(+, (step, step, step, step); init = i)
        sums = accumulate(+, map(k -> @inline(values(k)).sum, indices); init = sum)
        # A sum that is not finite stays so, and so the last speaks for all four.
        isfinite(earlier + sums[4]) || break
        map((k, own) -> (@inbounds dest[k] = earlier + own), indices, sums)
        i, count, sum = indices[4], count - 4, sums[4]
    end
    rest = Run(i, step, count, run.place, run.starts_line)
    return rest, count == run.count ? first : Guarded{T}(sum)
end
