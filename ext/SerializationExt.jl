# `oneArray`s in Serialization's streams, which also carry them between Distributed's workers.
#
# After the array's type comes one byte, the format's version, and then what that version says.
# Every version must stay readable. Version 1: the elements, as an `Array`; for a sparse matrix,
# a tuple of its pointers, indices and values as `Array`s, and its size.
module SerializationExt

using oneAPIRs: oneAbstractSparseMatrix, oneArray
using oneAPIRs.Numerics.Sparse: buffers
using Serialization: Serialization, AbstractSerializer, deserialize, serialize

const FORMAT_VERSION = 0x01
const Serialized = Union{oneArray, oneAbstractSparseMatrix}

contents(a::oneArray) = Array(a)
contents(A::oneAbstractSparseMatrix) = (map(Array, buffers(A))..., size(A))

restore(::Type{A}, elements) where {A <: oneArray} = A(elements::Array{eltype(A), ndims(A)})
restore(::Type{A}, parts) where {A <: oneAbstractSparseMatrix} = A(parts::Tuple...)

function Serialization.serialize(s::AbstractSerializer, a::Serialized)
    # An array that the stream already holds is written as a reference to it.
    Serialization.serialize_cycle_header(s, a) && return
    write(s.io, FORMAT_VERSION)
    return serialize(s, contents(a))
end

function Serialization.deserialize(s::AbstractSerializer, ::Type{A}) where {A <: Serialized}
    version = read(s.io, UInt8)
    version == FORMAT_VERSION ||
        throw(ArgumentError(
            """
        this oneArray was serialised in format $version, but this version of oneAPIRs reads \
        format $FORMAT_VERSION. The data is damaged, or needs a newer oneAPIRs.""",
        ))
    a = restore(A, deserialize(s))
    Serialization.deserialize_cycle(s, a)
    return a
end

end
