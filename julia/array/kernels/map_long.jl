# The map kernel for long arrays on a GPU, where each work-item takes several elements.

"From this length on, a GPU has work-items to spare, and is limited by the loads in flight."
const LONG = 1 << 21

"`source` for one position, with the elements of its arrays read and none of its functions called."
@inline function loaded(source::Broadcasted, position)
    return Broadcasted(source.style, source.f, all_loaded(source.args, position), source.axes)
end
@inline function loaded(source::AbstractArray, position::Flat)
    return (@inbounds(Internals._broadcast_getindex(source, position)),)
end
@inline function loaded(source::AbstractArray, position::CartesianIndex)
    along(d) = ifelse(size(source, d) == 1, 1, get(Tuple(position), d, 1))
    return (@inbounds(source[ntuple(along, Val(ndims(source)))...]),)
end
loaded(source, position) = source

@inline function all_loaded(sources::Tuple, position)
    return (loaded(first(sources), position), all_loaded(Base.tail(sources), position)...)
end
@inline all_loaded(sources::Tuple{Any}, position) = (loaded(first(sources), position),)
all_loaded(::Tuple{}, position) = ()

@inline element(source::Tuple{Any}, position) = source[1]

# One work-item's share of the positions `position(1)` to `position(n)`: the `i`th of each quarter.
#
# All loads come first. A device's compiler would not move one past a store, since `dest` may be an
# operand, nor past a branch, which most functions that can throw have.
@inline function map_four(position::P, dest, source, i::Int, n::Int) where {P}
    quarter = cld(n, 4)
    if i + 3quarter <= n
        places = unrolled(k -> position(i + k * quarter), Val(4))
        values = map(element, map(place -> loaded(source, place), places), places)
        map((place, value) -> (@inbounds dest[subscript(place)] = value), places, values)
    else
        for k in 0:2
            place = position(i + k * quarter)
            @inbounds dest[subscript(place)] = element(source, place)
        end
    end
    return
end

subscript(position::Flat) = position.i
subscript(position::CartesianIndex) = position

function map_flat_fours(dest, source)
    return each_index(i -> map_four(Flat, dest, source, i, length(dest)), cld(length(dest), 4))
end

"The work-items that take four elements of a row each."
items_of_fours(dims::Dims)::Int = get(dims, 1, 1) * cld(prod(Internals.safe_tail(dims)), 4)

function map_cartesian_fours(dest, source)
    rest = Internals.safe_tail(size(dest))
    return each_index(items_of_fours(size(dest))) do i
        before, row = quotient_remainder(i - 1, size(dest, 1))
        position(column) = CartesianIndex(row + 1, subscripts(rest, column)...)
        map_four(position, dest, source, before + 1, prod(rest))
    end
end

# Long columns are quicker by *strips*. A strip is a stretch of a column that 32 neighbouring work-items
# share, so each works out its column once for several elements.
const STRIP_DEPTH = 8
const STRIP = 32 * STRIP_DEPTH
"A strip with fewer elements than this for each work-item is mapped one element at a time."
const LEAST_DEPTH = 3

strip_items(dims::Dims) = (32 * cld(get(dims, 1, 1), STRIP), Internals.safe_tail(dims)...)

function map_by_strips(dest, source)
    return each_position(strip_items(size(dest))) do I
        above = ((I[1] - 1) & -32) * STRIP_DEPTH
        top = CartesianIndex(above + (I[1] - 1) & 31 + 1, Base.tail(Tuple(I))...)
        if above + STRIP <= size(dest, 1)
            map_strip(dest, source, top, Val(STRIP_DEPTH))
        elseif above + 32 * LEAST_DEPTH <= size(dest, 1)
            map_strip(dest, source, top, Val(LEAST_DEPTH))
        else
            for k in 0:((size(dest, 1) - top[1]) >> 5)
                @inbounds dest[below(top, k)] = element(source, below(top, k))
            end
        end
    end
end

"A work-item's place in a strip, `k` places after its first."
@inline below(top::CartesianIndex, k::Int) = CartesianIndex(top[1] + 32k, Base.tail(Tuple(top))...)

# One work-item's share of a strip, of which the first `Sure` places are known to lie in the column. For
# a place past the end it loads its first element again, since a branch would hold up the later loads.
# A function may have effects, so it is called only for the places inside.
@inline function map_strip(dest, source, top::CartesianIndex, ::Val{Sure}) where {Sure}
    @inline is_inside(k) = k < Sure || below(top, k)[1] <= size(dest, 1)
    sources = unrolled(
        k -> loaded(source, below(top, ifelse(is_inside(k), k, 0))),
        Val(STRIP_DEPTH),
    )
    values = unrolled(k -> element(sources[k + 1], below(top, k)), Val(Sure))
    unrolled(Val(STRIP_DEPTH)) do k
        is_inside(k) || return
        value = k < Sure ? values[k + 1] : element(sources[k + 1], below(top, k))
        @inbounds dest[below(top, k)] = value
        return
    end
    return
end
