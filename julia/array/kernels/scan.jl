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
    tune = tuning()
    if !can_regroup(op, T) || lines.length <= tune.run
        scan_runs!(op, dest, T, T, input, lines, lines.length, nothing, init)
    else
        in_parallel! = op isa Product && T <: Float ? scan_products! : scan_in_parallel!
        when_reached(in_parallel!, op, dest, T, input, Pass(lines, 1, tune.run), lines, init)
    end
    return dest
end

"The initial value of a scan to `T`, as a partial result of type `P`."
function partial_init(::Type{P}, ::Type{T}, init) where {P, T}
    return isnothing(init) || P === T ? init : Verbatim(P(init()))
end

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
    partials, start = as_partials(P, T, input), partial_init(P, T, init)
    totals = fold_pass!(op, pass_results(P, DeviceBuffer, pass), partials, pass)
    scan_totals!(op, totals, totals, pass.result, start)
    scan_runs!(op, dest, T, P, partials, lines, pass.depth, totals, start)
    unsafe_free!(totals)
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
    run, input = tuning().run, reader(totals)
    if lines.length > run
        when_reached(scan_in_parallel!, op, dest, P, input, Pass(lines, 1, run), lines, init)
    else
        # A lone run reads no totals, but naming some gives the kernel that the longer levels use.
        scan_runs!(op, dest, P, P, input, lines, lines.length, totals, init)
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

function scan_runs!(
    op::Op,
    dest,
    ::Type{T},
    ::Type{P},
    input,
    lines::Lines,
    run::Int,
    totals,
    init,
) where {Op, T, P}
    inner, runs = lines.inner, cld(lines.length, run)
    foreach_index((inner, runs * lines.outer), run) do I
        i, remaining, own, starts_line = run_of(I, lines, run, runs)
        is_first = isnothing(totals) || starts_line
        x = @inline input(i)
        total::P = isnothing(init) || !is_first ? reduce_first(op, x) : op(init(), x)
        while true
            # Adding the earlier runs to each result, not only to the first, keeps sums accurate.
            @inbounds running = is_first ? total : op(totals[own - inner], total)
            @inbounds dest[i] = P === T ? running : completed(T, running)
            (remaining -= 1) > 0 || return
            i += inner
            total = op(total, @inline input(i))
        end
    end
    return dest
end

# A run of a product of floats goes on from the product before it, so it overflows just where Base's
# loop does. The loop then never recovers, whereas the exact product may. So the runs are first made
# as a trial, which notes those that end saturated, and the later runs of a line start from that.
function scan_products!(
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
    prefixes = similar(totals)
    inner, run, runs = lines.inner, pass.depth, pass.parts
    for is_trial in (true, false)
        scan_totals!(op, prefixes, totals, pass.result, partial_init(P, T, init))
        foreach_index((inner, runs * lines.outer), run) do I
            i, remaining, own, is_first = run_of(I, lines, run, runs)
            x = @inline input(i)
            total::T = if is_first
                isnothing(init) ? reduce_first(op, x) : op(init(), x)
            else
                op(completed(T, @inbounds prefixes[own - inner]), x)
            end
            while true
                is_trial || @inbounds dest[i] = total
                (remaining -= 1) > 0 || break
                i += inner
                total = op(total, @inline input(i))
            end
            is_trial && @inbounds totals[own] = eltype(totals)(totals[own].product, total)
        end
    end
    foreach(unsafe_free!, (totals, prefixes))
    return dest
end
