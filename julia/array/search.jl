# Finding elements: the best or the first by a reduction, and all of them by a scan.

"Of two `(value, index)` pairs, the one that `Base.findmax` or `findmin` would keep."
struct Better{F} <: Function
    is_beaten::F
end

@inline function (better::Better)(a::Tuple, b::Tuple)
    b_wins = better.is_beaten(a[1], b[1]) | !better.is_beaten(b[1], a[1]) & (b[2] < a[2])
    return ifelse(b_wins, b, a)
end

# Ties go by index, so the order of the operands does not matter.
is_commutative(::Better, ::Type) = true

for (find, find!, is_beaten) in (
        (:findmax, :findmax!, isless),
        (:findmin, :findmin!, Internals.isgreater),
    )
    @eval begin
        Base.$find(a::AnyOneArray; dims = :) = $find(identity, a; dims)
        Base.$find(f, a::AnyOneArray; dims = :) = find_best(f, Better($is_beaten), a, dims)

        # Base ignores the old contents too, whatever `init` is.
        function Base.$find!(
            values::AnyOneArray,
            indices::AnyOneArray,
            a::AnyOneArray;
            init::Bool = true,
        )
            Internals.check_reducedims(values, a)
            axes(values) == axes(indices) ||
                throw(DimensionMismatch("Find-reduction: outputs must have the same indices"))
            isempty(a) && return values, fill!(indices, zero(eltype(keys(a))))
            best, places = $find(a; dims = filter(d -> size(values, d) == 1, 1:ndims(a)))
            return copyto!(values, best), copyto!(indices, places)
        end
    end
end

function find_best(f::F, better::Better, a::AbstractArray, dims) where {F}
    g, places = Internals.maybeconstructor(f), keys(a)
    best = mapreduce((x, i) -> (g(x), i), better, a, LinearIndices(a); dims)
    dims isa Colon && return best[1], places[best[2]]
    return map(first, best), map(pair -> (@inbounds places[pair[2]]), best)
end

Base.argmax(f, a::AnyOneArray) = @allowscalar a[findmax(f, a)[2]]
Base.argmin(f, a::AnyOneArray) = @allowscalar a[findmin(f, a)[2]]

"The first (`min`) or last (`max`) key in the linear `range` at which `f` holds, or `nothing`."
function find_match(f::F, pick, a::AbstractArray, range::UnitRange{Int}) where {F}
    isempty(range) && return nothing
    checkbounds(a, range)
    input, skipped, none = reader(a), first(range) - 1, pick === min ? typemax(Int) : 0
    found = fold_all(pick, Int, length(range)) do place
        i = place.index + skipped
        return ifelse(f(input(i))::Bool, i, none)
    end
    return found == none ? nothing : keys(a)[found]
end

linear_start(a::AbstractArray, start::Integer)::Int = start
function linear_start(a::AbstractArray, start::CartesianIndex)::Int
    # An empty array's first and last keys lie outside it, and give an empty range.
    isempty(a) || checkbounds(a, start)
    return linear_index(Tuple(start), size(a))
end

const Start = Union{Integer, CartesianIndex}

# Base expresses `findfirst` and `findlast` through these.
function Base.findnext(f::Function, a::AnyOneArray, start::Start)
    return find_match(f, min, a, linear_start(a, start):length(a))
end
function Base.findprev(f::Function, a::AnyOneArray, start::Start)
    return find_match(f, max, a, 1:linear_start(a, start))
end
Base.findnext(a::AnyOneArray, start::Start) = findnext(identity, a, start)
Base.findprev(a::AnyOneArray, start::Start) = findprev(identity, a, start)

function find_indices(f::F, a::AbstractArray, ::Type{I}) where {F, I}
    return as_keys!(find_places(f, one_based(a), I), a)
end

find_places(f::F, a::AbstractArray, ::Type{Int}) where {F} = compact(identity, Int, f, a)

function find_places(f::F, a::AbstractArray, ::Type{I}) where {F, I <: CartesianIndex}
    dims = size(a)
    return compact(i -> CartesianIndex(subscripts(dims, i)), I, f, a)
end

"Turn `places` in `one_based(a)` into indices of `a`. Only a vector's linear indices have an offset."
function as_keys!(places::oneArray{I}, a::AbstractArray) where {I}
    is_offset(a) && I === keytype(a) || return places
    return places .+= Ref(first(keys(a)) - oneunit(I))
end

# Base's search for a byte in a dense array would call `memchr`.
function Internals._search(a::oneVector, byte::Union{Int8, UInt8}, start::Integer = 1)
    return something(findnext(x -> x == byte, a, start), 0)
end
function Internals._rsearch(a::oneVector, byte::Union{Int8, UInt8}, start::Integer = length(a))
    return something(findprev(x -> x == byte, a, start), 0)
end

Base.findall(a::AnyOneArray) = findall(identity, a)
Base.findall(f::Function, a::AnyOneArray) = find_indices(f, a, keytype(a))
Base.findall(f::Base.Fix2{typeof(in)}, a::AnyOneArray) = find_indices(f, a, keytype(a))

Base.filter(f, a::AnyOneArray) = compact(reader(a), eltype(a), f, a)

function Base.filter!(f, a::oneVector)
    n = length(a)
    take_over!(a, filter(f, a))
    # As in Base, a vector that has lost elements gives up its spare room.
    return length(a) < n ? sizehint!(a, length(a)) : a
end
