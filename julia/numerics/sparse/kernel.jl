# The product kernel: it adds up a term for each entry of each row.
#
# A *tile* is a few parts of the steps that rows.jl describes, so it may begin and end inside a row.
# The row that is still open at its end leaves a *tail*. A row that began in an earlier tile and ends
# in this one leaves a *head*. A second kernel adds each head to the tails before it. The order of the
# additions depends only on the pattern and the kind of device, so every run gives the same bits.

"The sums of `term(k, column)` over the entries `k` of `rows`, for each of `columns`."
struct RowSums{T, R, F, G, M}
    rows::R
    term::F
    "Takes a row, a column and their sum."
    finish::G
    nought::T
    columns::Int
    # A row for each tile, and a column for each of `columns`.
    heads::M
    tails::M
end

"The parts in a tile, for sums of type `T`. A tile's terms should leave room for several groups."
tile_parts(::Type{T}) where {T} = clamp((16 << 10) ÷ (PART * max(sizeof(T), 1)), 1, 8)

"Call `finish(row, column, total)` on the device for each row, with the total of its terms."
function sum_rows!(finish::G, term::F, ::Type{T}, rows::Rows, columns::Int) where {G, F, T}
    tiles, is_gpu = cld(length(rows.ended) - 1, tile_parts(T)), tuning().is_gpu
    heads, tails = oneMatrix{T}(undef, tiles, columns), oneMatrix{T}(undef, tiles, columns)
    sums = RowSums(rows, term, finish, zero(T), columns, heads, tails)
    if !(is_gpu && sizeof(T) <= 128 && when_reached(sum_staged_tiles!, sums, tiles)::Bool)
        when_reached(sum_whole_tiles!, sums, tiles)
    end
    tiles > 1 && when_reached(join_tiles!, sums, tiles, Val(is_gpu ? 32 : 1))
    foreach(unsafe_free!, (heads, tails))
    return
end

struct Tile
    number::Int
    "The rows that end in it."
    ending::UnitRange{Int}
    "How many entries come before it, and how many it has."
    skipped::Int
    count::Int
end

@inline function Tile(sums::RowSums{T}, number::Int) where {T}
    (; pointers, columns, ended) = sums.rows
    from, to = (number - 1) * tile_parts(T), min(number * tile_parts(T), length(ended) - 1)
    before, after = @inbounds(ended[from + 1]), @inbounds(ended[to + 1])
    skipped = from * PART - before
    count = min(to * PART, step_count(pointers, columns)) - after - skipped
    return Tile(number, (before + 1):after, skipped, count)
end

"The last row that may have entries in `tile`."
@inline function last_row(sums::RowSums, tile::Tile)::Int
    return min(last(tile.ending) + 1, length(sums.rows.pointers) - 1)
end

"Deal with the share of `row` in `tile`. `add(from, to)` adds the tile's terms after `from`, up to `to`."
@inline function sum_row(add::F, sums::RowSums, tile::Tile, row::Int, column::Int) where {F}
    from = @inbounds(sums.rows.pointers[row]) % Int - 1 - tile.skipped
    to = @inbounds(sums.rows.pointers[row + 1]) % Int - 1 - tile.skipped
    total = @inline add(max(from, 0), min(to, tile.count))
    if row > last(tile.ending)
        @inbounds sums.tails[tile.number, column] = total
    elseif from < 0
        @inbounds sums.heads[tile.number, column] = total
    else
        @inline sums.finish(row, column, total)
    end
    return
end

"`total` with `term(k)` added for each `k` after `from`, up to `to`."
@inline function add_terms(term::F, total::T, from::I, to::I)::T where {F, T, I}
    while from < to
        from += one(I)
        total = convert(T, total + @inline term(from))
    end
    return total
end

# On a CPU a work-item takes a whole tile.
function sum_whole_tiles!(sums::RowSums{T}, tiles::Int) where {T}
    return foreach_index((1, sums.columns, tiles), tile_parts(T) * PART) do I
        column, tile = I[2], Tile(sums, I[3])
        for row in first(tile.ending):last_row(sums, tile)
            sum_row(sums, tile, row, column) do from, to
                term(k) = @inline sums.term(k, column)
                return add_terms(term, sums.nought, tile.skipped + from, tile.skipped + to)
            end
        end
    end
end

# On a GPU a group takes a tile. Neighbouring items compute neighbouring terms, into local memory,
# and then each item adds up a row. Subtotals of the terms keep a long row from holding up the group.
function sum_staged_tiles!(sums::RowSums, tiles::Int)::Bool
    return launch_in_groups(sum_staged_tile, tiles * sums.columns, sums)
end

"The terms in a subtotal. With an odd number, neighbouring items read from different banks."
const SUBTOTAL = UInt32(31)

function sum_staged_tile(sums::RowSums{T}) where {T}
    terms = oneLocalArray(T, tile_parts(T) * PART)
    subtotals = oneLocalArray(T, tile_parts(T) * PART ÷ SUBTOTAL)
    term(k) = @inbounds terms[k % Int]
    subtotal(k) = @inbounds subtotals[k % Int]
    # The groups for all columns of a tile are neighbours, so they find its entries in the cache.
    number, column = quotient_remainder(get_group_id() - 1, sums.columns) .+ 1
    tile, item = Tile(sums, number), get_local_id()
    if tile.count > 0
        # Repeating the last term avoids a branch, behind which each load would wait for the one before.
        own = unrolled(Val(tile_parts(T))) do j
            return @inline sums.term(tile.skipped + min(item + j * PART, tile.count), column)
        end
        unrolled(j -> (@inbounds terms[item + j * PART] = own[j + 1]), Val(tile_parts(T)))
    end
    barrier(LOCAL_MEM_FENCE)
    stop = item % UInt32 * SUBTOTAL
    if stop <= tile.count
        @inbounds subtotals[item] = add_terms(term, sums.nought, stop - SUBTOTAL, stop)
    end
    barrier(LOCAL_MEM_FENCE)
    row = first(tile.ending) + item - 1
    while row <= last_row(sums, tile)
        sum_row(sums, tile, row, column) do wide_from, wide_to
            from, to, total = wide_from % UInt32, wide_to % UInt32, sums.nought
            if to - from >= SUBTOTAL
                low, high = (from + SUBTOTAL - 0x01) ÷ SUBTOTAL, to ÷ SUBTOTAL
                total = add_terms(subtotal, add_terms(term, total, from, low * SUBTOTAL), low, high)
                from = high * SUBTOTAL
            end
            return add_terms(term, total, from, to)
        end
        row += GROUP_ITEMS
    end
    return
end

function join_tiles!(sums::RowSums, tiles::Int, ::Val{N}) where {N}
    return launch_kernel(join_tile, Groups(tiles * sums.columns, N), sums, Val(N))
end

# A row may have thousands of tails, so the `N` items of a group share them.
function join_tile(sums::RowSums{T}, ::Val{N}) where {T, N}
    shares, item = oneLocalArray(T, N), get_local_id()
    number, column = quotient_remainder(get_group_id() - 1, sums.columns) .+ 1
    tile = Tile(sums, number)
    row = first(tile.ending)
    before = @inbounds(sums.rows.pointers[row]) % Int - 1
    has_head = !isempty(tile.ending) && before < tile.skipped
    opening = has_head ? (before + row - 1) ÷ (tile_parts(T) * PART) + 1 : number
    tail(k) = @inbounds sums.tails[opening + (k - 1) * N + item - 1, column]
    @inbounds shares[item] = add_terms(tail, sums.nought, 0, (number - opening + N - item) ÷ N)
    N > 1 && barrier(LOCAL_MEM_FENCE)
    if has_head && item == 1
        total = add_terms(k -> @inbounds(shares[k]), sums.nought, 0, min(number - opening, N))
        sums.finish(row, column, convert(T, total + @inbounds sums.heads[number, column]))
    end
    return
end
