# A `Fill` is isbits, so it travels as a kernel's argument. Only products and reductions with one need
# methods.
module FillArraysExt

using FillArrays: AbstractFill, Fill, Ones
using oneAPIRs: oneArray
using oneAPIRs.oneArrays: AnyOneArray, NoInit, ProperMatrix, product_with_argument, reduce_sources

const Filled{N} = Union{Fill{<:Any, N}, Ones{<:Any, N}}

Base.:*(A::ProperMatrix, x::Filled{1}) = product_with_argument(A, x)
Base.:*(A::ProperMatrix, B::Filled{2}) = product_with_argument(A, B)
Base.:*(A::Filled{2}, B::ProperMatrix) = product_with_argument(A, B)

# The first is for when GPUArrays is loaded, since it has a method for any second array.
for A in (oneArray, AnyOneArray)
    @eval function Base.mapreduce(
        f,
        op,
        a::$A,
        b::AbstractFill,
        others::AbstractArray...;
        dims = :,
        init = NoInit(),
    )
        return reduce_sources(f, op, (a, b, others...), dims, init)
    end
end

end
