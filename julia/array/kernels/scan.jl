# The scan kernel: a work-item accumulates one run of a line, after the total of the runs before.
#
# Those totals come from a pass of the reduce kernel and a shorter scan. Base's `accumulate` also
# takes operators that are not associative, so a line is split only for those known to be.

const Associative = Union{Commutative, Product, typeof(gcd), typeof(lcm)}

"""
Write the running `op` of each of `lines` to `dest`. `input(i)` gives the elements, and may read
`dest` itself. `init` is `nothing` or a `Some`.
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
    if !(op isa Associative) || lines.length <= tune.run
        scan_runs!(op, dest, T, input, lines, lines.length, nothing, init)
    else
        when_reached(scan_in_parallel!, op, dest, T, input, Pass(lines, 1, tune.run), lines, init)
    end
    return dest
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
    totals = fold_pass!(op, pass_results(T, DeviceBuffer, pass), input, pass)
    scan_lines!(op, totals, T, reader(totals), pass.result, init)
    scan_runs!(op, dest, T, input, lines, pass.depth, totals, init)
    unsafe_free!(totals)
    return dest
end

function scan_runs!(
    op::Op,
    dest,
    ::Type{T},
    input,
    lines::Lines,
    run::Int,
    totals,
    init,
) where {Op, T}
    (; inner, length, outer) = lines
    runs = cld(length, run)
    foreach_index((inner, runs * outer), run) do I
        slab, part = quotient_remainder(I[2] - 1, runs)
        i = (slab * length + part * run) * inner + I[1]
        # Adding the earlier runs to each result, not once to the first, keeps long sums accurate.
        is_first = isnothing(totals) || part == 0
        before = (I[2] - 2) * inner + I[1]
        x = @inline input(i)
        total::T = isnothing(init) || !is_first ? reduce_first(op, x) : op(something(init), x)
        remaining = min(run, length - part * run)
        while true
            @inbounds dest[i] = isnothing(totals) || is_first ? total : op(totals[before], total)
            (remaining -= 1) > 0 || return
            i += inner
            total = op(total, @inline input(i))
        end
    end
    return dest
end
