# The compaction kernels, which gather the elements that a mask keeps, in order.
#
# The mask is cut into runs. One kernel counts the flags of each run, and the running totals of the
# counts tell a second kernel where each run's elements go.

# The host must wait for the total in any case, to allocate the result. Up to this many counts, it
# fetches them all and adds them up, which spares the building and the launches of a scan.
const FEW_RUNS = 1 << 13

"A run may grow to this length if that leaves no more than `FEW_RUNS`."
const LONGEST_RUN = 256

function run_length(n::Int)::Int
    shortest, wanted = tuning().run, cld(n, FEW_RUNS)
    return shortest <= wanted <= LONGEST_RUN ? wanted : shortest
end

"The indices in `1:n` of run number `part`."
run_indices(part::Int, run::Int, n::Int) = ((part - 1) * run + 1):min(part * run, n)

"How many of `flags` are set up to the end of each `run` of them, and how many in all."
@noinline function running_counts(flags::oneVector{Bool}, run::Int)
    counts = oneVector{Int}(undef, cld(length(flags), run))
    launch_kernel(count_runs, covering((1, length(counts)), run), counts, flags, run)
    return counts, add_up!(counts)
end

"Replace `counts` with their running totals, and return the last."
function add_up!(counts::oneVector{Int})::Int
    if length(counts) <= FEW_RUNS
        totals = Array(counts)
        copyto!(counts, cumsum!(totals, totals))
        return last(totals)
    end
    when_reached(scan_lines!, +, counts, Int, reader(counts), Lines(1, length(counts), 1), nothing)
    return read_element(counts, length(counts))
end

function count_runs(counts, flags, run::Int)
    return each_position((1, length(counts))) do I
        count = 0
        for i in run_indices(I[2], run, length(flags))
            count += @inbounds flags[i]
        end
        @inbounds counts[I[2]] = count
    end
end

function gather_runs(kept, value, flags, stops, run::Int)
    return each_position((1, length(stops))) do I
        part = I[2]
        rank, stop = part > 1 ? @inbounds(stops[part - 1]) : 0, @inbounds stops[part]
        # Another task may have set more flags since they were counted.
        for i in run_indices(part, run, length(flags))
            @inbounds flags[i] & (rank < stop) && (kept[rank += 1] = value(i))
        end
    end
end

"A vector like `a` of `value(i)::T` for each `i` at which `flags` is set, in order."
function gather(value::V, ::Type{T}, flags::oneVector{Bool}, a::AbstractArray) where {V, T}
    isempty(flags) && return similar(a, T, 0)
    if length(flags) >= LONG_MASK && tuning().is_gpu
        tiled = when_reached(gather_tiles, value, T, flags, a)
        isnothing(tiled) || return tiled::oneVector{T, buftype(a)}
    end
    run = run_length(length(flags))
    stops, total = running_counts(flags, run)
    kept = similar(a, T, total)
    launch_kernel(gather_runs, covering((1, length(stops)), run), kept, value, flags, stops, run)
    unsafe_free!(stops)
    return kept
end

"A vector of `value(i)::T` for each linear index `i` of `a` where `keep` holds, in order."
function compact(value::V, ::Type{T}, keep::F, a::AbstractArray) where {V, T, F}
    keep === identity && a isa oneArray{Bool} && return gather(value, T, flat(a), a)
    # `keep` is called once for each element, so the count is right even if it is random.
    flags = map_readers!(
        oneVector{Bool}(undef, length(a)),
        mapped_reader(Internals._bool(keep), (a,)),
    )
    kept = gather(value, T, flags, a)
    unsafe_free!(flags)
    return kept
end

# Base would count the mask, list its indices, and only then gather.
function Base.getindex(a::oneArray{T}, mask::oneArray{Bool}) where {T}
    checkbounds(a, mask)
    return gather(reader(a), T, flat(mask), a)
end
