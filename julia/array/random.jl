# Random arrays and permutations. The host draws one key for an array, and the device makes the
# elements from it; see kernels/random.jl.

const KEYS = OncePerProcess(() -> Base.Lockable(Random.Xoshiro()))

"""
    oneAPIRs.seed!([seed])

Seed the generator behind [`rand`](@ref), [`randn`](@ref), and Random's functions on a
`oneArray`. All tasks share it. For a sequence of your own, pass any generator as
`rand!(rng, a)`. This also seeds `rand` inside the kernels that this task launches next.
"""
function seed!(seed::Union{Nothing, Integer} = nothing)
    keys = KEYS()
    @lock keys Random.seed!(keys[], seed)
    seed_kernels!(Base.rand(SharedRNG(), UInt64))
    return
end

"The generator that [`seed!`](@ref) seeds."
struct SharedRNG <: AbstractRNG end

function Random.rand(::SharedRNG, ::Random.SamplerType{UInt64})
    keys = KEYS()
    return @lock keys Base.rand(keys[], UInt64)
end

for name in (:randn!, :randexp!, :shuffle, :shuffle!, :randperm!, :randcycle!)
    @eval Random.$name(a::AnyOneArray) = Random.$name(SharedRNG(), a)
end
Random.rand!(a::AnyOneArray, source) = Random.rand!(SharedRNG(), a, source)
Random.rand!(a::AnyOneArray, ::Type{T}) where {T} = Random.rand!(SharedRNG(), a, T)

function Random.rand!(rng::AbstractRNG, a::AnyOneArray, ::Type{T}) where {T}
    return fill_randomly!(rng, a, T, uniform, Base.rand)
end

const Collection = Union{AbstractArray, AbstractSet, AbstractDict, AbstractString}

function Random.rand!(rng::AbstractRNG, a::AnyOneArray, source::Collection)
    reachable = isbits(source) || is_on_device(source) ? source : oneArray(collect(source))
    return Random.rand!(rng, a, Random.Sampler(ElementRNG, separate(a, reachable), Val(Inf)))
end

# Random makes a sampler of any other source, and then comes here.
function Random.rand!(rng::AbstractRNG, a::AnyOneArray, sampler::Random.Sampler)
    return fill_by!(Base.Fix2(Base.rand, sampler), rng, a)
end

# Random has a method of its own for these.
function Random.rand!(
    rng::Random.MersenneTwister,
    a::typeintersect(AnyOneArray, AbstractArray{Float64}),
    sampler::Random.SamplerTrivial{<:Internals.FloatInterval_64},
)
    return fill_by!(Base.Fix2(Base.rand, sampler), rng, a)
end

function Random.randn!(rng::AbstractRNG, a::AnyOneArray)
    return fill_randomly!(rng, a, eltype(a), normal, Base.randn)
end
function Random.randexp!(rng::AbstractRNG, a::AnyOneArray)
    return fill_randomly!(rng, a, eltype(a), exponential, Random.randexp)
end

"Fill `a` with random `T`s: from `sample` if that knows the type, and otherwise from `draw(rng, T)`."
function fill_randomly!(
    rng::AbstractRNG,
    a::AbstractArray,
    ::Type{T},
    sample::S,
    draw::D,
) where {T, S, D}
    if hasmethod(sample, Tuple{Type{T}, Bits})
        draw_in_bulk!(sample, T, flat(one_based(a)), RandomKey(rng))
    elseif Internals.promote_op(draw, ElementRNG, Type{T}) === Union{}
        throw(ArgumentError("cannot draw $(nameof(sample)) random numbers of type $T"))
    else
        fill_by!(own -> draw(own, T), rng, a)
    end
    return a
end

function fill_by!(draw::F, rng::AbstractRNG, a::AbstractArray) where {F}
    draw_each!(draw, flat(one_based(a)), RandomKey(rng))
    return a
end

"""
A random order of `1:n`, which is that of `n` random 64-bit keys. Two keys that tie stay in order, but
among a billion that happens to a pair in one draw of 37.
"""
function random_order(rng::AbstractRNG, n::Int)::oneVector{Int}
    keys = Random.rand!(rng, oneVector{UInt64}(undef, n))
    order = sortperm(keys)
    unsafe_free!(keys)
    return order
end

function checked_order(rng::AbstractRNG, a::AbstractArray{T})::oneVector{Int} where {T}
    T <: Integer && length(a) <= typemax(T) ||
        throw(ArgumentError("a permutation of $(length(a)) elements cannot be held in $(T)s"))
    return random_order(rng, length(a))
end

Random.randperm!(rng::AbstractRNG, a::AnyOneArray) = copy_all!(a, checked_order(rng, a))

function Random.randcycle!(rng::AbstractRNG, a::AnyOneArray)
    order, n, next = checked_order(rng, a), length(a), flat(a)
    foreach_index(i -> (@inbounds next[order[i]] = order[i == n ? 1 : i + 1]), n)
    return a
end

# Random has a method of its own for Bools.
for Shuffled in (AnyOneArray, typeintersect(AnyOneArray, AbstractArray{Bool}))
    @eval function Random.shuffle!(rng::AbstractRNG, a::$Shuffled)
        require_one_based(a)
        return map_readers!(a, mapped_reader(reader(oneArray(a)), (random_order(rng, length(a)),)))
    end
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
