# Float64 in integer code, for a device without it. Every result is IEEE 754's, rounded to nearest
# with ties to even. compiler/emulation.jl decides which operations come here.
module SoftFloat64

using ...Internals: IEEEFloat, exponent_bias, exponent_mask, significand_bits, significand_mask
using ...Internals: Internals, uinttype

const SIGN = Internals.sign_mask(Float64)

bits(x::Float64) = reinterpret(UInt64, x)
magnitude(x::T) where {T <: IEEEFloat} = reinterpret(Unsigned, x) & ~Internals.sign_mask(T)

is_nan(x::T) where {T <: IEEEFloat} = magnitude(x) > exponent_mask(T)
is_finite(x::T) where {T <: IEEEFloat} = magnitude(x) < exponent_mask(T)
is_zero(x::IEEEFloat) = iszero(magnitude(x))

negate(x::Float64) = reinterpret(Float64, bits(x) ⊻ SIGN)
absolute(x::Float64) = reinterpret(Float64, magnitude(x))
with_sign(x::Float64, y::Float64) = reinterpret(Float64, magnitude(x) | bits(y) & SIGN)

"An integer that is ordered as the numbers are, with both zeros alike."
rank(x::Float64) = flipsign(magnitude(x) % Int64, bits(x) % Int64)
are_ordered(x::Float64, y::Float64) = !(is_nan(x) | is_nan(y))

equal(x::Float64, y::Float64) = are_ordered(x, y) & (rank(x) == rank(y))
unequal(x::Float64, y::Float64) = !equal(x, y)
less(x::Float64, y::Float64) = are_ordered(x, y) & (rank(x) < rank(y))
at_most(x::Float64, y::Float64) = are_ordered(x, y) & (rank(x) <= rank(y))
least(x::Float64, y::Float64) = are_ordered(x, y) ? ifelse(isless(x, y), x, y) : NaN
greatest(x::Float64, y::Float64) = are_ordered(x, y) ? ifelse(isless(x, y), y, x) : NaN

"""
The number `±digits * 2^power`. Where digits were lost, the lowest bit is set, so that the number
rounds as the exact one would.
"""
struct Parts{U <: Union{UInt64, UInt128}}
    negative::Bool
    digits::U
    power::Int
end

"Zero's power, which lies below that of any product."
const LOWEST_POWER = -10_000

"The parts of a finite number, which has 53 digits unless it is zero."
function Parts(x::T) where {T <: IEEEFloat}
    biased = (magnitude(x) >> significand_bits(T)) % Int
    digits = UInt64(magnitude(x) & significand_mask(T)) | UInt64(biased > 0) << significand_bits(T)
    spare = leading_zeros(digits) - 11
    power = max(biased, 1) - exponent_bias(T) - significand_bits(T) - spare
    return Parts(signbit(x), digits << (spare % UInt), ifelse(iszero(digits), LOWEST_POWER, power))
end

padded(::Type{U}, x::Parts, zeros::Int) where {U} = Parts(
    x.negative,
    U(x.digits) << zeros,
    x.power - zeros,
)

function shortened(digits::Unsigned, lost::UInt)
    kept = digits >> lost
    return kept | (kept << lost != digits)
end

function rounded(::Type{T}, x::Parts{UInt64}) where {T <: IEEEFloat}
    spare = leading_zeros(x.digits)
    digits, biased = x.digits << (spare % UInt), x.power - spare + 63 + exponent_bias(T)
    lost = (63 - significand_bits(T) + max(0, 1 - biased)) % UInt
    kept = digits >> lost
    kept += (digits << (64 - lost) | kept & 1) > SIGN
    # The leading digit, and any carry out of it, add to the exponent.
    whole = (clamp(biased - 1, 0, 2 * exponent_bias(T)) % UInt64) << significand_bits(T) + kept
    unsigned = ifelse(iszero(digits), zero(whole), min(whole, exponent_mask(T))) % uinttype(T)
    return reinterpret(T, ifelse(x.negative, unsigned | Internals.sign_mask(T), unsigned))
end

"Both need a free bit above their digits, and several below."
function sum_of(x::Parts{U}, y::Parts{U}) where {U}
    x, y = ifelse(x.power < y.power, (y, x), (x, y))
    a, b = x.digits, shortened(y.digits, (x.power - y.power) % UInt)
    x.negative == y.negative && return Parts(x.negative, a + b, x.power)
    return Parts(ifelse(x.negative, a > b, b > a), max(a, b) - min(a, b), x.power)
end

product_of(x::Parts{UInt64}, y::Parts{UInt64}) = Parts(
    x.negative != y.negative,
    widemul(x.digits, y.digits),
    x.power + y.power,
)

in_64_bits(x::Parts{UInt128}, lost::Int) = Parts(
    x.negative,
    shortened(x.digits, lost % UInt) % UInt64,
    x.power + lost,
)

"A Float32 with the same sign and class, which gives the same result where that is 0, Inf or NaN."
function likeness(x::Float64)
    size = ifelse(is_finite(x), Float32(!is_zero(x)), ifelse(is_nan(x), NaN32, Inf32))
    return ifelse(signbit(x), -size, size)
end

"`x`, which is 0, Inf or NaN, as another type of float."
function special(::Type{T}, x::IEEEFloat) where {T <: IEEEFloat}
    size = ifelse(is_finite(x), zero(T), ifelse(is_nan(x), T(NaN), T(Inf)))
    return reinterpret(T, magnitude(size) | Internals.sign_mask(T) * signbit(x))
end

convert_float(::Type{T}, x::Float64) where {T} = is_finite(x) ? rounded(T, Parts(x)) : special(T, x)

function convert_float(::Type{Float64}, x::Union{Float16, Float32})
    is_finite(x) & !is_zero(x) || return special(Float64, x)
    (; negative, digits, power) = Parts(x)
    return reinterpret(Float64, UInt64(negative) << 63 + ((power + 1074) % UInt64) << 52 + digits)
end

from_integer(::Type{Float64}, n::Integer) = rounded(
    Float64,
    Parts(n < 0, Internals.uabs(n) % UInt64, 0),
)

function to_integer(::Type{T}, x::Float64) where {T <: Integer}
    (; negative, digits, power) = Parts(x)
    return ifelse(negative, -(digits << power), digits << power) % T
end

function add(x::Float64, y::Float64)
    is_finite(x) & is_finite(y) || return special(Float64, likeness(x) + likeness(y))
    return rounded(Float64, sum_of(padded(UInt64, Parts(x), 10), padded(UInt64, Parts(y), 10)))
end

subtract(x::Float64, y::Float64) = add(x, negate(y))

function multiply(x::Float64, y::Float64)
    is_finite(x) & is_finite(y) || return special(Float64, likeness(x) * likeness(y))
    return rounded(Float64, in_64_bits(product_of(Parts(x), Parts(y)), 42))
end

function multiply_add(x::Float64, y::Float64, z::Float64)
    is_finite(x) & is_finite(y) & is_finite(z) ||
        return special(Float64, likeness(x) * likeness(y) + likeness(z))
    product = padded(UInt128, product_of(Parts(x), Parts(y)), 20)
    total = sum_of(product, padded(UInt128, Parts(z), 73))
    return rounded(Float64, in_64_bits(total, max(0, 64 - leading_zeros(total.digits))))
end

# A result of this size has the digits to be rounded. A device's compiler would unroll a counted loop.
const ENOUGH = UInt64(1) << 55

function divide(x::Float64, y::Float64)
    is_finite(x) & is_finite(y) & !is_zero(x) & !is_zero(y) ||
        return special(Float64, likeness(x) / likeness(y))
    a, b = Parts(x), Parts(y)
    quotient, rest, power = zero(UInt64), a.digits, a.power - b.power
    while quotient < ENOUGH
        fits = rest >= b.digits
        quotient, rest = quotient << 1 | fits, ifelse(fits, rest - b.digits, rest) << 1
        power -= 1
    end
    return rounded(Float64, Parts(a.negative != b.negative, quotient << 1 | !iszero(rest), power))
end

function square_root(x::Float64)
    less(x, 0.0) && return NaN
    is_finite(x) & !is_zero(x) || return x
    (; digits, power) = Parts(x)
    root, rest, pending = zero(UInt64), zero(UInt64), digits << (10 + isodd(power))
    while root < ENOUGH
        rest, pending = rest << 2 | pending >> 62, pending << 2
        trial = root << 2 | 1
        fits = rest >= trial
        root, rest = root << 1 | fits, ifelse(fits, rest - trial, rest)
    end
    return rounded(Float64, Parts(false, root << 1 | !iszero(rest), power >> 1 - 30))
end

"Round to a whole number, away from zero if `is_away(is_odd, fraction, half)` of the magnitude."
@inline function to_whole(is_away::F, x::Float64) where {F}
    size, one = magnitude(x), bits(1.0)
    size < bits(0x1p52) || return x
    size < one && return with_sign(ifelse(is_away(false, size, bits(0.5)), 1.0, 0.0), x)
    unit = UInt64(1) << (52 - (size - one) >> 52)
    fraction = size & (unit - 1)
    step = ifelse(is_away(!iszero(size & unit), fraction, unit >> 1), unit, zero(unit))
    return reinterpret(Float64, bits(x) - fraction + step)
end

round_nearest(x::Float64) = to_whole((is_odd, fraction, half) -> fraction + is_odd > half, x)
round_to_zero(x::Float64) = to_whole(Returns(false), x)
round_down(x::Float64) = to_whole((_, fraction, _) -> signbit(x) & !iszero(fraction), x)
round_up(x::Float64) = negate(round_down(negate(x)))

end
