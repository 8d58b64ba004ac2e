# The scan kernel for long, contiguous lines on a GPU, where a work-item that read its own run would
# use a fraction of each line of the cache.
#
# A group copies a *tile* of the line to local memory, and its items scan their runs there. Before that,
# another kernel finds the total of each tile, and those are scanned in the same way.

"The length of an item's run. With an odd one, neighbouring items read from different banks."
tile_run(::Type{T}) where {T} = sizeof(T) <= 4 ? 23 : sizeof(T) <= 8 ? 11 : sizeof(T) <= 16 ? 5 : 3

function suits_tiles(::Type{T}, lines::Lines)::Bool where {T}
    is_long = lines.length >= 4GROUP_ITEMS && lines.length * lines.outer >= 1 << 15
    return is_long && lines.inner == 1 && 0 < sizeof(T) <= 32 && tuning().is_gpu
end

"Do what [`scan_lines!`](@ref) does, and return true, unless a kernel is too large for its groups."
function scan_tiles!(op::Op, dest, ::Type{T}, input, lines::Lines, init)::Bool where {Op, T}
    P, tiles = scan_partial(op, T), cld(lines.length, tile_run(T) * GROUP_ITEMS)
    totals, start = oneVector{P}(undef, tiles * lines.outer), partial_init(P, T, init)
    scan = TiledScan(op, Val(T), input, lines.length, tiles, totals)
    has_totals = tiles == 1 ||
        launch_in_groups(total_tile, length(totals), scan) &&
            when_reached(
                scan_tiles!,
                op,
                totals,
                P,
                reader(totals),
                Lines(1, tiles, lines.outer),
                start,
            )::Bool
    is_done = has_totals && launch_in_groups(scan_tile, length(totals), scan, dest, start)
    unsafe_free!(totals)
    return is_done
end

"A scan to the type `T`, whose `totals` have an element for each of the `tiles` of each line."
struct TiledScan{T, Op, R, V}
    op::Op
    result::Val{T}
    input::R
    line_length::Int
    tiles::Int
    totals::V
end

"This group's tile: whether it starts a line, how many elements come before it, and how many it has."
@inline function own_tile(scan::TiledScan{T}) where {T}
    line, tile = quotient_remainder(get_group_id() - 1, scan.tiles)
    done = tile * tile_run(T) * GROUP_ITEMS
    count = min(scan.line_length - done, tile_run(T) * GROUP_ITEMS)
    return tile == 0, line * scan.line_length + done, count
end

@inline function scanned_element(scan::TiledScan{T}, i::Int)::T where {T}
    return reduce_first(scan.op, @inline scan.input(i))
end

as_partial(::Type{P}, x) where {P} = x isa P ? x : P(x)

# The operator commutes, so a total needs no local memory to bring neighbours together.
function total_tile(scan::TiledScan{T}) where {T}
    (_, skipped, count), item = own_tile(scan), get_local_id()
    at(j) = as_partial(
        eltype(scan.totals),
        scanned_element(scan, skipped + min(item, count) + j * GROUP_ITEMS),
    )
    own_count = quotient_remainder(max(count - item, 0), GROUP_ITEMS)[1] + 1
    own, busy = fold_share(Returns(nothing), scan.op, at, own_count, Val(tile_run(T))),
        min(count, GROUP_ITEMS)
    before = total_before(scan.op, own, busy)
    item == busy && @inbounds scan.totals[get_group_id()] = item > 1 ? scan.op(before, own) : own
    return
end

function scan_tile(scan::TiledScan{T}, dest, init) where {T}
    (; op, totals), P, depth = scan, eltype(scan.totals), Val(tile_run(T))
    (starts_line, skipped, count), item = own_tile(scan), get_local_id()
    # This is asked for first, so that it has arrived when it is needed.
    earlier = @inbounds totals[max(get_group_id() - 1, 1)]
    carry = starts_line && !isnothing(init) ? convert(P, init()) : earlier
    has_carry = !starts_line || !isnothing(init)

    staged = oneLocalArray(T, tile_run(T) * GROUP_ITEMS)
    copy_together(
        (k, x) -> (@inbounds staged[k] = x),
        k -> scanned_element(scan, skipped + k),
        count,
        depth,
    )
    barrier(LOCAL_MEM_FENCE)

    start, busy = (item - 1) * tile_run(T) + 1, quotient_remainder(count - 1, tile_run(T))[1] + 1
    at(j) = as_partial(eltype(totals), @inbounds staged[start + j])
    before = total_before(op, fold_share(Returns(nothing), op, at, count - start + 1, depth), busy)
    if item <= busy
        prefix::P = item == 1 ? carry : has_carry ? op(carry, before) : before
        finish_run!(staged, start, op, prefix, has_carry | (item > 1), at, count - start + 1, depth)
    end
    barrier(LOCAL_MEM_FENCE)
    store(k, x) = @inbounds dest[skipped + k] = x
    return copy_together(store, k -> @inbounds(staged[k]), count, depth)
end

# Adding the prefix to each result, not only to the first, keeps sums accurate.
@inline function finish_run!(
    staged::AbstractVector{T},
    start::Int,
    op,
    prefix::P,
    has_prefix::Bool,
    at,
    count::Int,
    depth::Val,
) where {T, P}
    return fold_share(op, at, count, depth) do j, total
        running = has_prefix ? op(prefix, total) : total
        @inbounds staged[start + j] = P === T ? running : completed(T, running)
    end
end

"[`fold_run`](@ref) from `at(0)`, for at most `N` elements."
@inline function fold_share(visit::V, op::Op, at::A, count::Int, ::Val{N}) where {V, Op, A, N}
    # The loop for a full run counts to a constant, so it is unrolled and its loads overlap.
    first = at(0)
    return count >= N ? fold_run(visit, op, first, at, N) : fold_run(visit, op, first, at, count)
end
