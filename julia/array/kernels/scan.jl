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
    run = tuning().run
    if !can_regroup(op, T) || lines.length <= run
        scan_runs!(op, dest, T, input, lines, lines.length, nothing, init)
    elseif saturates(op, T) ||
            !(
                suits_tiles(T, lines) &&
                    when_reached(scan_tiles!, op, dest, T, input, lines, init)::Bool
            )
        when_reached(scan_in_parallel!, op, dest, T, input, Pass(lines, 1, run), lines, init)
    end
    return dest
end

"The initial value of a scan to `T`, as a partial result of type `P`."
function partial_init(::Type{P}, ::Type{T}, init) where {P, T}
    return isnothing(init) || P === T ? init : Verbatim(P(init()))
end

"""
Whether this is a product of floats. A run of one goes on from the product before it, so it overflows
just where Base's loop does. The loop then never recovers, whereas the exact product may. So the runs
are first made as a trial, which notes those that end saturated, and later runs start from that.
"""
saturates(op, ::Type{T}) where {T} = op isa Product && T <: Float

function scan_in_parallel!(
    op::Op,
    dest,
    ::Type{T},
    input,
    pass::Pass,
    lines::Lines,
    init,
) where {Op, T}
    P = scan_partial(op, T)
    totals = fold_pass!(op, pass_results(P, DeviceBuffer, pass), as_partials(P, T, input), pass)
    prefixes = saturates(op, T) ? similar(totals) : totals
    for is_trial in (saturates(op, T) ? (true, false) : (false,))
        scan_totals!(op, prefixes, totals, pass.result, partial_init(P, T, init))
        trial = saturates(op, T) ? (; totals, is_trial) : nothing
        scan_runs!(op, dest, T, input, lines, pass.depth, prefixes, init, trial)
    end
    foreach(unsafe_free!, (totals, prefixes))
    return dest
end

"Scan the `totals` of runs into `dest`, which may be the same vector."
function scan_totals!(
    op::Op,
    dest::oneVector{P},
    totals::oneVector{P},
    lines::Lines,
    init,
) where {Op, P}
    if lines.length > tuning().run
        pass = Pass(lines, 1, tuning().run)
        when_reached(scan_in_parallel!, op, dest, P, reader(totals), pass, lines, init)
    else
        # A lone run reads no totals, but naming some gives the kernel that the longer levels use.
        scan_runs!(op, dest, P, reader(totals), lines, lines.length, totals, init)
    end
    return
end

"""
The run of work-item `I`, when each line has `runs` of them: the index of its first element, how
many elements it has, the index of its total, and whether it is the first of its line.
"""
@inline function run_of(I::CartesianIndex{2}, lines::Lines, run::Int, runs::Int)
    slab, part = quotient_remainder(I[2] - 1, runs)
    first = (slab * lines.length + part * run) * lines.inner + I[1]
    return first, min(run, lines.length - part * run), (I[2] - 1) * lines.inner + I[1], part == 0
end

"""
Scan each run, after the total that `prefixes` has for the run before. That is `nothing` if a run is a
whole line. `trial` is `nothing` unless the operator [`saturates`](@ref).
"""
function scan_runs!(
    op::Op,
    dest,
    ::Type{T},
    input,
    lines::Lines,
    run::Int,
    prefixes,
    init,
    trial = nothing,
) where {Op, T}
    inner, runs = lines.inner, cld(lines.length, run)
    foreach_index((inner, runs * lines.outer), run) do I
        i, remaining, own, starts_line = run_of(I, lines, run, runs)
        is_first = isnothing(prefixes) || starts_line
        goes_on, is_trial = !isnothing(trial), !isnothing(trial) && trial.is_trial
        Running = isnothing(prefixes) || goes_on ? T : eltype(prefixes)
        values, start = as_partials(Running, T, input), partial_init(Running, T, init)
        x = @inline values(i)
        total::Running = if is_first
            isnothing(start) ? reduce_first(op, x) : op(start(), x)
        else
            goes_on ? op(completed(T, @inbounds prefixes[own - inner]), x) : reduce_first(op, x)
        end
        # Read once, because no compiler could tell that the loop's stores leave it alone.
        earlier = is_first || goes_on ? total : @inbounds prefixes[own - inner]
        while true
            # Adding the earlier runs to each result, not only to the first, keeps sums accurate.
            running = is_first || goes_on ? total : op(earlier, total)
            is_trial || @inbounds dest[i] = Running === T ? running : completed(T, running)
            (remaining -= 1) > 0 || break
            i += inner
            total = op(total, @inline values(i))
        end
        is_trial && @inbounds trial.totals[own] = eltype(prefixes)(trial.totals[own].product, total)
        return
    end
    return dest
end
