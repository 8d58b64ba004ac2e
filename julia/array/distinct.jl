# Which values occur, and how often. Base keeps a `Set`; here equal values meet by sorting.

"Whether each element of `a` is the first that `isequal` takes for its value."
function first_occurrences(a::AbstractArray)::oneVector{Bool}
    values = map_arrays(sort_key, (a,))
    keys = flat(values)
    order = sortperm(keys)
    is_first = similar(a, Bool, length(a))
    foreach_index(length(a)) do i
        # The sort is stable, so the first of a run of equal values is also the first in `a`.
        @inbounds is_first[order[i]] = i == 1 || !isequal(keys[order[i - 1]], keys[order[i]])
    end
    foreach(unsafe_free!, (order, values))
    return is_first
end

"A value that `isless` orders, and that ties with another just when `isequal` holds."
sort_key(x) = x
sort_key(z::Complex) = reim(z)

Internals._unique_dims(a::AnyOneArray, ::Colon) = compact(
    reader(a),
    eltype(a),
    identity,
    first_occurrences(a),
)
Base.unique!(a::oneVector) = keepat!(a, first_occurrences(a))
Base.allunique(a::AnyOneArray) = all(first_occurrences(a))

function Base.allequal(a::AnyOneArray)
    input = reader(a)
    return isempty(a) ||
        fold_all(place -> isequal(input(place.index), input(1)), &, Bool, length(a))
end

"For each of `1:length(p)`, a position of `p` that holds it, or else zero."
function positions_in(p::AbstractArray)
    n, input = length(p), reader(p)
    positions = fill!(similar(p, Int, n), 0)
    foreach_index(i -> (1 <= input(i) <= n && @inbounds positions[input(i)] = i), n)
    return positions
end

Base.isperm(p::AnyOneArray) = all(!iszero, positions_in(p))

function Base.invperm(p::AnyOneVector)
    inverse = positions_in(p)
    all(!iszero, inverse) || throw(ArgumentError("argument is not a permutation"))
    return convert(oneVector{eltype(p)}, inverse)
end
