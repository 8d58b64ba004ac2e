# Running totals. Base expresses `cumsum` and `cumprod` through these.

function Base.accumulate(op, a::AnyOneArray; options...)
    require_one_based(a)
    return running_totals(op, a; options...)
end

function running_totals(op, a::AbstractArray; dims::Union{Nothing, Integer} = nothing, options...)
    init = initial_value(; options...)
    dest = similar(a, running_type(op, a, init))
    isnothing(dims) || return accumulate!(op, dest, a; dims, options...)
    scan!(op, plain(dest), eltype(dest), plain(a), Lines(1, length(a), 1), init)
    return dest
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
    T, lines = running_type(op, a, init), Lines(size(a), along)
    # Past the first dimension Base reads the running value back from `dest`, which may be wider.
    Stored = T <: Number && eltype(dest) <: Number ? promote_type(T, eltype(dest)) : T
    along > 1 &&
        Stored !== T &&
        return when_reached(scan!, op, dest, Stored, a, lines, init)::typeof(dest)
    return scan!(op, dest, T, a, lines, init)
end

Internals.accumulate_pairwise!(op, dest::AnyOneVector, a::AbstractVector) = accumulate!(op, dest, a)

function initial_value(; options...)
    keys(options) in ((), (:init,)) ||
        throw(ArgumentError("accumulate takes only the keywords `dims` and `init`"))
    return isempty(options) ? nothing : Verbatim(options[:init])
end

"The type that `op` gives the running value, whatever the destination holds."
function running_type(op::Op, a::AbstractArray{S}, init) where {Op, S}
    First = isnothing(init) ?
        Internals.promote_op(reduce_first, Op, S) :
        Internals.promote_op(op, typeof(init()), S)
    T = promote_type(First, Internals.promote_op(op, First, S))
    return checked_type(T, i -> op(isnothing(init) ? a[i] : init(), a[i]), 1)
end

function scan!(
    op::Op,
    dest::AbstractArray,
    ::Type{T},
    a::AbstractArray,
    lines::Lines,
    init,
) where {Op, T}
    isempty(a) || scan_lines!(op, flat(dest), T, reader(unaliased(dest, a)), lines, init)
    return dest
end
