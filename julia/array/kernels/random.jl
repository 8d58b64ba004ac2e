# The random kernels. Every element is a function of one key and of its own index, so a seed gives the
# same numbers on every device, and a longer array begins with the numbers of a shorter one.
#
# A graph would replay the key that was recorded in it. So under `capture` the key is mixed with the
# seed of the launch, which the runtime changes at each replay.

struct RandomKey
    bits::UInt64
    is_recorded::Bool
end

RandomKey(rng::AbstractRNG) = RandomKey(Base.rand(rng, UInt64), is_capturing(task_stream()))

@inline function launch_key(key::RandomKey)::UInt64
    return ifelse(key.is_recorded, key.bits ⊻ @intrinsic(launch_seed()::UInt64), key.bits)
end

"Set each element of `dest` to `draw(rng)`, where `rng` is a generator of that element's own."
function draw_each!(draw::F, dest::AbstractArray, key::RandomKey) where {F}
    written = convert_destination(dest)
    GC.@preserve dest foreach_index(length(dest)) do i
        @inbounds written[i] = draw(ElementRNG(launch_key(key), i % UInt64, 0))
    end
    return
end

const Bits = NTuple{4, UInt32}

"The next word and state of xoshiro128++, by Blackman and Vigna (2021)."
@inline function xoshiro((a, b, c, d)::Bits)
    word, c, d = bitrotate(a + d, 7) + a, c ⊻ a, d ⊻ b
    return word, (a ⊻ d, b ⊻ c, c ⊻ (b << 9), bitrotate(d, 11))
end

@inline function next_bits(state::Bits)::NTuple{2, Bits}
    a, state = xoshiro(state)
    b, state = xoshiro(state)
    c, state = xoshiro(state)
    d, state = xoshiro(state)
    return (a, b, c, d), state
end

# Philox can start anywhere, but is too slow to keep up with memory. So a work-item calls it once, to
# seed a quicker generator, and takes `DRAWS` times 128 bits from that. Its numbers go to elements
# `SPREAD` apart, so that neighbours write neighbours. Both constants decide what a seed gives.
const DRAWS, SPREAD = 8, 32

"Fill `dest` with the tuples of numbers that `sample(T, bits)` makes of 128 random bits."
function draw_in_bulk!(sample::F, ::Type{T}, dest::AbstractArray, key::RandomKey) where {F, T}
    written, n, share = convert_destination(dest), length(dest), DRAWS * per_draw(T)
    GC.@preserve dest foreach_index((min(n, SPREAD), cld(n, SPREAD * share)), share) do I
        counter = (halves(((I[2] - 1) * SPREAD + I[1]) % UInt64)..., 0x00000000, 0x00000000)
        state, step = philox(counter, halves(launch_key(key))), SPREAD * per_draw(T)
        for draw in 0:(DRAWS - 1)
            bits, state = next_bits(state)
            values, i = sample(T, bits), ((I[2] - 1) * DRAWS + draw) * step + I[1]
            put(j) = @inbounds written[i + j * SPREAD] = values[j + 1]
            if i + step - SPREAD > n
                unrolled(j -> (i + j * SPREAD <= n && put(j); nothing), Val(per_draw(T)))
                return
            end
            unrolled(put, Val(per_draw(T)))
        end
    end
    return
end

"How many numbers of type `T` come from 128 bits."
per_draw(::Type{T}) where {T} = 16 ÷ max(sizeof(T), 4)
per_draw(::Type{Complex{T}}) where {T} = per_draw(T) ÷ 2

joined(low::T, high::T) where {T} = widen(high) << 8sizeof(T) | low

"`bits` as one unsigned integer for each number of type `T`."
@inline function words(::Type{T}, bits::Bits) where {T}
    long = (joined(bits[1], bits[2]), joined(bits[3], bits[4]))
    return sizeof(T) <= 4 ? bits : sizeof(T) == 8 ? long : (joined(long...),)
end

@inline pairwise(f, (a, b)::NTuple{2}) = (f(a, b),)
@inline pairwise(f, (a, b, c, d)::NTuple{4}) = (f(a, b), f(c, d))

@inline function uniform(::Type{T}, bits::Bits) where {T <: Union{Bool, Internals.BitInteger}}
    return map(word -> word % T, words(T, bits))
end
@inline function uniform(::Type{T}, bits::Bits) where {T <: Union{Float16, Float32}}
    return map(word -> T(signed(word >> (32 - precision(T)))) * (eps(T) / 2), bits)
end
# Few processors convert vectors of 64-bit integers. Both terms, and their sum, are exact.
@inline function uniform(::Type{Float64}, bits::Bits)
    return pairwise((high, low) -> signed(high >> 6) * 0x1p-26 + signed(low >> 5) * 0x1p-53, bits)
end
@inline function uniform(::Type{Complex{T}}, bits::Bits) where {T <: Internals.IEEEFloat}
    return pairwise(complex, uniform(T, bits))
end

@inline function exponential(::Type{T}, bits::Bits) where {T <: Internals.IEEEFloat}
    return map(x -> T(abs(log(1 - x))), uniform(at_least_single(T), bits))
end

# Box and Muller's transform, which makes two normal numbers of two uniform ones.
@inline function normal_pairs(::Type{T}, bits::Bits, variance::Float32) where {T}
    return pairwise(uniform(at_least_single(T), bits)) do x, y
        radius = sqrt(-2variance * log(1 - x))
        return T(radius * cospi(2y)), T(radius * sinpi(2y))
    end
end

@inline function normal(::Type{T}, bits::Bits) where {T <: Internals.IEEEFloat}
    pairs = normal_pairs(T, bits, 1.0f0)
    return length(pairs) == 1 ? pairs[1] : (pairs[1]..., pairs[end]...)
end
@inline function normal(::Type{Complex{T}}, bits::Bits) where {T <: Internals.IEEEFloat}
    return map(splat(complex), normal_pairs(T, bits, 0.5f0))
end
