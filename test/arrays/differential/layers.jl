# Layers: random ways to wrap an array.
#
# A layer is `layer(a, shapes, places)`, and gives a function `(a, move) -> wrapped` that can be
# applied on the host and on the device, where `move` puts an index array beside `a`. The size of the
# result is drawn from the generator `shapes`, and which elements it has from `places`. So two
# wrappers can have one size and overlap in part.

"Kinds of index for `count` of the positions `axis`."
const INDEX_KINDS = [
    :colon => (axis, count, rng) -> (:),
    :integer => (axis, count, rng) -> rand(rng, axis),
    :range => (axis, count, rng) -> run_within(axis, count, rng),
    :backwards => (axis, count, rng) -> reverse(run_within(axis, count, rng)),
    :strided => (axis, count, rng) -> run_within(axis, count, rng)[1:2:end],
    :offset => (axis, count, rng) -> Base.IdentityUnitRange((last(axis) - count + 1):last(axis)),
    :shuffled => (axis, count, rng) -> shuffle(rng, collect(axis))[1:count],
    :repeating => (axis, count, rng) -> rand(rng, collect(axis), 2count),
    :mask => (axis, count, rng) -> shuffle(rng, collect((1:length(axis)) .<= count)),
]

function run_within(axis, count, rng)
    start = rand(rng, first(axis):(last(axis) - count + 1))
    return start:(start + count - 1)
end

function random_index(kind, axis, shapes, places)
    count = rand(shapes) < 0.05 ? 0 : rand(shapes, cld(length(axis), 2):length(axis))
    return kind(axis, count, places)
end

"A view with an index of one of `kinds` for each dimension, or with one linear index."
function view_layer(kinds, is_linear::Bool, is_moved::Bool)
    return function (@nospecialize(a), shapes, places)
        dimensions = is_linear ? [eachindex(IndexLinear(), a)] : collect(Any, axes(a))
        indices = Any[random_index(k, axis, shapes, places) for (k, axis) in zip(kinds, dimensions)]
        return function (@nospecialize(a), move)
            v = view(a, (is_moved ? Any[move(i) for i in indices] : indices)...)
            offsets = [i for i in indices if i isa Base.IdentityUnitRange]
            # Base drops the offset when it merges such an index with a range of the parent's.
            all(in(axes(v)), offsets) || throw(ArgumentError("the view has lost its offset axes"))
            return v
        end
    end
end

fixed_layer(f) = (@nospecialize(a), shapes, places) -> (@nospecialize(a), move) -> f(a)

"A type of another size. Its values are as harmless as those of `T`, or else they are integers."
other_type(::Type{Complex{T}}) where {T} = T
other_type(::Type{T}) where {T} = sizeof(T) > 2 ? Int16 : sizeof(T) == 2 ? UInt8 : Int16

const FIXED_LAYERS = [
    "vec" => vec,
    "row" => a -> reshape(a, 1, :),
    "adjoint" => adjoint,
    "transpose" => transpose,
    "permuted" => a -> PermutedDimsArray(a, circshift(1:ndims(a), 1)),
    "reinterpret" => a -> reinterpret(other_type(eltype(a)), a),
    "reinterpret(reshape)" => a -> reinterpret(reshape, other_type(eltype(a)), a),
]

"The name of a layer, and the layer."
function random_layer(rng)
    if rand(rng) < 0.45
        name, f = rand(rng, FIXED_LAYERS)
        return name => fixed_layer(f)
    end
    kinds, is_linear, is_moved = rand(rng, INDEX_KINDS, 4), rand(rng) < 0.2, rand(rng, Bool)
    name = "$(is_linear ? "linear " : "")view$(Tuple(first.(kinds)))$(is_moved ? " moved" : "")"
    return name => view_layer(last.(kinds), is_linear, is_moved)
end

"The function that puts `layers` around an array like `a`."
function wrapping(layers, @nospecialize(a), shapes, places)
    steps = Any[]
    for layer in layers
        push!(steps, layer(a, shapes, places))
        a = last(steps)(a, identity)
    end
    return function (@nospecialize(a), move)
        for wrap in steps
            a = wrap(a, move)
        end
        return a
    end
end
