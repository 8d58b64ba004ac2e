# Runs seeded random kernels on the device and in plain Julia, and says where they differ.

using oneAPIRs
using oneAPIRs: GLOBAL_MEM_FENCE, LOCAL_MEM_FENCE

include("generate.jl")
include("interpret.jl")

"Groups that are long and short, whole vectors and not, in one dimension and in two."
const SHAPES = (
    (items = (64, 1), groups = (2, 1)),
    (items = (37, 1), groups = (3, 1)),
    (items = (96, 1), groups = (1, 1)),
    (items = (32, 2), groups = (1, 2)),
    (items = (16, 1), groups = (4, 2)),
    (items = (5, 3), groups = (2, 3)),
    (items = (1, 1), groups = (9, 2)),
)
const MOST_ITEMS = 128
const LAUNCHES = 3
"Elements before and after each array, which a kernel must leave alone."
const MARGIN = 32

const PROLOGUE = quote
    a = longs[k]
    b = words[k]
    x = floats[k]
    c = t % $UInt8
    u = (a - i) % $UInt64
    z = table[i]
end

const EPILOGUE = quote
    longs[k] = xor(a, u % $Int64 * 3)
    words[k] = b + c % $Int32
    floats[k] = x
    others[k] = z
end

# Only what the body names is defined, so that a kernel without barriers has no local memory.
const DEFINITIONS = (
    :i => :(get_global_id(1)),
    :j => :(get_global_id(2)),
    :k => :(get_global_linear_id()),
    :t => :(get_local_linear_id()),
    :m => :(length(table)),
    :n => :(get_local_size(1) * get_local_size(2)),
    :group => :(get_group_id(1)),
    :base =>
        :(
            (get_group_id(1) - 1 + (get_group_id(2) - 1) * get_num_groups(1)) *
                (get_local_size(1) * get_local_size(2))
        ),
    :sub_group => :(get_sub_group_id()),
    :lane => :(get_sub_group_local_id()),
    :lanes => :(get_sub_group_size()),
    :local_floats => :(oneLocalArray(Float32, MOST_ITEMS)),
    :local_words => :(oneLocalArray(Int32, MOST_ITEMS)),
)

mentions(node, name::Symbol) = node === name ||
    node isa Expr && any(arg -> mentions(arg, name), node.args)

function kernel_expression(name::Symbol, body::Expr)::Expr
    definitions = [:($used = $value) for (used, value) in DEFINITIONS if mentions(body, used)]
    return :(
        function $name(longs, words, floats, others, board, table, p, q, r)
            $(definitions...)
            @inbounds $body
            return
        end
    )
end

"A number near zero, or near an end of some integer type's range."
function random_parameter(rng::Xoshiro)::Int
    edge = rand(rng) < 0.4 ?
        30 :
        rand(rng, (-1, 1)) << rand(rng, (7, 8, 15, 16, 31, 32, 63, 63, 64))
    return edge + rand(rng, rand(rng, (-2:2, -40:40)))
end

function random_arrays(rng::Xoshiro)
    count = MOST_ITEMS + 2MARGIN
    odd = Float32[0, -0.0, Inf, NaN, floatmax(Float32), nextfloat(0.0f0)]
    floats() = [rand(rng) < 0.05 ? rand(rng, odd) : 8 * randn(rng, Float32) for _ in 1:count]
    longs() = [random_parameter(rng) for _ in 1:count]
    return (
        longs = longs(),
        words = rand(rng, Int32, count),
        floats = floats(),
        others = floats(),
        board = longs(),
        table = floats(),
    )
end

inside(array) = view(array, MARGIN .+ (1:MOST_ITEMS))

function note_sub_group!(out)
    out[get_local_linear_id()] = (
        get_sub_group_id(),
        get_sub_group_local_id(),
        get_sub_group_size(),
    )
    return
end

"Each item's sub-group, its lane, and how many lanes there are. Every device may choose these."
function sub_groups(items::Dims{2})::Vector{NTuple{3, Int}}
    out = oneArray{NTuple{3, Int}}(undef, prod(items))
    @oneapi items note_sub_group!(out)
    return Array(out)
end

"The arrays that `body` leaves in plain Julia, or the name of the exception that it throws."
function on_host(body::Expr, arrays::NamedTuple, parameters::NamedTuple, shape::NamedTuple)
    arrays = map(copy, arrays)
    n, places = prod(shape.items), sub_groups(shape.items)
    for (number, corner) in enumerate(CartesianIndices(shape.groups))
        shared = (;
            map(inside, arrays)...,
            parameters...,
            n,
            m = MOST_ITEMS,
            group = corner[1],
            base = (number - 1) * n,
            local_floats = zeros(Float32, n),
            local_words = zeros(Int32, n),
        )
        names = Dict{Symbol, Any}(pairs(shared))
        items = map(enumerate(vec(CartesianIndices(shape.items)))) do (t, place)
            i, j = (Tuple(corner) .- 1) .* shape.items .+ Tuple(place)
            k = LinearIndices(shape.items .* shape.groups)[i, j]
            sub_group, lane, lanes = places[t]
            own = Dict{Symbol, Any}(pairs((; i, j, k, t, sub_group, lane, lanes)))
            return Item(merge!(own, names), true, nothing)
        end
        execute!(body, items)
        for item in items
            isnothing(item.thrown) || return nameof(typeof(item.thrown))
        end
    end
    return arrays
end

"The same from the device."
function on_device(
    @nospecialize(kernel),
    arrays::NamedTuple,
    parameters::NamedTuple,
    shape::NamedTuple,
)
    copies = map(oneArray, arrays)
    try
        @invokelatest launch(kernel, (map(inside, copies)..., parameters...), shape)
        synchronize()
        return map(Array, copies)
    catch exception
        exception isa KernelException || rethrow()
        return exception.kind
    finally
        foreach(oneAPIRs.unsafe_free!, copies)
    end
end

launch(kernel, arguments, (; items, groups)) = @oneapi items groups kernel(arguments...)

function difference(found::NamedTuple, expected::NamedTuple)::String
    name = findfirst(!, map(isequal, found, expected))
    index = findfirst(.!isequal.(found[name], expected[name]))
    return "$name[$(index - MARGIN)] is $(found[name][index]), not $(expected[name][index])"
end

function difference(found, expected)::String
    outcome(result) = result isa Symbol ? "throws $result" : "does not throw"
    return "the device $(outcome(found)), and plain Julia $(outcome(expected))"
end

"How the kernel of `seed` goes wrong on the device, with its text, or `nothing` if it is right."
function disagreement(seed::Int; shapes = SHAPES)::Union{Nothing, String}
    body = Expr(:block, PROLOGUE, random_body(seed), EPILOGUE)
    source = Base.remove_linenums!(kernel_expression(Symbol(:random_kernel_, seed), body))
    kernel, rng = eval(source), Xoshiro(-seed)
    for _ in 1:LAUNCHES
        arrays, shape = random_arrays(rng), rand(rng, shapes)
        parameters = (
            p = random_parameter(rng),
            q = random_parameter(rng),
            r = random_parameter(rng),
        )
        expected = on_host(body, arrays, parameters, shape)
        found = on_device(kernel, arrays, parameters, shape)
        isequal(found, expected) && continue
        return "seed $seed, $shape, $parameters: $(difference(found, expected))\n$source"
    end
    return nothing
end
