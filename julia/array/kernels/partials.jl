# Partial results: what a reduction or a scan holds for some of the elements, before it is complete.
#
# The kernels group the elements otherwise than a loop does, so a partial result can leave the range
# of its type although the loop's running value never would. In `cumprod([0; fill(2f0, 600)])` a run
# of twos overflows, and zero times `Inf` is `NaN`. So floats are carried in types of a wider range.
# None of them uses Float64 for Float32, since a device may lack it.

const Float = Union{Internals.IEEEFloat, Complex{<:Internals.IEEEFloat}}
const Sum = Union{typeof(+), typeof(Internals.add_sum)}

"`T`, or its counterpart in single precision. A Float16 cannot even count past 2048."
at_least_single(::Type{T}) where {T} = T
at_least_single(::Type{Float16}) = Float32
at_least_single(::Type{ComplexF16}) = ComplexF32

"The result of type `T` that a partial result stands for."
completed(::Type{T}, partial) where {T} = convert(T, partial)

"`input`, whose elements are to give a `T`, as a reader of partial results of type `P`."
function as_partials(::Type{P}, ::Type{T}, input) where {P, T}
    return P === T ? input : MappedReader(Internals.maybeconstructor(P), (input,))
end

"A product, `fraction * 2^exponent`. Any two fractions can be multiplied without leaving the range."
struct Scaled{T <: Float}
    fraction::T
    exponent::Int

    @inline function Scaled{T}(x::Number, exponent::Int = 0) where {T}
        R, value = real(T), convert(T, x)
        limit, factor, step = scaling(R)
        size = value isa Real ? abs(value) : max(abs(real(value)), abs(imag(value)))
        is_large, is_small = size > limit, size < inv(limit)
        scale = ifelse(is_large, inv(factor), ifelse(is_small, factor, one(R)))
        return new(value * scale, exponent + ifelse(is_large, step, ifelse(is_small, -step, 0)))
    end
end

"The largest fraction, and the factor, `2^step`, that brings any finite number back within it."
scaling(::Type{Float32}) = (Float32(0x1p50), Float32(0x1p100), 100)
scaling(::Type{Float64}) = (0x1p400, 0x1p800, 800)

@inline function Base.:*(a::Scaled{T}, b::Scaled{T}) where {T}
    return Scaled{T}(a.fraction * b.fraction, a.exponent + b.exponent)
end

is_commutative(::Product, ::Type{<:Scaled}) = true

function completed(::Type{T}, product::Scaled) where {T}
    return convert(T, unscaled(product.fraction, product.exponent))
end

unscaled(x::Real, exponent::Int) = ldexp(x, exponent)
unscaled(z::Complex, exponent::Int) = complex(ldexp(real(z), exponent), ldexp(imag(z), exponent))

"""
The product of a stretch of a line, for a scan. A running product that has become zero, infinite or
`NaN` is saturated: no later factor brings it back. `last` is the running product at the end of the
stretch if that is saturated, and otherwise any value that is not.
"""
struct Saturating{T <: Float}
    product::Scaled{T}
    last::T
end

Saturating{T}(x::Number) where {T} = Saturating{T}(Scaled{T}(x), one(T))

is_saturated(x::Number)::Bool = iszero(x) | !isfinite(x)

@inline function Base.:*(a::Saturating{T}, b::Saturating{T}) where {T}
    last = ifelse(is_saturated(a.last), a.last * b.product.fraction, b.last)
    return Saturating{T}(a.product * b.product, last)
end

function completed(::Type{T}, running::Saturating) where {T}
    return is_saturated(running.last) ? convert(T, running.last) : completed(T, running.product)
end

"A sum, with a copy at a smaller scale that serves when the sum itself has overflowed."
struct Guarded{T <: Float}
    sum::T
    shrunk::T
end

const SHRINKAGE = Float32(0x1p32)

Guarded{T}(x::Number) where {T} = Guarded{T}(convert(T, x), convert(T, x) * inv(SHRINKAGE))

Base.:+(a::Guarded{T}, b::Guarded{T}) where {T} = Guarded{T}(a.sum + b.sum, a.shrunk + b.shrunk)

completed(::Type{T}, total::Guarded) where {T} = convert(T, restored(total.sum, total.shrunk))

restored(sum::Real, shrunk::Real) = ifelse(isfinite(sum), sum, shrunk * SHRINKAGE)
restored(sum::Complex, shrunk::Complex) = complex(map(restored, reim(sum), reim(shrunk))...)

"""
The type of the partial results when `op` reduces to a `T`. Base regroups a sum too, and promises no
order, so sums of wider floats go unguarded.
"""
reduction_partial(op, ::Type{T}) where {T} = T
reduction_partial(::Sum, ::Type{T}) where {T <: Float} = at_least_single(T)
reduction_partial(::Product, ::Type{T}) where {T <: Float} = Scaled{at_least_single(T)}

"The type of the partial results when `op` accumulates a `T`."
scan_partial(op, ::Type{T}) where {T} = T
function scan_partial(::Sum, ::Type{T}) where {T <: Float}
    return at_least_single(T) === T ? Guarded{T} : at_least_single(T)
end
scan_partial(::Product, ::Type{T}) where {T <: Float} = Saturating{at_least_single(T)}
