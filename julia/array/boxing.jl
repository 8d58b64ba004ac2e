# More methods for adopted wrappers: scans, searches, sorting, random numbers and linear algebra.
#
# These functions need nothing from a wrapper but its elements, and take an `Opaque` already. So most are
# listed by their signature alone. Such a method makes the same call with each array `plain`, and returns
# the argument named `dest` if there is one. Where Base allocates with `similar` and then works in place,
# only the second step is listed.
#
# LinearAlgebra's special matrices do not get these methods, which would slow every load of the package.

"Has no instances. It stands for an empty union of arrays, which a signature cannot hold."
abstract type NoArray{T, N} <: AbstractArray{T, N} end

"The `Kind`s among the wrappers `W`. Only a method for those comes before one that Base has for `Kind`."
function among(@nospecialize(W), @nospecialize(Kind))::Type
    found = common_type(W, Kind)
    return found === Union{} ? typeintersect(NoArray, Kind) : found
end

vectors(@nospecialize(W))::Type = among(W, AbstractVector)
matrices(@nospecialize(W))::Type = among(W, AbstractMatrix)

const BOXING_METHODS = quote
    Base.clamp!(dest::W, low, high)
    Internals._replace!(f::Union{Function, Type}, dest::W, a::AbstractArray, limit::Int)
    Base.isequal(a::W, b::Union{W, AnyOneArray, Array}) = isequal(Opaque(a), boxed(b))
    Base.isequal(a::Union{AnyOneArray, Array}, b::W) = isequal(a, Opaque(b))

    Internals.__cat_offset!(
        host::Array,
        shape,
        joined,
        offsets,
        part::W,
        others...,
    ) = Internals.__cat_offset!(host, shape, joined, offsets, Opaque(part), others...)
    Base.circshift!(dest::vectors(W), shift::Integer)
    Internals._reverse!(a::W, dims::Dims) = (reverse!(plain(a); dims); a)
    Internals._reverse!(a::vectors(W), dims::Dims{1}) = (reverse!(plain(a); dims); a)
    Base.reverse!(a::vectors(W), from::Integer, to::Integer) = reverse_part!(a, from, to)
    Base.reverse(a::vectors(W), from::Integer, to::Integer) = reverse_part!(
        Internals.copymutable(a),
        from,
        to,
    )

    Base.accumulate(op, a::W; options...) = running_totals(op, a; options...)
    Base.accumulate!(op, dest::W, a::AbstractArray; options...) = accumulate_along!(
        op,
        dest,
        a;
        options...,
    )
    Internals.accumulate_pairwise!(op, dest::vectors(W), a::AbstractVector) = accumulate!(
        op,
        dest,
        a,
    )

    Base.argmax(f, a::W)
    Base.argmin(f, a::W)
    Base.findnext(f::Function, a::W, start::Start) = find_from(findnext, f, a, start)
    Base.findprev(f::Function, a::W, start::Start) = find_from(findprev, f, a, start)
    Base.findnext(a::W, start::Start) = find_from(findnext, identity, a, start)
    Base.findprev(a::W, start::Start) = find_from(findprev, identity, a, start)
    Internals._unique_dims(a::W, dims::Colon)
    Base.allunique(a::W)

    Base.issorted(a::W, order::Ordering)
    Base.sort!(dest::W; options...)
    Base.sort!(dest::vectors(W); options...)
    Base.sort(a::W; options...) = sort!(Internals.copymutable(a); options...)
    Base.sort(a::vectors(W); options...) = sort!(Internals.copymutable(a); options...)
    Base.sortperm(a::W; options...) = with_kept_axes(
        as_keys!(sortperm(plain(a); options...), a),
        a,
        (),
    )
    Base.partialsort!(a::vectors(W), k::Ranks, order::Ordering) = pick_ranks(sort!(a; order), k)
    Base.searchsortedfirst(a::vectors(W), x, o::Ordering) = searchsortedfirst(Opaque(a), x, o)
    Base.searchsortedlast(a::vectors(W), x, o::Ordering) = searchsortedlast(Opaque(a), x, o)
    Base.searchsorted(a::vectors(W), x, o::Ordering) = searchsorted(Opaque(a), x, o)

    Random.rand!(dest::W, source)
    Random.rand!(dest::W, T::Type)
    Random.rand!(rng::AbstractRNG, dest::W, T::Type)
    Random.rand!(rng::AbstractRNG, dest::W, source::Collection)
    Random.rand!(rng::AbstractRNG, dest::W, sampler::Random.Sampler)
    Random.rand!(
        rng::Random.MersenneTwister,
        dest::among(W, AbstractArray{Float64}),
        sampler::Random.SamplerTrivial{<:Internals.FloatInterval_64},
    )
    Random.randn!(dest::W)
    Random.randn!(rng::AbstractRNG, dest::W)

    LinearAlgebra.axpy!(α::Number, x::Union{W, AnyOneArray}, dest::W)
    LinearAlgebra.axpy!(α::Number, x::W, dest::AnyOneArray)
    LinearAlgebra.axpby!(α::Number, x::Union{W, AnyOneArray}, β::Number, dest::W)
    LinearAlgebra.axpby!(α::Number, x::W, β::Number, dest::AnyOneArray)
    LinearAlgebra.rmul!(dest::W, s::Number)
    LinearAlgebra.lmul!(s::Number, dest::W)
    LinearAlgebra.rdiv!(dest::W, s::Number)
    LinearAlgebra.ldiv!(s::Number, dest::W)
    LinearAlgebra.normalize(a::W, p::Real) = a / norm(a, p)

    # `mul!` comes here unless it has a method for the arguments, ours or their own package's.
    Internals._mul!(
        y::Union{vectors(W), AnyOneVector},
        A::Union{matrices(W), AnyOneMatrix, Special},
        x::Union{vectors(W), AnyOneVector},
        α::Number,
        β::Number,
    ) = multiply_boxed!(y, A, x, α, β)
    Internals._mul!(
        C::Union{matrices(W), AnyOneMatrix},
        A::Union{matrices(W), AnyOneMatrix},
        B::Union{matrices(W), AnyOneMatrix},
        α::Number,
        β::Number,
    ) = multiply_boxed!(C, A, B, α, β)
end

# The axes stay, since those of the factors must match. A special matrix has quicker methods than a box.
function multiply_boxed!(C::AbstractArray, A::AbstractArray, B::AbstractArray, α::Number, β::Number)
    mul!(map(X -> X isa Special ? X : boxed(X), (C, A, B))..., α, β)
    return C
end

function reverse_part!(a::AbstractVector, from::Integer, to::Integer)
    to > from && reverse!(view(Opaque(a), Int(from):Int(to)))
    return a
end

function accumulate_along!(op::Op, dest::AbstractArray, a::AbstractArray; options...) where {Op}
    axes(dest) == axes(a) || throw(DimensionMismatch("shape of B must match A"))
    accumulate!(op, plain(dest), one_based(a); options...)
    return dest
end

"`find(f, a, start)`, for keys that may have an offset."
function find_from(find::Function, f::F, a::AbstractArray, start::Start) where {F}
    isempty(a) && return nothing
    shift = first(keys(a)) - oneunit(keytype(a))
    found = find(f, plain(a), convert(keytype(a), start) - shift)
    return isnothing(found) ? nothing : found + shift
end

append!(ADOPTING, adopting(@__MODULE__, BOXING_METHODS))
