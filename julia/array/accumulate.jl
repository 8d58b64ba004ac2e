# Running totals. Base expresses `cumsum` and `cumprod` through these.

function Base.accumulate(op, a::AnyOneArray; dims::Union{Nothing, Integer} = nothing, options...)
    init = initial_value(; options...)
    dest = similar(a, running_type(op, a, init))
    isnothing(dims) || return accumulate!(op, dest, a; dims, options...)
    return scan!(op, dest, a, Lines(1, length(a), 1), init)
end

function Base.accumulate!(
    op,
    dest::AnyOneArray,
    a::AbstractArray;
    dims::Union{Nothing, Integer} = nothing,
    options...,
)
    init = initial_value(; options...)
    isnothing(dims) &&
        ndims(a) != 1 &&
        throw(ArgumentError("Keyword argument dims must be provided for multidimensional arrays"))
    along = Int(something(dims, 1))
    along > 0 || throw(ArgumentError("dims must be a positive integer"))
    axes(dest) == axes(a) || throw(DimensionMismatch("shape of B must match A"))
    along > ndims(a) && return copy_all!(dest, a)
    return scan!(op, dest, a, Lines(size(a), along), init)
end

Base.accumulate_pairwise!(op, dest::AnyOneVector, a::AbstractVector) = accumulate!(op, dest, a)

function initial_value(; options...)
    keys(options) in ((), (:init,)) ||
        throw(ArgumentError("accumulate takes only the keywords `dims` and `init`"))
    return isempty(options) ? nothing : Some(options[:init])
end

"The type that `op` gives the running value, whatever the destination holds."
function running_type(op::Op, a::AbstractArray{S}, init) where {Op, S}
    First = isnothing(init) ?
        Base.promote_op(reduce_first, Op, S) :
        Base.promote_op(op, typeof(something(init)), S)
    T = promote_type(First, Base.promote_op(op, First, S))
    return checked_type(T, i -> op(isnothing(init) ? a[i] : something(init), a[i]), 1)
end

function scan!(op::Op, dest::AbstractArray, a::AbstractArray, lines::Lines, init) where {Op}
    isempty(a) ||
        scan_lines!(
            op,
            flat(dest),
            running_type(op, a, init),
            reader(unaliased(dest, a)),
            lines,
            init,
        )
    return dest
end
