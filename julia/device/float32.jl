# The Float32 and Float16 methods that Base computes in Float64, which some devices lack.

for op in (:(==), :<, :<=)
    # Base compares a Float32 with a 64- or 128-bit integer exactly, and in Float32.
    @eval begin
        @device_override Base.$op(x::Union{Float16, Float32}, y::Union{Int32, UInt32}) = $op(
            Float32(x),
            Int64(y),
        )
        @device_override Base.$op(x::Union{Int32, UInt32}, y::Union{Float16, Float32}) = $op(
            Int64(x),
            Float32(y),
        )
        @device_override Base.$op(x::Float16, y::Union{Int64, UInt64, Int128, UInt128}) = $op(
            Float32(x),
            y,
        )
        @device_override Base.$op(x::Union{Int64, UInt64, Int128, UInt128}, y::Float16) = $op(
            x,
            Float32(y),
        )
    end
end

# Every integer that Float32 rounds is beyond Float16's range, so this rounds once.
@device_override Base.Float16(x::Union{Int128, UInt128}) = Float16(Float32(x))

@pure_override function Base.div(x::Float32, y::Float32, mode::RoundingMode)
    quotient = x / y
    (isfinite(y) & (abs(quotient) < maxintfloat(Float32))) || return round(quotient, mode)
    dividend, divisor = abs(x), abs(y)
    remainder = rem(dividend, divisor)
    whole = trunc(abs(quotient))
    whole += round((fma(-whole, divisor, dividend) - remainder) / divisor)
    # A small number with the exact quotient's sign, parity and side of the half rounds as it does.
    rest = divisor - remainder
    quarters = !iszero(remainder) + (remainder >= rest) + (remainder > rest)
    parity = whole - 2 * trunc(whole / 2)
    rounded = abs(round(copysign(parity + 0.25f0 * quarters, quotient), mode))
    return copysign(whole - parity + rounded, quotient)
end

@pure_override function Internals._round_digits(
    x::T,
    mode::RoundingMode,
    digits::Integer,
    base,
) where {T <: Union{Float16, Float32}}
    scale = T(base)^abs(digits)
    digits < 0 && return Internals._round_step(x, scale, mode)
    isfinite(scale) && return Internals._round_invstep(x, scale, mode)
    return Internals._round_invstepsqrt(x, T(base)^(T(digits) / 2), mode)
end

# `sind` and `cosd` reduce their argument exactly, and finish with these.
@device_override Internals.deg2rad_ext(x::Float32) = deg2rad(x)
@device_override Internals.sin_kernel(x::Float32) = @fastmath sin(x)
@device_override Internals.cos_kernel(x::Float32) = @fastmath cos(x)

"`x` less the nearest multiple of 2π. The device's `sin` and `cos` reduce with ample precision."
nearest_angle(x::Float32) = abs(x) < 3 ? x : @fastmath atan(sin(x), cos(x))

@pure_override Base.rem2pi(x::Float32, ::RoundingMode{:Nearest}) = nearest_angle(x)
@pure_override function Base.rem2pi(x::Float32, ::RoundingMode{:Down})
    0 <= x < 6 && return x
    angle = nearest_angle(x)
    return angle < 0 ? angle + 2 * Float32(π) : angle
end
@pure_override Base.rem2pi(x::Float32, ::RoundingMode{:Up}) = -rem2pi(-x, RoundDown)
@pure_override Base.rem2pi(x::Float32, ::RoundingMode{:ToZero}) = flipsign(
    rem2pi(abs(x), RoundDown),
    x,
)
@pure_override Base.rem2pi(x::Float16, mode::RoundingMode) = Float16(rem2pi(Float32(x), mode))

"`z` as a number near 1 and a power of two, so that its products can neither overflow nor vanish."
@inline function normalized(z::ComplexF32)
    largest = max(abs(real(z)), abs(imag(z)))
    power = isfinite(largest) & !iszero(largest) ? exponent(largest) : 0
    return ldexp(real(z), -power), ldexp(imag(z), -power), power
end

"`a * b + c * d`, accurate even when the products cancel (Kahan's method)."
@inline function sum_of_products(a::T, b::T, c::T, d::T) where {T}
    product = c * d
    sum, error = fma(a, b, product), fma(c, d, -product)
    return isfinite(error) & !iszero(error) ? sum + error : sum
end

@pure_override function Base.:/(z::ComplexF32, w::ComplexF32)
    if isinf(w)
        isfinite(z) || return complex(NaN32, NaN32)
        return complex(
            0.0f0 * sign(real(z)) * sign(real(w)),
            -0.0f0 * sign(imag(z)) * sign(imag(w)),
        )
    end
    isfinite(z) || return z * complex(sign(real(w)), -sign(imag(w)))
    a, b, up = normalized(z)
    c, d, down = normalized(w)
    magnitude = fma(c, c, d * d)
    re = sum_of_products(a, c, b, d) / magnitude
    im = sum_of_products(b, c, -a, d) / magnitude
    return complex(ldexp(re, up - down), ldexp(im, up - down))
end

@pure_override function Base.inv(w::ComplexF32)
    isinf(w) && return complex(copysign(0.0f0, real(w)), flipsign(-0.0f0, imag(w)))
    c, d, down = normalized(w)
    magnitude = fma(c, c, d * d)
    return complex(ldexp(c / magnitude, -down), ldexp(-d / magnitude, -down))
end
