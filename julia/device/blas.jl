# The vector functions that LinearAlgebra leaves to BLAS or to Float64, as one item's loops.

using LinearAlgebra: BLAS, LinearAlgebra

@device_override BLAS.nrm2(x::AbstractArray) = Internals.generic_norm2(x)
@device_override BLAS.asum(x::AbstractArray) = sum(z -> abs(real(z)) + abs(imag(z)), x)

# LinearAlgebra takes these powers in Float64. Scaling keeps them within the elements' own range.
@device_override function Internals.generic_normp(x, p)
    scale = p > 0 ? Internals.normInf(x) : Internals.normMinusInf(x)
    isfinite(scale) & !iszero(scale) || return scale
    power = convert(promote_type(Float32, typeof(scale)), p)
    return oftype(
        scale,
        scale * sum(y -> (LinearAlgebra.norm(y) / oftype(power, scale))^power, x)^inv(power),
    )
end

@inline function paired_sum(product::F, x::AbstractArray, y::AbstractArray) where {F}
    length(x) == length(y) || throw(DimensionMismatch("the arrays must have the same length"))
    total = zero(eltype(x))
    for (a, b) in zip(x, y)
        total += product(a, b)
    end
    return total
end

@device_override BLAS.dot(x::AbstractArray, y::AbstractArray) = paired_sum(*, x, y)
@device_override BLAS.dotu(x::AbstractArray, y::AbstractArray) = paired_sum(*, x, y)
@device_override BLAS.dotc(x::AbstractArray, y::AbstractArray) = paired_sum(LinearAlgebra.dot, x, y)

@device_override BLAS.axpy!(α::Number, x::AbstractArray, y::AbstractArray) = BLAS.axpby!(
    α,
    x,
    true,
    y,
)

@device_override function BLAS.axpby!(α::Number, x::AbstractArray, β::Number, y::AbstractArray)
    length(x) == length(y) || throw(DimensionMismatch("the arrays must have the same length"))
    T = eltype(y)
    for (i, j) in zip(eachindex(x), eachindex(y))
        @inbounds y[j] = T(α) * x[i] + T(β) * y[j]
    end
    return y
end
