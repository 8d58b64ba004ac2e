# Other shapes and types over the same memory. Whatever is dense is again a `oneArray`; the rest is
# one of Base's wrappers, with its index arrays on the device.

function Base.reshape(a::oneArray{T}, dims::Dims) where {T}
    Core.checked_dims(1, dims...) == length(a) || Base.throw_dmrsa(dims, length(a))
    return size(a) === dims ? a : derive(a, T, dims)
end

"Whether indices of these types pick one unbroken run of a dense array."
is_dense(::Tuple{Vararg{Real}}) = true
is_dense(::Tuple{AbstractUnitRange{<:Integer}, Vararg{Real}}) = true
is_dense(indices::Tuple{Base.Slice, Vararg{Any}}) = is_dense(Base.tail(indices))
is_dense(::Tuple{Base.Slice, Vararg{Real}}) = true
is_dense(::Tuple) = false

"A view for use within one operation. The indices are in bounds."
function borrowed_view(a::oneArray{T}, indices::Tuple) where {T}
    is_dense(indices) || return SubArray(a, map(device_index, indices))
    dims = map(length, Base.index_shape(indices...))
    start = prod(dims) == 0 ? 1 : LinearIndices(a)[map(first, indices)...]
    return borrow(a, T, dims, start)
end

borrowed_view(a::AbstractArray, indices::Tuple) = SubArray(a, map(device_index, indices))

function Base.unsafe_view(a::oneArray, indices::Vararg{ViewIndex, N}) where {N}
    a.aliased = true
    return borrowed_view(a, indices)
end

function Base.unsafe_view(a::Wrapper{<:Any, Parent}, indices::Vararg{ViewIndex, N}) where {N}
    return borrowed_view(a, indices)
end

# LinearAlgebra turns a view of one row or column into a view of the parent.
function Base.unsafe_view(a::Flipped{Parent}, rows::AbstractArray, columns::AbstractArray)
    return borrowed_view(a, (rows, columns))
end

function Base.unsafe_view(
    v::SubArray{<:Any, <:Any, <:Parent},
    indices::Vararg{ViewIndex, N},
) where {N}
    # Base merges the two sets of indices, which for index arrays it would do on the host.
    isbits(v.indices) && isbits(indices) || return borrowed_view(v, indices)
    return Base._maybe_reindex(v, indices)
end

"An index as a kernel can use it."
device_index(index::Real) = index
device_index(index::AbstractArray) = isbits(index) || is_on_device(index) ? index : oneArray(index)
device_index(index::Base.LogicalIndex) = device_index(collect(index))

Base.collect(index::Base.LogicalIndex{Int, <:AnyOneArray}) = find_indices(identity, index.mask, Int)
Base.collect(index::Base.LogicalIndex{<:CartesianIndex, <:AnyOneArray}) = findall(index.mask)

Base.reinterpret(::Type{T}, a::oneArray{T}) where {T} = a
function Base.reinterpret(::Type{T}, a::oneArray) where {T}
    return densify(@invoke reinterpret(T::Type{T}, a::AbstractArray{eltype(a), ndims(a)}))
end
Base.reinterpret(::typeof(reshape), ::Type{T}, a::oneArray{T}) where {T} = a
function Base.reinterpret(::typeof(reshape), ::Type{T}, a::oneArray) where {T}
    return densify(@invoke reinterpret(reshape, T::Type{T}, a::AbstractArray{eltype(a)}))
end

# A GPU faults on a misaligned load, so Base's wrapper stays, and assembles each element from parts.
function densify(wrapped::ReinterpretArray{T, N, S}) where {T, N, S}
    a, alignment = parent(wrapped), Base.datatype_alignment(T)
    a.aliased = true
    aligned = alignment <= Base.datatype_alignment(S) || start_address(a) % alignment == 0
    return aligned ? borrow(a, T, size(wrapped)) : wrapped
end
