# Symmetric, Hermitian and triangular views of device matrices. Kernels read them as Base does,
# element by element, so these methods only keep LinearAlgebra from calling BLAS or looping.

"An element of a triangular matrix. One outside the triangle has no part in a product."
struct Entry{T <: Number}
    value::T
    is_inside::Bool
end

Base.zero(::Type{Entry{T}}) where {T} = Entry(zero(T), false)
Base.:*(a::Entry, b::Number) = ifelse(a.is_inside, a.value * b, zero(a.value * b))
Base.:*(a::Number, b::Entry) = ifelse(b.is_inside, a * b.value, zero(a * b.value))

"A triangular matrix as a factor, whose zeros do not turn an `Inf` in the other factor into `NaN`."
struct Entries{T, A <: AbstractMatrix{T}} <: AbstractMatrix{Entry{T}}
    triangle::A
end

Base.size(A::Entries) = size(A.triangle)
Base.@propagate_inbounds function Base.getindex(A::Entries, i::Int, j::Int)
    is_upper = A.triangle isa Internals.UpperOrUnitUpperTriangular
    return Entry(A.triangle[i, j], is_upper ? i <= j : i >= j)
end

"`A` as the product kernel should read it, when the result goes to `C`."
function factor_for(C::AbstractArray, A::AbstractArray)
    return A isa oneTriangular && eltype(C) <: Number ? Entries(separate(C, A)) : A
end

for (Result, Left, Right) in (
        (oneVector, oneStructured, oneVector),
        (oneMatrix, oneStructured, WholeMatrix),
        (oneMatrix, WholeMatrix, oneStructured),
    )
    @eval function LinearAlgebra.mul!(C::$Result, A::$Left, B::$Right, α::Number, β::Number)
        return multiply!(C, factor_for(C, A), factor_for(C, B), α, β)
    end
end

LinearAlgebra.lmul!(A::oneTriangular, B::oneVecOrMat) = mul!(B, A, copy(B))
LinearAlgebra.rmul!(A::oneMatrix, B::oneTriangular) = mul!(A, copy(A), B)
