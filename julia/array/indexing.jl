# Reading and assigning many elements at once. Base has checked the bounds by the time these run;
# each is a copy from or to a view.

function Internals._unsafe_getindex(
    ::IndexStyle,
    a::AnyOneArray,
    indices::Vararg{ViewIndex, N},
) where {N}
    source = selection(a, indices)
    is_offset(source) && return when_reached(copy_along_axes, source)
    return source isa oneArray ? copy(source) : map_into!(similar(a, size(source)), source)
end

function copy_along_axes(a::AbstractArray{T, N}) where {T, N}
    return copy_all!(new_array(oneArray{T, N, buftype(a)}, axes(a)), a)
end

# Base makes the result with `similar`, so this serves any wrapper that passes that on.
function Internals._unsafe_getindex!(
    dest::oneArray,
    a::AbstractArray,
    indices::Vararg{ViewIndex, N},
) where {N}
    return take_into!(dest, a, indices)
end

function take_into!(dest::AbstractArray, a::AbstractArray, indices::Tuple)
    return copy_all!(dest, selection(boxed(a), indices))
end

# Base has methods of its own for one index and for two.
for Indices in (:(Vararg{ViewIndex}), :(Vararg{ViewIndex, 1}), :(Vararg{ViewIndex, 2}))
    @eval function Internals._unsafe_setindex!(
        ::IndexStyle,
        a::AnyOneArray,
        values,
        indices::$Indices,
    )
        return assign!(a, values, indices)
    end
end

function assign!(a::AbstractArray, values, indices::Tuple)
    Internals.setindex_shape_check(values, map(length, indices)...)
    copy_all!(selection(boxed(a), map(index -> separate(a, index), indices)), values)
    return a
end

"The view `a[indices...]`, where `a` may have more or fewer dimensions than are indexed."
function selection(a::AbstractArray, indices::Tuple)
    rank = Val(length(Internals.index_ndims(indices...)))
    return borrowed_view(with_rank(a, rank), indices)
end

with_rank(a::AbstractArray, rank::Val) = reshape(a, rank)
function with_rank(a::oneArray{T}, rank::Val) where {T}
    return borrow(a, T, map(length, Internals.rdims(rank, axes(a))))
end

const Subscript = Union{Signed, Unsigned, CartesianIndex}
const IndexArray = Union{
    oneArray{<:Subscript},
    SubArray{<:Subscript, <:Any, <:Parent},
    ReshapedArray{<:Subscript, <:Any, <:Scattered},
    Adjoint{<:Subscript, <:Parent},
    Transpose{<:Subscript, <:Parent},
}

# Index arrays on the device are checked there. Masks are checked by their size alone, by Base.
function Base.checkindex(::Type{Bool}, bounds, indices::IndexArray)
    return all(index -> checkindex(Bool, bounds, index), indices)
end
