# A pass of the radix sort on a GPU, where a group takes a chunk and has an item for each digit.
#
# The group sorts a *tile* of the chunk at a time in local memory, so that elements with one digit
# are written out side by side. For that each element needs its *rank*: how many earlier elements of
# the tile have its digit. A *team* of 16 neighbouring items ranks one stretch of the tile, 16
# elements at a time, and the teams' counts are added up afterwards.

const TEAM = 16
const TEAMS = GROUP_ITEMS ÷ TEAM

"How many elements of a tile each item holds. With the teams' tables, a tile fits in 48 KiB."
radix_depth(::Type{T}) where {T} = min((28 << 10) ÷ (GROUP_ITEMS * sizeof(T)), 20)

function count_together(pass::RadixPass)
    table, item = oneLocalArray(UInt32, DIGITS), get_local_id()
    return with_chunk(pass) do digits, index, positions, slot
        @inbounds table[item] = 0
        barrier(LOCAL_MEM_FENCE)
        load(k) = @inbounds pass.source[index(first(positions) + k - 1)]
        tally(_, x) = atomic_add!(pointer(table, digits(x) + 1), true)
        copy_together(tally, load, length(positions), Val(16))
        barrier(LOCAL_MEM_FENCE)
        @inbounds pass.counts[slot(item)] = table[item]
    end
end

@inline function team_barrier()
    return get_max_sub_group_size() >= TEAM ?
        sub_group_barrier(LOCAL_MEM_FENCE) :
        barrier(LOCAL_MEM_FENCE)
end

"""
Count an element of each item of the team, and return how many before this item's had its digit.
`tables[entry]` is the team's word for that digit. Its upper half is the count, and in the lower half
each item that has the digit sets its own bit for a moment.
"""
@inline function rank_in_team!(tables, entry::Int, lane::UInt32)::UInt32
    atomic_add!(pointer(tables, entry), 0x00010000 | 0x00000001 << lane)
    team_barrier()
    word = @inbounds tables[entry]
    team_barrier()
    @inbounds tables[entry] = word & 0xffff0000
    team_barrier()
    return word >> 16 - count_ones((word & 0x0000ffff) >> lane) % UInt32
end

function move_together(pass::RadixPass)
    T, item = eltype(pass.dest), get_local_id()
    staged = oneLocalArray(T, radix_depth(T) * GROUP_ITEMS)
    tables, shifts = oneLocalArray(UInt32, DIGITS * TEAMS), oneLocalArray(UInt32, DIGITS)
    return with_chunk(pass) do digits, index, positions, slot
        placed, done = placed_before(pass, slot(item)) % UInt32, first(positions) - 1
        while done < last(positions)
            skipped, count = done, min(last(positions) - done, length(staged)) % Int32
            load(k) = @inbounds pass.source[index(skipped + k)]
            start, total = sort_tile!(
                staged,
                tables,
                load,
                count,
                digits,
                Val(radix_depth(eltype(staged))),
            )
            @inbounds shifts[item] = placed - start
            barrier(LOCAL_MEM_FENCE)
            copy_together(
                k -> @inbounds(staged[k]),
                Int(count),
                Val(radix_depth(eltype(staged))),
            ) do k, x
                # Another task may have changed the elements since they were counted.
                place = min(
                    @inbounds(shifts[digits(x) + 1]) + k % UInt32,
                    pass.line_length % UInt32,
                )
                @inbounds pass.dest[index(Int(place))] = x
            end
            placed, done = placed + total, done + count
        end
    end
end

"""
Put `load(k)` for `k` in `1:count` into `staged`, in the order of their digits. Return how many have a
lower digit than this item's number stands for, and how many have that one.
"""
@inline function sort_tile!(
    staged,
    tables,
    load::L,
    count::Int32,
    digits::Digits,
    depth::Val{N},
) where {L, N}
    item = get_local_id()
    team, lane = divrem((item - 1) % UInt32, UInt32(TEAM))
    position(j) = (team * (N * TEAM) + lane + 1 + j * TEAM) % Int32
    elements = count == length(staged) ?
        unrolled(j -> load(Int(position(0)) + j * TEAM), depth) :
        unrolled(j -> load(Int(min(position(j), count))), depth)
    unrolled(other -> (@inbounds tables[other * DIGITS + item] = 0), Val(TEAMS))
    barrier(LOCAL_MEM_FENCE)

    # What lies past the end takes the last digit, and so comes after all else. An element's entry in
    # the tables and its rank share a register.
    ranked = unrolled(depth) do j
        digit = ifelse(position(j) <= count, digits(elements[j + 1]), UInt32(DIGITS - 1))
        entry = team * UInt32(DIGITS) + digit
        return entry << 16 | rank_in_team!(tables, entry + 1, lane)
    end
    barrier(LOCAL_MEM_FENCE)

    total = +(unrolled(other -> @inbounds(tables[other * DIGITS + item]), Val(TEAMS))...) >> 16
    start = running = count_before(total)
    for other in 0:(TEAMS - 1)
        entry = other * DIGITS + item
        @inbounds tables[entry], running = running, running + tables[entry] >> 16
    end
    barrier(LOCAL_MEM_FENCE)

    unrolled(depth) do j
        entry, rank = ranked[j + 1] >> 16, ranked[j + 1] & 0x0000ffff
        @inbounds staged[tables[entry + 1] + rank + 1] = elements[j + 1]
    end
    return start, total
end
