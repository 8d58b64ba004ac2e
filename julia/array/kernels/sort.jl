# The sort kernel: a stable merge sort, in which each pass merges pairs of sorted blocks.
#
# A work-item writes one run of a merged block, and finds where that run starts in the two blocks
# by bisection. So the last passes, with few blocks, are as parallel as the first.

"Sort each of `lines` of the vector `data`."
function sort_lines!(data::oneVector, lines::Lines, order::Ordering)
    lines.length > 1 && !isempty(data) || return data
    scratch, run = similar(data), tuning().run
    source, dest, block = data, scratch, 1
    while block < lines.length
        merge_pass!(dest, source, lines, block, min(run, 2block), order)
        source, dest, block = dest, source, 2block
    end
    source === data || copy_all!(data, source)
    unsafe_free!(scratch)
    return data
end

# `block` and `run` are powers of two, so no run crosses from one pair of blocks to the next.
function merge_pass!(dest, source, lines::Lines, block::Int, run::Int, order::Ordering)
    (; inner, length, outer) = lines
    runs = cld(length, run)
    foreach_index((inner, runs * outer), run) do I
        slab, part = quotient_remainder(I[2] - 1, runs)
        # Positions in the line count from zero.
        index(position) = (slab * length + position) * inner + I[1]
        at(position) = @inbounds source[index(position)]
        start = part * run
        low = start & -2block
        middle, high = min(low + block, length), min(low + 2block, length)
        left = merge_start(at, order, low, middle, high, start)
        right = middle + start - left
        for position in start:(min(start + run, length) - 1)
            # With no branches, which would be mispredicted half the time.
            a, b = at(min(left, high - 1)), at(min(right, high - 1))
            take_right = (left == middle) | (right < high) & precedes(order, b, a)
            @inbounds dest[index(position)] = ifelse(take_right, b, a)
            left, right = left + !take_right, right + take_right
        end
    end
    return dest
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
