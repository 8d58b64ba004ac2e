# The integer functions that Base leaves to the processor, to Float64 or to a table on the heap.
# The compiler builds all else that 128-bit integers need from pairs of 64-bit words.

function long_division(x::UInt128, y::UInt128)::NTuple{2, UInt128}
    iszero(y) && throw(DivideError())
    if iszero((x | y) >> 64)
        return divrem(x % UInt64, y % UInt64)
    end
    quotient = zero(UInt128)
    for bit in (leading_zeros(y) - leading_zeros(x)):-1:0
        multiple = y << (bit % UInt)
        fits = multiple <= x
        x -= ifelse(fits, multiple, zero(x))
        quotient = quotient << 1 | fits
    end
    return quotient, x
end

unsigned_division(x::Int128, y::Int128) = long_division(abs(x) % UInt128, abs(y) % UInt128)

@device_override Base.div(x::UInt128, y::UInt128) = long_division(x, y)[1]
@device_override Base.rem(x::UInt128, y::UInt128) = long_division(x, y)[2]
@device_override Base.rem(x::Int128, y::Int128) = flipsign(unsigned_division(x, y)[2] % Int128, x)

@device_override function Base.div(x::Int128, y::Int128)
    (x == typemin(Int128)) & (y == -1) && throw(DivideError())
    return flipsign(unsigned_division(x, y)[1] % Int128, x ⊻ y)
end

@pure_override function Base.isqrt(x::T) where {T <: Internals.BitInteger}
    x < 0 && throw(DomainError(x, "the argument of isqrt is negative"))
    root = zero(unsigned(T))
    for bit in (4 * sizeof(T) - 1):-1:0
        guess = root | one(root) << (bit % UInt)
        root = ifelse(guess * guess <= x, guess, root)
    end
    return root % T
end

@pure_override function Internals.bit_ndigits0z(x::Internals.BitUnsigned64)
    digits = 0
    while !iszero(x)
        x, digits = x ÷ 0x0a, digits + 1
    end
    return digits
end

# Base calls itself for a negative power, and takes a `BigInt` for a modulus of 128 bits.
@pure_override function Base.powermod(
    x::Internals.BitInteger,
    p::Internals.BitInteger,
    m::T,
) where {T <: Internals.BitInteger}
    iszero(p) && return mod(one(m), m)
    size = Internals.uabs(m)
    factor = residue(p < 0 ? invmod(x, m) : x, size)
    power, bits = one(size) % size, Internals.uabs(p)
    while !iszero(bits)
        isodd(bits) && (power = product_modulo(power, factor, size))
        factor = product_modulo(factor, factor, size)
        bits >>= 1
    end
    # Like `mod`, the result has the sign of the modulus.
    return (m < 0 && !iszero(power) ? power - size : power) % T
end

function residue(x::Integer, m::U)::U where {U <: Unsigned}
    remainder = rem(Internals.uabs(x), m) % U
    return x < 0 && !iszero(remainder) ? m - remainder : remainder
end

product_modulo(a::U, b::U, m::U) where {U <: Unsigned} = rem(widemul(a, b), m) % U

function product_modulo(a::UInt128, b::UInt128, m::UInt128)
    plus(x, y) = x >= m - y ? x - (m - y) : x + y
    product = zero(m)
    while !iszero(b)
        isodd(b) && (product = plus(product, a))
        a, b = plus(a, a), b >> 1
    end
    return product
end
