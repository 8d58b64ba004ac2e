# Base's elementary functions, on the device's own maths library. They keep Base's domain errors,
# which `@fastmath` drops. Float16 and complex arguments reach them through Base's methods.

const NativeFloat = Union{Float32, Float64}

"""
    @pure_override f(args...) = ...

An override of a pure function, so that a call on constants is folded with the host's method.
"""
macro pure_override(definition)
    return esc(:($Base.@assume_effects :foldable $(@__MODULE__).@device_override $definition))
end

# Each entry: the function, and the test for arguments outside its domain.
for (f, outside) in (
        :sin => :(isinf(x)),
        :cos => :(isinf(x)),
        :tan => :(isinf(x)),
        :sinpi => :(isinf(x)),
        :cospi => :(isinf(x)),
        :tanpi => :(isinf(x)),
        :asin => :(abs(x) > 1),
        :acos => :(abs(x) > 1),
        :atan => false,
        :sinh => false,
        :cosh => false,
        :tanh => false,
        :asinh => false,
        :acosh => :(x < 1),
        :atanh => :(abs(x) > 1),
        :exp => false,
        :exp2 => false,
        :exp10 => false,
        :expm1 => false,
        :log => :(x < 0),
        :log2 => :(x < 0),
        :log10 => :(x < 0),
        :log1p => :(x < -1),
        :cbrt => false,
    )
    message = "the argument of $f is outside its domain"
    @eval @pure_override function Base.$f(x::T) where {T <: NativeFloat}
        $outside && throw(DomainError(x, $message))
        return @intrinsic $f(x)::T
    end
    fast = get(Internals.fast_op, f, nothing)
    fast === nothing && continue
    @eval @pure_override Internals.FastMath.$fast(x::T) where {T <: NativeFloat} = @intrinsic $f(
        x,
    )::T
end

@pure_override Base.sincos(x::NativeFloat) = (sin(x), cos(x))
@pure_override Base.sincospi(x::NativeFloat) = (sinpi(x), cospi(x))
@pure_override Internals.sincos_fast(x::NativeFloat) = @fastmath (sin(x), cos(x))

@pure_override Base.atan(y::T, x::T) where {T <: NativeFloat} = @intrinsic atan2(y, x)::T
@pure_override Internals._hypot(x::T, y::T) where {T <: NativeFloat} = @intrinsic hypot(x, y)::T
@pure_override Base.rem(x::T, y::T) where {T <: NativeFloat} = @intrinsic fmod(x, y)::T
@pure_override Internals.rem_fast(x::T, y::T) where {T <: NativeFloat} = rem(x, y)

"The product of two numbers that are each an unevaluated sum, as another such sum."
@inline function compensated_product((a, a_low), (b, b_low))
    product = a * b
    error = fma(a, b, -product) + muladd(a, b_low, a_low * b)
    # Past an overflow there is no error to carry, and a zero keeps its sign.
    (isfinite(error) & !iszero(product)) || return (product, zero(product))
    high = product + error
    return (high, error - (high - product))
end

"Up to this exponent, squaring is cheaper than `pow`, and exact whenever the result can be."
const MAX_SQUARED_EXPONENT = 1024

@inline function power_by_squaring(x::T, n::Int) where {T}
    factor = (x, zero(T))
    if n < 0
        inverse = inv(x)
        factor = (inverse, fma(-x, inverse, one(T)) * inverse)
    end
    power = (one(T), zero(T))
    bits = abs(n)
    while bits != 0
        isodd(bits) && (power = compensated_product(power, factor))
        factor = compensated_product(factor, factor)
        bits >>= 1
    end
    return power[1]
end

@pure_override function Base.:^(x::T, y::T) where {T <: NativeFloat}
    if trunc(y) == y
        abs(y) <= MAX_SQUARED_EXPONENT && return power_by_squaring(x, unsafe_trunc(Int, y))
    elseif (x < 0) & !isnan(y)
        throw(DomainError(x, "a negative number has a real power only for a whole exponent"))
    end
    return @intrinsic pow(x, y)::T
end

@pure_override function Base.:^(x::T, n::Integer) where {T <: NativeFloat}
    n == 3 && return x * x * x # as the literal power does
    -MAX_SQUARED_EXPONENT <= n <= MAX_SQUARED_EXPONENT && return power_by_squaring(x, Int(n))
    # `T(n)` could round, so the low bits, which also decide the sign, are taken apart.
    low = Int(rem(n, MAX_SQUARED_EXPONENT))
    return @intrinsic(pow(abs(x), T(n - low))::T) * power_by_squaring(x, low)
end

@pure_override Internals.pow_fast(x::T, y::T) where {T <: NativeFloat} = @intrinsic pow(x, y)::T
@pure_override function Internals.pow_fast(x::NativeFloat, n::Int32)
    factor, power, bits = n < 0 ? inv(x) : x, one(x), abs(Int(n))
    while bits != 0
        isodd(bits) && (power *= factor)
        factor *= factor
        bits >>= 1
    end
    return power
end
