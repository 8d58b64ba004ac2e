# A `Fill` is isbits, so it travels as a kernel's argument. Only the product with one would be made on
# the host.
module FillArraysExt

using FillArrays: Fill, Ones
using oneAPIRs.oneArrays: FlippedMatrix, times_argument, unflipped

function Base.:*(A::Union{unflipped(2), FlippedMatrix}, x::Union{Fill{<:Any, 1}, Ones{<:Any, 1}})
    return times_argument(A, x)
end

end
