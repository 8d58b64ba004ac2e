# A `Fill` is isbits, so it travels as a kernel's argument. Only products with one would be made on the
# host.
module FillArraysExt

using FillArrays: Fill, Ones
using oneAPIRs.oneArrays: FlippedMatrix, product_with_argument, unflipped

const DeviceMatrix = Union{unflipped(2), FlippedMatrix}
const Filled{N} = Union{Fill{<:Any, N}, Ones{<:Any, N}}

Base.:*(A::DeviceMatrix, x::Filled{1}) = product_with_argument(A, x)
Base.:*(A::DeviceMatrix, B::Filled{2}) = product_with_argument(A, B)
Base.:*(A::Filled{2}, B::DeviceMatrix) = product_with_argument(A, B)

end
