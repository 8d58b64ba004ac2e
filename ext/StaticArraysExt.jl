# Static arrays beside `oneArray`s. They are isbits, so they travel as a kernel's arguments; these
# methods only keep StaticArrays and LinearAlgebra from doing the work on the host.
module StaticArraysExt

using oneAPIRs: Internals
using oneAPIRs.oneArrays: AnyOneArray, AnyOneVector, ProperMatrix, Mappable, map_arrays, oneArrays
using oneAPIRs.oneArrays: product_with_argument
using StaticArrays: MArray, SArray, StaticArray, StaticIndexing, StaticMatrix, StaticVector

# In a kernel, indexing by static ranges gives an `MArray`.
oneArrays.stored_type(::Type{MArray{S, T, N, L}}) where {S, T, N, L} = SArray{S, T, N, L}

# StaticArrays adds and subtracts through these.
function Base.map(f, a::Mappable, b::StaticArray, others::AbstractArray...)
    return map_arrays(f, (a, b, others...))
end
function Base.map(f, a::StaticArray, b::AnyOneArray, others::AbstractArray...)
    return map_arrays(f, (a, b, others...))
end

# When one index is a static array, StaticArrays marks them all, and would then loop over the elements.
const Marked = Tuple{StaticIndexing, Vararg{StaticIndexing}}

function unmarked(indices::Marked)::Tuple
    return map(i -> i isa StaticArray ? Array(i) : i, map(Internals.to_index, indices))
end

function Internals._getindex(::IndexStyle, a::AnyOneArray, i::StaticIndexing, I::StaticIndexing...)
    return a[unmarked((i, I...))...]
end
function Internals._setindex!(
    ::IndexStyle,
    a::AnyOneArray,
    x,
    i::StaticIndexing,
    I::StaticIndexing...,
)
    return setindex!(a, x, unmarked((i, I...))...)
end
Base.SubArray(a::AnyOneArray, indices::Marked) = SubArray(a, unmarked(indices))

Base.:*(A::ProperMatrix, x::StaticVector) = product_with_argument(A, x)
Base.:*(A::ProperMatrix, B::StaticMatrix) = product_with_argument(A, B)
Base.:*(A::StaticMatrix, x::AnyOneVector) = product_with_argument(A, x)
Base.:*(A::StaticMatrix, B::ProperMatrix) = product_with_argument(A, B)

end
