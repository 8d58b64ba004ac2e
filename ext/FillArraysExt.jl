# A `Fill` is isbits, so it travels as a kernel's argument. Only products with one would be made on the
# host.
module FillArraysExt

using FillArrays: Fill, Ones
using oneAPIRs.oneArrays: ProperMatrix, product_with_argument

const Filled{N} = Union{Fill{<:Any, N}, Ones{<:Any, N}}

Base.:*(A::ProperMatrix, x::Filled{1}) = product_with_argument(A, x)
Base.:*(A::ProperMatrix, B::Filled{2}) = product_with_argument(A, B)
Base.:*(A::Filled{2}, B::ProperMatrix) = product_with_argument(A, B)

end
