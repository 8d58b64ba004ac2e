# The merge sort, which takes any ordering. It is stable, and each pass merges pairs of sorted blocks.
#
# A work-item writes one run of a merged block. Where its run starts in the two blocks, which is
# called a split, is found by bisection. So the last passes, with few blocks, are as parallel as
# the first.
#
# An ordering that contradicts itself, as `<` does among NaNs, gives splits that overlap or leave
# gaps. So the splits are stored, and made to agree before they are used. Each element then belongs
# to exactly one run, and the result is a permutation whatever the ordering answers.

"Sort each of `lines` of the vector `data`."
function merge_sort!(data::oneVector, lines::Lines, order::Ordering)
    lines.length > 1 && !isempty(data) || return data
    scratch, run = similar(data), tuning().run
    split_count = lines.length > run ? line_count(lines) * cld(lines.length, run) : 0
    splits = oneVector{Int}(undef, split_count)
    source, dest, block = data, scratch, 1
    while block < lines.length
        2block > run && merge_pass!(dest, source, splits, lines, block, run, order, true)
        merge_pass!(dest, source, splits, lines, block, min(run, 2block), order, false)
        source, dest, block = dest, source, 2block
    end
    source === data || copy_all!(data, source)
    unsafe_free!(scratch)
    unsafe_free!(splits)
    return data
end

# `block` and `run` are powers of two, so no run crosses from one pair of blocks to the next.
# Splitting and merging share a kernel, since each kernel adds to the time of the first sort.
function merge_pass!(
    dest,
    source,
    splits,
    lines::Lines,
    block::Int,
    run::Int,
    order::Ordering,
    is_splitting::Bool,
)
    (; inner, length, outer) = lines
    runs, shift = cld(length, run), trailing_zeros(run)
    foreach_index((inner, runs * outer), run) do I
        slab, part = quotient_remainder(I[2] - 1, runs)
        # Positions in the line count from zero.
        index(position) = (slab * length + position) * inner + I[1]
        at(position) = @inbounds source[index(position)]
        split_index(position) = (slab * runs + position >>> (shift & 63)) * inner + I[1]
        start = part * run
        low, stop = start & -2block, min(start + run, length)
        middle, high = min(low + block, length), min(low + 2block, length)
        if is_splitting
            @inbounds splits[split_index(start)] = merge_start(at, order, low, middle, high, start)
            return
        end
        left, left_stop = agreed_splits(low, middle, high, block, start, run) do position
            return @inbounds splits[split_index(position)]
        end
        right, right_stop = middle + start - left, middle + stop - left_stop
        for position in start:(stop - 1)
            # With no branches, which would be mispredicted half the time.
            a, b = at(min(left, high - 1)), at(min(right, high - 1))
            take_right = (left == left_stop) | (right < right_stop) & precedes(order, b, a)
            @inbounds dest[index(position)] = ifelse(take_right, b, a)
            left, right = left + !take_right, right + take_right
        end
    end
    return dest
end

"""
The splits at both ends of the run that begins at `start`. The merged block is halved until only
that run is left, and the split at each cut is clamped to what the two splits around it allow.
Work-items on either side of a cut have made the same cuts before it, so they agree.
"""
@inline function agreed_splits(
    stored,
    low::Int,
    middle::Int,
    high::Int,
    block::Int,
    start::Int,
    run::Int,
)
    from, from_split, to, to_split = low, low, high, middle
    half = block
    while half >= run
        cut = from + half
        if cut < to
            least, most = max(from_split, to_split - (to - cut)), min(to_split, from_split + half)
            split = clamp(stored(cut), least, most)
            is_before = start < cut
            from, from_split = ifelse(is_before, from, cut), ifelse(is_before, from_split, split)
            to, to_split = ifelse(is_before, cut, to), ifelse(is_before, split, to_split)
        end
        half >>>= 1
    end
    return from_split, to_split
end

"How far the left block has been consumed when the merge comes to write position `start`."
@inline function merge_start(at, order::Ordering, low::Int, middle::Int, high::Int, start::Int)
    least, most = max(low, start - (high - middle)), min(start, middle)
    while least < most
        left = (least + most) >>> 1
        if precedes(order, at(middle + start - left - 1), at(left))
            most = left
        else
            least = left + 1
        end
    end
    return least
end

@inline precedes(order::Ordering, a, b)::Bool = Base.Order.lt(order, a, b)
