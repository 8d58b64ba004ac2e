# `oneArray`s in Serialization's streams, which also carry them between Distributed's workers.
#
# After the array's type comes one byte, the format's version, and then what that version says.
# Every version must stay readable. Version 1: the elements, as an `Array`.
module SerializationExt

using oneAPIRs: oneArray
using Serialization: Serialization, AbstractSerializer, deserialize, serialize

const FORMAT_VERSION = 0x01

function Serialization.serialize(s::AbstractSerializer, a::oneArray)
    # An array that the stream already holds is written as a reference to it.
    Serialization.serialize_cycle_header(s, a) && return
    write(s.io, FORMAT_VERSION)
    return serialize(s, Array(a))
end

function Serialization.deserialize(s::AbstractSerializer, ::Type{A}) where {A <: oneArray}
    version = read(s.io, UInt8)
    version == FORMAT_VERSION ||
        throw(ArgumentError(
            """
        this oneArray was serialised in format $version, but this version of oneAPIRs reads \
        format $FORMAT_VERSION. The data is damaged, or needs a newer oneAPIRs.""",
        ))
    a = A(deserialize(s)::Array{eltype(A), ndims(A)})
    Serialization.deserialize_cycle(s, a)
    return a
end

end
