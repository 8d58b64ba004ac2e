# Random arrays. The host draws one key for an array, and the device makes element `i` from the key
# and `i` alone, so a seed gives the same bits on every device.
#
# A graph would replay the key that was recorded in it. So under `capture` the key is mixed with the
# seed of the launch, which the runtime changes at each replay.

const KEYS = OncePerProcess(() -> Base.Lockable(Random.Xoshiro()))

"""
    oneAPIRs.seed!([seed])

Seed the generator behind [`rand`](@ref), [`randn`](@ref), and `Random.rand!` and `Random.randn!`
on a `oneArray`. All tasks share it. For a sequence of your own, pass any generator as
`rand!(rng, a)`. This also seeds `rand` inside the kernels that this task launches next.
"""
function seed!(seed::Union{Nothing, Integer} = nothing)
    keys = KEYS()
    @lock keys Random.seed!(keys[], seed)
    seed_kernels!(next_key())
    return
end

function next_key()::UInt64
    keys = KEYS()
    return @lock keys Base.rand(keys[], UInt64)
end

Random.rand!(a::AnyOneArray) = fill_randomly!(uniform, a, next_key())
Random.randn!(a::AnyOneArray) = fill_randomly!(normal, a, next_key())
Random.rand!(rng::AbstractRNG, a::AnyOneArray) = fill_randomly!(uniform, a, Base.rand(rng, UInt64))
Random.randn!(rng::AbstractRNG, a::AnyOneArray) = fill_randomly!(normal, a, Base.rand(rng, UInt64))

function fill_randomly!(sample::F, a::AbstractArray{T}, key::UInt64) where {F, T}
    hasmethod(sample, Tuple{Type{T}, UInt64, UInt64}) ||
        throw(ArgumentError("cannot draw $(nameof(sample)) random numbers of type $T"))
    written, is_recorded = convert_destination(flat(one_based(a))), is_capturing(task_stream())
    GC.@preserve a foreach_index(length(a)) do i
        mixed = ifelse(is_recorded, key ⊻ @intrinsic(launch_seed()::UInt64), key)
        bits = philox((halves(i % UInt64)..., 0x00000000, 0x00000000), halves(mixed))
        x, y = UInt64(bits[2]) << 32 | bits[1], UInt64(bits[4]) << 32 | bits[3]
        @inbounds written[i] = sample(T, x, y)
    end
    return a
end

function uniform(::Type{T}, x::UInt64, y::UInt64) where {T <: Union{Bool, Internals.BitInteger}}
    return sizeof(T) > 8 ? (UInt128(y) << 64 | x) % T : x % T
end
function uniform(::Type{T}, x::UInt64, ::UInt64) where {T <: Internals.IEEEFloat}
    return T((x >> (64 - precision(T))) % Internals.inttype(T)) * (eps(T) / 2)
end
function uniform(::Type{Complex{T}}, x::UInt64, y::UInt64) where {T <: Internals.IEEEFloat}
    return complex(uniform(T, x, x), uniform(T, y, y))
end

# Box and Muller's transform, which gives a complex number of variance 1.
function normal(::Type{Complex{T}}, x::UInt64, y::UInt64) where {T <: Internals.IEEEFloat}
    Wide = promote_type(T, Float32)
    radius, turn = sqrt(-log(1 - uniform(Wide, x, x))), 2 * uniform(Wide, y, y)
    return complex(T(radius * cospi(turn)), T(radius * sinpi(turn)))
end

function normal(::Type{T}, x::UInt64, y::UInt64) where {T <: Internals.IEEEFloat}
    Wide = promote_type(T, Float32)
    return T(sqrt(Wide(2)) * real(normal(Complex{Wide}, x, y)))
end

"""
    oneAPIRs.rand([T = Float32], dims...)

A [`oneArray`](@ref) of uniform random numbers, made on the device: in `[0, 1)` for real and
complex floating-point types, and over the whole type for integers and `Bool`. See [`seed!`](@ref).
"""
rand(::Type{T}, dims::Sizes) where {T} = Random.rand!(oneArray{T}(undef, dims))

"""
    oneAPIRs.randn([T = Float32], dims...)

A [`oneArray`](@ref) of standard normal random numbers, real or complex, made on the device. See
[`seed!`](@ref).
"""
randn(::Type{T}, dims::Sizes) where {T} = Random.randn!(oneArray{T}(undef, dims))

for draw in (:rand, :randn)
    @eval $draw(::Type{T}, n::Integer, dims::Integer...) where {T} = $draw(T, (n, dims...))
    @eval $draw(n::Integer, dims::Integer...) = $draw(Float32, (n, dims...))
    @eval $draw(dims::Sizes) = $draw(Float32, dims)
end
