# Copies within the device, and to and from the host.
#
# Only dense runs of one element type cross between them. Anything else is gathered, scattered or
# converted on the side where it lies.

const HostDest = Union{Array, Memory, BitArray, SubArray{<:Any, <:Any, <:Array}}

Base.copyto!(dest::HostDest, source::AnyOneArray) = copy_all!(dest, source)

# Device destinations are caught further down Base's path, past its methods for strided matrices.
function Internals.copyto_unaliased!(
    ::IndexStyle,
    dest::AnyOneArray,
    ::IndexStyle,
    source::AbstractArray,
)
    return copy_all!(dest, source)
end
function Internals.copyto_unaliased!(
    ::IndexStyle,
    dest::AnyOneMatrix,
    ::IndexCartesian,
    source::AdjOrTransAbsMat,
)
    return copy_all!(dest, source)
end
function Internals._copy!(dest::PermutedDimsArray{<:Any, <:Any, <:Any, <:Any, <:Parent}, source)
    return copy_all!(dest, source)
end

# Base asks for this before any loop that fills `dest` from `source`, such as `host[:, 2] = source`.
Internals.unalias(dest::AbstractArray, source::AnyOneArray) = readable_for(dest, source)

function readable_for(dest::AbstractArray, source::AbstractArray)
    return is_on_device(dest) ? separate(dest, source) : on_host(source)
end

"A copy of `a` on the host, with the same axes."
function on_host(a::AbstractArray)
    elements = Array(plain(a))
    return a isa AnyOneArray && !is_offset(a) ? elements : Readout(a, elements)
end

"The `elements` of `original`, for Base to loop over. They have its axes, and print as it would."
struct Readout{T, N, A <: AbstractArray{T, N}, E <: AbstractArray{T, N}} <: AbstractArray{T, N}
    original::A
    elements::E
end

Base.size(a::Readout) = size(a.original)
Base.axes(a::Readout) = axes(a.original)
function Base.getindex(a::Readout{T, N}, I::Vararg{Int, N}) where {T, N}
    return a.elements[map((i, axis) -> i - first(axis) + 1, I, axes(a))...]
end
function Internals.replace_in_print_matrix(a::Readout, i::Integer, j::Integer, text::AbstractString)
    return Internals.replace_in_print_matrix(a.original, i, j, text)
end

Base.write(io::IO, a::AnyOneArray) = write(io, on_host(a))
Base.read!(io::IO, a::AnyOneArray) = copy_all!(a, read!(io, Vector{eltype(a)}(undef, length(a))))

for (Dest, Source) in ((AnyOneArray, AbstractArray), (HostDest, AnyOneArray))
    @eval function Base.copyto!(
        dest::$Dest,
        to::Integer,
        source::$Source,
        from::Integer,
        n::Integer,
    )
        return copy_checked!(dest, Int(to), source, Int(from), Int(n))
    end
end

for (Dest, Source) in ((AnyOneArray, AbstractArray), (Array, AnyOneArray))
    @eval function Base.copyto!(
        dest::$Dest,
        to::CartesianIndices{N},
        source::$Source,
        from::CartesianIndices{N},
    ) where {N}
        return copy_block!(dest, to, source, from)
    end
end

function Base.unsafe_copyto!(
    dest::oneArray,
    to::Integer,
    source::DenseArray,
    from::Integer,
    n::Integer,
)
    return copyto!(dest, to, source, from, n)
end
function Base.unsafe_copyto!(dest::Array, to::Integer, source::oneArray, from::Integer, n::Integer)
    return copyto!(dest, to, source, from, n)
end

function copy_block!(
    dest::AbstractArray,
    to::CartesianIndices,
    source::AbstractArray,
    from::CartesianIndices,
)
    size(to) == size(from) ||
        throw(ArgumentError(
            "source and destination must have same size (got $(size(from)) and $(size(to)))",
        ))
    isempty(to) && return dest
    checkbounds(dest, to)
    checkbounds(source, from)
    copy_all!(block_of(dest, to), block_of(source, from))
    return dest
end

function block_of(a::AbstractArray, block::CartesianIndices)
    return is_on_device(a) ? selection(boxed(a), block.indices) : view(a, block.indices...)
end

function copy_all!(dest::AbstractArray, source::AbstractArray)
    return copy_checked!(dest, firstindex(dest), source, firstindex(source), length(source))
end

function copy_checked!(dest::AbstractArray, to::Int, source::AbstractArray, from::Int, n::Int)
    n == 0 && return dest
    n > 0 || throw(ArgumentError("tried to copy n=$n elements, but n should be non-negative"))
    check_run(dest, to, n)
    check_run(source, from, n)
    to, from = to - firstindex(dest) + 1, from - firstindex(source) + 1
    if !is_on_device(dest)
        copy_to_host!(one_based(dest), to, one_based(source), from, n)
    elseif !is_on_device(source)
        copy_to_device!(one_based(dest), to, one_based(source), from, n)
    else
        copy_on_device!(one_based(dest), to, one_based(source), from, n)
    end
    return dest
end

function check_run(a::AbstractArray, first::Int, n::Int)
    return firstindex(a) <= first && n <= lastindex(a) - first + 1 ||
        throw(BoundsError(a, first:(first + n - 1)))
end

function upload!(dest::oneArray{T}, to::Int, source::Ptr{T}, n::Int) where {T}
    return copy_bytes!(allocation(dest), byte_offset(dest, to), source, n * Base.elsize(dest))
end

function download!(dest::Ptr{T}, source::oneArray{T}, from::Int, n::Int) where {T}
    return copy_bytes!(dest, allocation(source), byte_offset(source, from), n * Base.elsize(source))
end

function copy_to_device!(dest::oneArray{T}, to::Int, source::Array{T}, from::Int, n::Int) where {T}
    return GC.@preserve source upload!(dest, to, pointer(source, from), n)
end

function copy_to_device!(dest::AbstractArray{T}, to::Int, source, from::Int, n::Int) where {T}
    if dest isa oneArray
        copy_to_device!(dest, to, copyto!(Vector{T}(undef, n), 1, source, from, n), 1, n)
    else
        staged = oneVector{T}(undef, n)
        copy_to_device!(staged, 1, source, from, n)
        copy_on_device!(dest, to, staged, 1, n)
        unsafe_free!(staged)
    end
    return
end

function copy_to_host!(dest::Array{T}, to::Int, source::oneArray{T}, from::Int, n::Int) where {T}
    return GC.@preserve dest download!(pointer(dest, to), source, from, n)
end

function copy_to_host!(dest, to::Int, source::AbstractArray{T}, from::Int, n::Int) where {T}
    if source isa oneArray
        staged = Vector{T}(undef, n)
        copy_to_host!(staged, 1, source, from, n)
        copyto!(dest, to, staged, 1, n)
    else
        gathered = oneVector{T}(undef, n)
        shaped = n == length(source) ? borrow(gathered, T, size(source)) : gathered
        when_reached(copy_on_device!, shaped, 1, source, from, n)
        copy_to_host!(dest, to, gathered, 1, n)
        unsafe_free!(gathered)
    end
    return
end

function copy_on_device!(
    dest::oneArray{T},
    to::Int,
    source::oneArray{T},
    from::Int,
    n::Int,
) where {T}
    return move_bytes!(
        allocation(dest),
        byte_offset(dest, to),
        allocation(source),
        byte_offset(source, from),
        n * Base.elsize(dest),
    )
end

function copy_on_device!(dest::AbstractArray, to::Int, source::AbstractArray, from::Int, n::Int)
    safe = separate(dest, source)
    if may_repeat(dest)
        when_reached(scatter!, dest, to, reader(safe), from, n, false)
    elseif n == length(dest) && size(dest) == size(safe)
        when_reached(map_into!, dest, safe)
    else
        when_reached(copy_run!, flat(dest), to, reader(safe), from, n)
    end
    return
end

function copy_run!(dest::AbstractArray, to::Int, input::Reader, from::Int, n::Int)
    return foreach_index(i -> (@inbounds dest[to + i - 1] = input(from + i - 1)), n)
end
