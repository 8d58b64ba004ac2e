# Random numbers in kernels. Each draw is a function of the launch's seed, the item's index and the
# number of draws that the item has made, so no state is shared.

@inline function philox_round(counter::NTuple{4, UInt32}, key::NTuple{2, UInt32})
    p = widemul(0xd2511f53, counter[1])
    q = widemul(0xcd9e8d57, counter[3])
    first = (q >> 32) % UInt32 ⊻ counter[2] ⊻ key[1]
    third = (p >> 32) % UInt32 ⊻ counter[4] ⊻ key[2]
    return (first, q % UInt32, third, p % UInt32)
end

"Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011)."
@inline function philox(counter::NTuple{4, UInt32}, key::NTuple{2, UInt32})
    for _ in 1:10
        counter = philox_round(counter, key)
        key = (key[1] + 0x9e3779b9, key[2] + 0xbb67ae85)
    end
    return counter
end

abstract type DeviceRNG <: Random.AbstractRNG end

"The generator that `rand` and `randn` use inside a kernel."
struct KernelRNG <: DeviceRNG end

@device_override Random.default_rng() = KernelRNG()

"The generator behind one element of a random array. It does not depend on the launch's shape."
mutable struct ElementRNG <: DeviceRNG
    const key::UInt64
    const index::UInt64
    draws::UInt64
end

halves(x::UInt64) = (x % UInt32, (x >> 32) % UInt32)

function draw(key::UInt64, index::UInt64, draws::UInt64)::UInt64
    bits = philox((halves(draws)..., halves(index)...), halves(key))
    return UInt64(bits[2]) << 32 | bits[1]
end

function draw(::KernelRNG)::UInt64
    seed, draws = @intrinsic(launch_seed()::UInt64), @intrinsic(next_draw()::UInt64)
    return draw(seed, get_global_linear_id() % UInt64, draws)
end
draw(rng::ElementRNG)::UInt64 = draw(rng.key, rng.index, rng.draws += 1)

Internals.rng_native_52(::DeviceRNG) = UInt64

for T in (Bool, Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64)
    @eval Random.rand(rng::DeviceRNG, ::Random.SamplerType{$T}) = draw(rng) % $T
end
for T in (Int128, UInt128)
    @eval function Random.rand(rng::DeviceRNG, ::Random.SamplerType{$T})
        return (UInt128(draw(rng)) << 64 | draw(rng)) % $T
    end
end

# Random's ziggurats read tables from the heap. These invert the distribution and use Box-Muller.
for (T, Wide) in (Float16 => Float32, Float32 => Float32, Float64 => Float64)
    @eval Random.randexp(rng::DeviceRNG, ::Type{$T}) = $T(-log1p(-Base.rand(rng, $Wide)))
    @eval Random.randn(rng::DeviceRNG, ::Type{$T}) = $T(
        sqrt(2 * Random.randexp(rng, $Wide)) * cospi(2 * Base.rand(rng, $Wide)),
    )
end
Random.randexp(rng::DeviceRNG) = Random.randexp(rng, Float64)
Random.randn(rng::DeviceRNG) = Random.randn(rng, Float64)
