# Arrays whose axes do not start at 1, such as `view(a, Base.IdentityUnitRange(3:5))`.
#
# The package's kernels count from 1, and so do the axes of every `oneArray`. An operation whose
# result does not depend on the axes passes its arrays through `one_based`. A result that does is made
# by `new_array`. Every other operation refuses an offset, as `require_device` and `flat` do for it.

is_offset(a::AbstractArray)::Bool = Base.has_offset_axes(a)
is_offset(::Union{oneArray, Array})::Bool = false

"The elements of an array or a broadcast, in the same shape, along axes that start at 1."
one_based(a::AbstractArray) = is_offset(a) ? SubArray(a, map(UnitRange{Int}, axes(a))) : a
one_based(scalar) = scalar
function one_based(bc::Broadcasted)
    shape = isnothing(bc.axes) ? nothing : map(Base.OneTo ∘ length, bc.axes)
    return Broadcasted(bc.style, bc.f, map(one_based, bc.args), shape)
end

"`a` as an `AnyOneArray` with axes that start at 1, if it is on the device."
plain(a) = is_on_device(a) ? boxed(one_based(a)) : a

require_one_based(a::AbstractArray)::Nothing = is_offset(a) ? throw_offset(axes(a)) : nothing

const PlainShape = Tuple{Vararg{Union{Integer, Base.OneTo}}}

"""
A new array like an `A`, along the axes `shape`. A package that has axes of its own, as OffsetArrays
does, may wrap it.
"""
new_array(::Type{A}, shape::PlainShape) where {A <: oneArray} = A(undef, map(axis_length, shape))
function new_array(::Type{A}, shape::Tuple) where {A <: oneArray}
    made = hasmethod(similar, Tuple{Type{A}, typeof(shape)}) ? similar(A, shape) : nothing
    return is_on_device(made) ? made : A(undef, map(axis_length, shape))
end

const Region = Union{Integer, Tuple, AbstractArray, AbstractSet}

"`totals`, which reduce `one_based(a)` along `dims`, with the axes that `a` has in the other dimensions."
function with_kept_axes(totals::AbstractArray, a::AbstractArray, dims::Region)
    is_offset(a) || return totals
    return copy_all!(new_array(typeof(storage(totals)), Internals.reduced_indices(a, dims)), totals)
end

with_kept_axes(total, ::AbstractArray, ::Colon) = total

"The length of a new array's dimension, given as a length or as an axis."
axis_length(n::Integer)::Int = n
axis_length(axis::AbstractUnitRange)::Int = first(axis) == 1 ? length(axis) : throw_offset(axis)

@noinline function throw_offset(@nospecialize(axes))
    throw(ArgumentError(
        """
        this operation on oneArrays takes only axes that start at 1, but was given the offset axes \
        $axes. Index with ordinary ranges, as in `view(a, 3:5)`.""",
    ))
end
