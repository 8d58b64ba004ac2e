# Static arrays beside `oneArray`s. They are isbits, so they travel as a kernel's arguments; these
# methods only keep StaticArrays and LinearAlgebra from doing the work on the host.
module StaticArraysExt

using oneAPIRs.oneArrays:
    AnyOneArray,
    FlippedMatrix,
    Mappable,
    map_arrays,
    times_argument,
    unflipped
using StaticArrays: StaticArray, StaticVector

# StaticArrays adds and subtracts through these.
function Base.map(f, a::Mappable, b::StaticArray, others::AbstractArray...)
    return map_arrays(f, (a, b, others...))
end
function Base.map(f, a::StaticArray, b::AnyOneArray, others::AbstractArray...)
    return map_arrays(f, (a, b, others...))
end

Base.:*(A::Union{unflipped(2), FlippedMatrix}, x::StaticVector) = times_argument(A, x)

end
