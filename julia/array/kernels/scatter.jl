# The scatter kernel: writing to a view whose index arrays may name an element more than once.
#
# Base writes in order, so the last value for an element is the one that stays. Here the work-items
# first enter their positions in a hash table, under the element that each would write, and the
# table keeps the greatest. Only that position's work-item then writes.

"The origin of an index array in which no index occurs twice."
struct Distinct end

"Whether two positions of `a` may be one element in memory."
may_repeat(v::SubArray)::Bool = !all(map(is_distinct, v.indices)) || may_repeat(parent(v))
may_repeat(a::AnyWrapper)::Bool = may_repeat(parent(a))
may_repeat(::AbstractArray)::Bool = false

is_distinct(::Union{Real, OrdinalRange, CartesianIndices, LinearIndices})::Bool = true
is_distinct(index::oneArray)::Bool = index.window.origin isa Distinct
is_distinct(index::AbstractArray)::Bool = isbits(index) && is_plainly_distinct(index)

"Where `a[indices...]` comes in column-major order, counting from 1."
@inline position_of(a::AbstractArray, indices...) = @inbounds(LinearIndices(a)[indices...]) -
    firstindex(a) +
    1

"The offset in `storage(a)` of a byte of the element at `position`. `byte` counts from zero."
@inline byte_place(a::AbstractArray, position::Int, byte::Int) = (position - 1) *
    Internals.aligned_sizeof(eltype(a)) +
    byte
@inline byte_place(a::ReshapedArray, position::Int, byte::Int) = byte_place(
    parent(a),
    position,
    byte,
)
@inline function byte_place(v::SubArray, position::Int, byte::Int)
    I = map((i, axis) -> i + Int(first(axis)) - 1, subscripts(map(Int, size(v)), position), axes(v))
    return byte_place(
        parent(v),
        position_of(parent(v), @inbounds(Internals.reindex(v.indices, I))...),
        byte,
    )
end
@inline function byte_place(a::Union{Adjoint, Transpose}, position::Int, byte::Int)
    i, j = subscripts(size(a), position)
    return byte_place(parent(a), (i - 1) * size(a, 2) + j, byte)
end
@inline function byte_place(
    a::PermutedDimsArray{<:Any, N, <:Any, inverse},
    position::Int,
    byte::Int,
) where {N, inverse}
    I = subscripts(size(a), position)
    unpermuted = ntuple(d -> I[inverse[d]], Val(N))
    return byte_place(parent(a), linear_index(unpermuted, size(parent(a))), byte)
end
@inline function byte_place(a::ReinterpretArray{T, N, S}, position::Int, byte::Int) where {T, N, S}
    before, within = quotient_remainder((position - 1) * sizeof(T) + byte, max(sizeof(S), 1))
    return byte_place(parent(a), before + 1, within)
end

"The most positions that share a table. Longer runs go in parts, one after the other."
const SCATTER_PART = 1 << 20

"""
Write `n` elements of `input`, from `from` on, to `dest` from `to` on. `reads_dest` says that
element `i` of `input` depends on `dest[i]`, and so on every earlier write to the same place.
"""
function scatter!(dest::AbstractArray, to::Int, input::Reader, from::Int, n::Int, reads_dest::Bool)
    n > 0 || return
    if is_quicker_in_order(n)
        when_reached(write_in_order!, dest, to - 1, input, from - 1, n)
    else
        when_reached(write_by_table!, dest, to - 1, input, from - 1, n, reads_dest)
    end
    return
end

# On a CPU the table takes about five times the work of the writes, and two more launches.
function is_quicker_in_order(n::Int)::Bool
    return !tuning().is_gpu && (n <= 1 << 14 || device().compute_units <= 5)
end

# From here on, `to` and `from` count the elements that come before the first.
function write_in_order!(dest::AbstractArray, to::Int, input::Reader, from::Int, n::Int)
    return foreach_index(_ -> foreach(i -> (@inbounds dest[to + i] = input(from + i)), 1:n), 1)
end

function write_by_table!(dest, to::Int, input::Reader, from::Int, n::Int, reads_dest::Bool)
    # The last entry is not a slot. It says whether any element is repeated.
    table = oneVector{Int32}(undef, nextpow(2, 2 * min(n, SCATTER_PART)) + 1)
    for done in 0:SCATTER_PART:(n - 1)
        count = min(n - done, SCATTER_PART)
        enter_positions!(fill!(table, 0), dest, to + done, count)
        write_last!(dest, to + done, input, from + done, count, table, reads_dest)
    end
    unsafe_free!(table)
    return
end

"""
The slot of `table` for the element `dest[skipped + i]`, and the position that it holds, which is
zero if it is free. `look(slot)` reads a slot.
"""
@inline function find_slot(look::F, table, dest::AbstractArray, skipped::Int, i::Int) where {F}
    place, mask = byte_place(dest, skipped + i, 0), length(table) - 2
    # Multiplying by 2^64 over the golden ratio spreads evenly spaced places evenly.
    slot = ((place % UInt64 * 0x9e3779b97f4a7c15) >> ((64 - count_ones(mask)) & 63)) % Int
    while true
        held = Int(look(slot + 1))
        (held == 0 || byte_place(dest, skipped + held, 0) == place) && return slot + 1, held
        slot = (slot + 1) & mask
    end
end

function enter_positions!(table::oneVector{Int32}, dest::AbstractArray, skipped::Int, n::Int)
    return foreach_index(n) do i
        claim(slot) = atomic_cmpxchg!(pointer(table, slot), 0, i % Int32)
        found, held = find_slot(claim, table, dest, skipped, i)
        if held != 0
            atomic_max!(pointer(table, found), i % Int32)
            @inbounds table[end] = 1
        end
    end
end

function write_last!(dest, to::Int, input::Reader, from::Int, n::Int, table, reads_dest::Bool)
    return foreach_index(n) do item
        repeats = @inbounds table[end] != 0
        # Where each write builds on the one before, one work-item takes all, as Base would.
        in_order = repeats && reads_dest
        for i in item:(in_order ? (item == 1 ? n : 0) : item)
            value = convert(eltype(dest), input(from + i))
            if in_order ||
                    !repeats ||
                    find_slot(slot -> @inbounds(table[slot]), table, dest, to, i)[2] == i
                @inbounds dest[to + i] = value
            end
        end
    end
end
