# The compaction kernels for long arrays on a GPU, which read and write whole lines of the cache.
#
# A group takes a *tile* of the array, and each of its items has a word with a bit for each of 32
# neighbouring elements. One kernel sets the bits and counts them. The other lists the positions of a
# tile's set bits in local memory, and then copies those elements.

const MASK_TILE = 32 * GROUP_ITEMS

"From this length on, the tiles repay the building of their kernels."
const LONG_MASK = 1 << 16

"Do what [`gather`](@ref) does, or return `nothing` if a kernel is too large for its groups."
function gather_tiles(value::V, ::Type{T}, flags::oneVector{Bool}, a::AbstractArray) where {V, T}
    tiles = cld(length(flags), MASK_TILE)
    words, stops = oneVector{UInt32}(undef, tiles * GROUP_ITEMS), oneVector{Int}(undef, tiles)
    kept = nothing
    if launch_in_groups(mark_tile, tiles, words, stops, flags)
        kept = similar(a, T, add_up!(stops))
        launch_in_groups(gather_tile, tiles, kept, value, words, stops) || (kept = nothing)
    end
    foreach(unsafe_free!, (words, stops))
    return kept
end

function mark_tile(words, counts, mask)
    eights, item = oneLocalArray(UInt64, MASK_TILE ÷ 8), get_local_id()
    flags = oneDeviceArray(MASK_TILE, retype(UInt8, pointer(eights)))
    skipped = (get_group_id() - 1) * MASK_TILE
    count = min(length(mask) - skipped, MASK_TILE)
    copy_together(
        (k, flag) -> (@inbounds flags[k] = flag),
        k -> @inbounds(mask[skipped + k]),
        count,
        Val(16),
    )
    copy_together(
        (k, flag) -> (@inbounds flags[count + k] = flag),
        _ -> false,
        MASK_TILE - count,
        Val(1),
    )
    barrier(LOCAL_MEM_FENCE)
    # The product moves the lowest bit of each of eight bytes into its top byte.
    packed(j) = UInt32((@inbounds(eights[4item - 3 + j]) * 0x0102040810204080) >> 56 % UInt8) << 8j
    word = |(unrolled(packed, Val(4))...)
    @inbounds words[get_global_id()] = word
    own = count_ones(word) % Int32
    total = count_before(own) + own
    item == GROUP_ITEMS && @inbounds counts[get_group_id()] = total
    return
end

function gather_tile(kept, value, words, stops)
    positions, tile = oneLocalArray(UInt16, MASK_TILE), get_group_id()
    word, skipped = @inbounds(words[get_global_id()]), (tile - 1) * MASK_TILE
    done, stop = tile > 1 ? @inbounds(stops[tile - 1]) : 0, @inbounds stops[tile]
    rank = count_before(count_ones(word) % Int32)
    while !iszero(word)
        rank += Int32(1)
        @inbounds positions[rank % Int] = (32 * (get_local_id() - 1) + trailing_zeros(word) + 1) %
            UInt16
        word &= word - 0x01
    end
    barrier(LOCAL_MEM_FENCE)
    load(k) = value(skipped + @inbounds positions[k])
    return copy_together((k, x) -> (@inbounds kept[done + k] = x), load, stop - done, Val(4))
end
