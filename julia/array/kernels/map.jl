# The map kernel: one work-item for each index. The other kernels but the product build on it.
#
# Host code that sees a user's function or expression is compiled for each new one, and every
# function that is not inlined adds milliseconds to that. So such code is inlined and does no more
# than convert and launch. The planning sees only sizes, and is precompiled.

"Run `body(i)` on the device for each `i` in `1:n`."
@inline function foreach_index(body::F, n::Int) where {F}
    n > 0 && launch_kernel(each_index, Extent((n, 1, 1), 1), body, n)
    return
end

function each_index(body, n::Int)
    i = get_global_id(1)
    i <= n && @inline body(i)
    return
end

"""
Run `body(I)` on the device for each `CartesianIndex` of an array of size `dims`. `work` is about
how many elements one call handles.
"""
@inline function foreach_index(body::F, dims::Dims, work::Int = 1) where {F}
    prod(dims) > 0 && launch_kernel(each_position, covering(dims, work), body, dims)
    return
end

const MAX_COLUMNS = 65535

# Devices limit the second dimension of a launch, so the columns spill into the third.
@noinline function covering(dims::Dims, work::Int = 1)::Extent
    rows, columns = get(dims, 1, 1), prod(Internals.safe_tail(dims))
    across = min(columns, MAX_COLUMNS)
    return Extent((rows, across, cld(columns, across)), work)
end

# Neighbouring work-items differ only in the first index, which therefore needs no division.
function each_position(body, dims::Dims)
    row = get_global_id(1)
    column = get_global_id(2) + (get_global_id(3) - 1) * get_global_size(2)
    if row <= get(dims, 1, 1) && column <= prod(Internals.safe_tail(dims))
        position = isempty(dims) ? () : (row, subscripts(Base.tail(dims), column)...)
        @inline body(CartesianIndex(position))
    end
    return
end

"The subscripts of element `i` of a non-empty array of size `dims`."
@inline function subscripts(dims::Dims, i::Int)
    rest, first = quotient_remainder(i - 1, dims[1])
    return (first + 1, subscripts(Base.tail(dims), rest + 1)...)
end
subscripts(::Dims{1}, i::Int) = (i,)
subscripts(::Dims{0}, ::Int) = ()

"`divrem` for `n >= 0` and `d > 0`, without the cost of handling signs."
@inline function quotient_remainder(n::Int, d::Int)
    quotient = Internals.udiv_int(n, d)
    return quotient, n - quotient * d
end

"A position in column-major order, for a broadcast whose arrays all have the same shape."
struct Flat
    i::Int
end

Base.getindex(position::Flat, ::Int) = position.i
Internals.newindex(::Any, position::Flat) = position.i

"A position in a broadcast whose arrays may be stretched."
struct Stretched{N}
    I::CartesianIndex{N}
end

Base.getindex(position::Stretched, d::Int) = position.I[d]

Internals._broadcast_getindex(a::AbstractArray{<:Any, 0}, ::Stretched) = @inbounds a[]

# Choosing between two indices would make a CPU gather. Choosing between two loads lets it read
# neighbouring rows as one vector; the two conditions differ so that no optimiser undoes that.
@inline function Internals._broadcast_getindex(a::AbstractArray, position::Stretched)
    others = ntuple(Val(ndims(a) - 1)) do d
        return ifelse(size(a, d + 1) == 1, 1, get(Tuple(position.I), d + 1, 1))
    end
    row, top = get(Tuple(position.I), 1, 1), @inbounds a[1, others...]
    own = row <= size(a, 1) ? @inbounds(a[row, others...]) : top
    return ifelse(size(a, 1) == 1, top, own)
end

# Julia optimises inlined code once more at every level of the calls around it. The Rust compiler
# inlines whatever is left, and far more quickly, so a user's function is kept behind one call.
"Element `position` of an array or an instantiated broadcast, unchecked."
@noinline function element(source::Broadcasted, position::Flat)
    return @inbounds Internals._broadcast_getindex(source, position)
end
@noinline function element(source::Broadcasted, position::CartesianIndex)
    return @inbounds Internals._broadcast_getindex(source, Stretched(position))
end
@inline element(source::AbstractArray, position::Flat) = @inbounds source[position.i]
@inline element(source::AbstractArray, position::CartesianIndex) = @inbounds source[position]

"Whether `source`, stretched to `dims`, can be read at [`Flat`](@ref) positions without dividing."
@inline is_flat(source::Broadcasted, dims::Dims) = are_flat(operands(source.args), dims)
@inline function is_flat(source::AbstractArray, dims::Dims)
    return ndims(source) == 0 || IndexStyle(source) isa IndexLinear && size(source) === dims
end
@inline is_flat(source::Tuple, dims::Dims) = length(source) == 1 || (length(source),) == dims
is_flat(scalar, ::Dims) = true

@inline function are_flat(sources::Tuple, dims::Dims)
    return is_flat(first(sources), dims) & are_flat(Base.tail(sources), dims)
end
@inline are_flat(sources::Tuple{Any}, dims::Dims) = is_flat(first(sources), dims)
are_flat(::Tuple{}, ::Dims) = true

"Set each element of `dest` to that of `source`. They share no memory, or all of it in step."
@inline function map_into!(dest::AbstractArray, source::AbstractArrayOrBroadcasted)
    launch_map(dest, source)
    return dest
end

"Convert an array that a kernel will write all of. Its memory is then sound, even if it was spoiled."
convert_destination(dest::AbstractArray) = kernel_convert(dest)

@noinline function convert_destination(dest::oneArray)
    (; dims, ptr, memory) = converted = kernel_convert(dest)
    is_whole = sizeof(dest) == allocation(dest).bytes
    return typeof(converted)(dims, ptr, is_whole ? overwritten(memory) : memory)
end

@inline function launch_map(dest::AbstractArray, source)
    # Converting here, inlined, spares the allocation of each `Ref` in `source`.
    GC.@preserve dest source begin
        written, input = block = (convert_destination(dest), kernel_convert(source))
        isempty(written) && return
        # The converted arrays are asked, since their sizes are plain fields.
        dims = size(written)
        is_straight = input isa Reader || is_flat(written, dims) & is_flat(input, dims)
        stream, kernel, shape = plan_map(kernel_slots(MAP_KERNELS, block), dims, is_straight)
        launch_block(stream, kernel, shape, block)
    end
    return
end

"The stream, kernel and shape that fill an array of size `dims`. `slots` are those of `MAP_KERNELS`."
@noinline function plan_map(slots::NTuple{6, KernelSlot}, dims::Dims, is_flat::Bool)
    flat, cartesian, flat_fours, cartesian_fours, strips, columns = slots
    n, stream = prod(dims), task_stream()
    slot, shape = if !is_flat && has_short_columns(dims) && !tuning().is_gpu
        columns, covering(Base.tail(dims), first(dims))
    elseif n < LONG || !tuning().is_gpu
        is_flat ? (flat, Extent((n, 1, 1), 1)) : (cartesian, covering(dims))
    elseif is_flat
        flat_fours, Extent((cld(n, 4), 1, 1), 4)
    elseif first(dims) <= 32 * LEAST_DEPTH
        cartesian_fours, Extent((items_of_fours(dims), 1, 1), 4)
    else
        strips, covering(strip_items(dims), STRIP_DEPTH)
    end
    return stream, find_kernel(slot, stream.device, nothing), shape
end

function map_flat(dest, source)
    return each_index(i -> (@inbounds dest[i] = element(source, Flat(i))), length(dest))
end
function map_cartesian(dest, source)
    return each_position(I -> (@inbounds dest[I] = element(source, I)), size(dest))
end

"Set `dest[I] = f(I)` for each `CartesianIndex` of `dest`."
function tabulate!(f::F, dest::AbstractArray) where {F}
    require_one_based(dest)
    written = convert_destination(dest)
    GC.@preserve dest foreach_index(I -> (@inbounds written[I] = f(I)), size(dest))
    return dest
end
