# Other shapes and types over the same memory. Whatever is dense is again a `oneArray`; the rest is
# one of Base's wrappers, with its index arrays on the device.

function Base.reshape(a::oneArray{T, M, B}, dims::Dims{N}) where {T, M, B, N}
    Internals.checked_dims(1, dims...) == length(a) || throw_new_size(dims, length(a))
    size(a) === dims && !is_resizable(a) && return a
    a.is_view && return retained(borrow(a, T, dims))
    (; backing, start, bytes) = checked_window(a)
    return oneArray{T, N, B}(Window(retain!(backing), start, bytes), dims)
end

"Whether resizing `a` changes the window that it shares with its views."
is_resizable(a::oneArray)::Bool = a isa oneVector && !a.is_view

"Whether indices of these types pick one unbroken run of a dense array."
is_dense(::Tuple{Vararg{Real}}) = true
is_dense(::Tuple{AbstractUnitRange{<:Integer}, Vararg{Real}}) = true
is_dense(indices::Tuple{Internals.Slice, Vararg{Any}}) = is_dense(Base.tail(indices))
is_dense(::Tuple{Internals.Slice, Vararg{Real}}) = true
is_dense(::Tuple) = false

"A view for use within one operation. The indices are in bounds."
function borrowed_view(a::oneArray{T}, indices::Tuple) where {T}
    # A view has the axes of its indices, and those of a `oneArray` start at 1.
    is_dense(indices) && !Base.has_offset_axes(indices...) || return SubArray(a, indices)
    dims = map(Int ∘ length, Internals.index_shape(indices...))
    start = prod(dims) == 0 ? 1 : LinearIndices(a)[map(first, indices)...]
    return borrow(a, T, dims, Int(start))
end

borrowed_view(a::AbstractArray, indices::Tuple) = SubArray(boxed(a), indices)

function Internals.unsafe_view(a::oneArray, indices::Vararg{ViewIndex, N}) where {N}
    selected = borrowed_view(a, indices)
    return selected isa oneArray ? retained(selected) : selected
end

# Base would first reshape `a` into a vector, whose reference nobody could give back.
function Base.view(a::oneArray, index::Union{Int, UnitRange{Int}, Base.OneTo{Int}, Colon})
    indices = to_indices(a, (index,))
    checkbounds(a, indices...)
    return Internals.unsafe_view(a, indices...)
end

# Kernels check no bounds in a view's parent, and a vector may have shrunk since the view was made.
@inline function check_argument(v::SubArray{<:Any, <:Any, <:oneVector, <:Tuple{AbstractRange}})
    checkbounds(Bool, v.parent, v.indices[1]) || throw_cut_off()
    return
end

function Internals.unsafe_view(
    v::SubArray{<:Any, <:Any, <:Parent},
    indices::Vararg{ViewIndex, N},
) where {N}
    # Base merges the two sets of indices, which for index arrays it would do on the host.
    isbits(v.indices) && isbits(indices) || return borrowed_view(v, indices)
    return Internals._maybe_reindex(v, indices)
end

"An index as a kernel can use it."
device_index(index::Real) = index
function device_index(index::AbstractArray)
    (isbits(index) || is_on_device(index)) && return index
    # The type of `[]`, or of `Any[1, 2]`, does not say what it holds.
    isbitstype(eltype(index)) ||
        return device_index(isempty(index) ? similar(index, Int) : typed_indices(index))
    return with_origin(oneArray(index), is_plainly_distinct(index) ? Distinct() : index)
end
function device_index(index::Internals.LogicalIndex{I}) where {I}
    (; mask) = index
    positions = is_on_device(mask) ? find_indices(identity, mask, I) : oneArray(collect(index))
    return with_origin(positions, Distinct())
end

typed_indices(index::AbstractArray) = collect(
    first(index) isa CartesianIndex ? typeof(first(index)) : Int,
    index,
)

with_origin(indices::oneArray, origin) = (indices.window.origin = origin; indices)

"Whether a quick look shows that no index occurs twice in the host array `indices`."
function is_plainly_distinct(indices::AbstractArray)::Bool
    length(indices) <= 64 && return all(i -> count(==(i), indices) == 1, indices)
    return all(i -> indices[i - 1] < indices[i], (firstindex(indices) + 1):lastindex(indices))
end

Base.collect(index::Internals.LogicalIndex{Int, <:AnyOneArray}) = find_indices(
    identity,
    index.mask,
    Int,
)
Base.collect(index::Internals.LogicalIndex{<:CartesianIndex, <:AnyOneArray}) = findall(index.mask)

@noinline function throw_new_size(dims::Dims, count::Int)
    throw(DimensionMismatch("an array of $count elements cannot have the size $dims"))
end
