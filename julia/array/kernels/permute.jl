# The permutation kernel, for `permutedims` of large dense arrays.
#
# Elements that are neighbours in the source lie far apart in the result. So a group reads a square
# *tile* along the source's contiguous dimension into local memory, and writes it along the result's.

"A dimension of the result: its length, and its strides in the source and in the result."
struct Axis
    length::Int
    from::Int
    to::Int
end

"The side of a tile, which must leave room in local memory for several groups."
tile_side(::Type{T}) where {T} = sizeof(T) <= 4 ? 64 : 32

"""
Set `dest[I...]` to `f` of the element of `source` whose subscript `order[d]` is `I[d]`, and return
true; or return false where tiles would gain nothing. The two share no memory.
"""
permute_tiles!(f, dest::AbstractArray, source::AbstractArray, order) = false

function permute_tiles!(f::F, dest::oneArray, source::oneArray{T, N}, order) where {F, T, N}
    N >= 2 && length(source) >= 1 << 16 && 0 < sizeof(T) <= 32 || return false
    axes = joined_axes(size(source), order)
    length(axes) >= 2 || return false
    # The second side of a tile is the source's contiguous dimension, unless that is the first.
    second = max(findfirst(axis -> axis.from == 1, axes)::Int, 2)
    axes[2], axes[second] = axes[second], axes[2]
    # Without a turn, a CPU already reads and writes whole lines of its cache.
    axes[1].from != 1 || tuning().is_gpu || return false
    min(axes[1].length, axes[2].length) >= tile_side(T) ÷ 4 || return false
    return when_reached(launch_tiles!, f, flat(dest), flat(source), axes...)::Bool
end

"The dimensions of the result but those of length 1, with neighbours that stay neighbours made one."
function joined_axes(dims::Dims, order)::Vector{Axis}
    axes, to = Axis[], 1
    for d in order
        n, from = dims[d], prod(k -> dims[k], 1:(d - 1); init = 1)
        if n > 1 && !isempty(axes) && last(axes).from * last(axes).length == from
            axes[end] = Axis(last(axes).length * n, last(axes).from, last(axes).to)
        elseif n > 1
            push!(axes, Axis(n, from, to))
        end
        to *= n
    end
    return axes
end

function launch_tiles!(f::F, dest, source, first::Axis, second::Axis, others::Axis...) where {F}
    side = tile_side(eltype(source))
    tiles = (cld(first.length, side), cld(second.length, side), map(axis -> axis.length, others)...)
    arguments = (f, convert_destination(dest), source, first, second, others, tiles)
    return GC.@preserve dest launch_in_groups(permute_tile, prod(tiles), arguments...)
end

function permute_tile(
    f,
    dest,
    source::AbstractVector{T},
    first::Axis,
    second::Axis,
    others,
    tiles,
) where {T}
    # With the extra row, a row of the tile lies in as many banks as a column does.
    side, staged = tile_side(T), oneLocalArray(T, (tile_side(T) + 1, tile_side(T)))
    step, depth = GROUP_ITEMS ÷ side, Val(tile_side(T)^2 ÷ GROUP_ITEMS)
    # With `subscripts`, NVIDIA's assembler takes 40 registers and not 32, and the kernel is a tenth slower.
    i, j, rest... = Tuple(@inbounds CartesianIndices(tiles)[get_group_id()]) .- 1
    corner, axes = (i * side, j * side, rest...), (first, second, others...)
    from, to = 1 + sum(map((c, axis) -> c * axis.from, corner, axes)),
        1 + sum(map((c, axis) -> c * axis.to, corner, axes))
    rows, columns = first.length - corner[1], second.length - corner[2]
    y, x = quotient_remainder(get_local_id() - 1, side)

    is_turned = first.from != 1
    width, height, stride = is_turned ? (columns, rows, first.from) : (rows, columns, second.from)
    # Repeating the edge avoids a branch, behind which each load would wait for the one before.
    values = unrolled(
        k -> @inbounds(source[from + min(x, width - 1) + min(y + k * step, height - 1) * stride]),
        depth,
    )
    along, across = is_turned ? (side + 1, 1) : (1, side + 1)
    unrolled(
        k -> (@inbounds staged[1 + x * along + (y + k * step) * across] = values[k + 1]),
        depth,
    )
    barrier(LOCAL_MEM_FENCE)
    unrolled(depth) do k
        column = y + k * step
        if (x < rows) & (column < columns)
            @inbounds dest[to + x + column * second.to] = f(staged[x + 1, column + 1])
        end
        return
    end
    return
end
