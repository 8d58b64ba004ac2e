# Makes the body of a random kernel from a seed. Every kernel is free of races and of undefined
# behaviour, and uses only operations whose results are exact, so it has one right outcome.
#
# The body sees the names that `kernel_expression` in agree.jl defines.

using Random: Xoshiro

const INTEGERS = (Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Int64, UInt64)
const VARIABLES = (
    :a => Int64,
    :b => Int32,
    :c => UInt8,
    :u => UInt64,
    :x => Float32,
    :z => Float32,
)
const COMPARISONS = (:<, :<=, :>, :>=, :<, :<=, :>, :>=, :(==), :!=)

"Which items reach a statement together, and so what it may do."
@enum Company ALONE SUB_GROUP GROUP

struct Generator
    rng::Xoshiro
    "The one kind of exception that the kernel may throw, since any item's may be the one reported."
    exception::Symbol
end

pick(g::Generator, choices) = rand(g.rng, choices)
chance(g::Generator, probability::Float64) = rand(g.rng) < probability
parameter(g::Generator) = pick(g, (:p, :q, :r))

"An id, moved or scaled. The parameters lie near the ends of ranges, so this often wraps in a group."
function position(g::Generator)
    id, offset = pick(g, (:i, :i, :i, :j, :t, :k)), parameter(g)
    return pick(
        g,
        (id, id, :($id - 1), :($id + $offset), :($offset - $id), :(2 * $id), :($id * $offset)),
    )
end

"A comparison of a position with a limit, in an integer type of any width and signedness."
function guard(g::Generator)
    T = pick(g, INTEGERS)
    limit = chance(g, 0.8) ? :($(parameter(g)) % $T) : pick(g, (typemin(T), typemax(T), T(40)))
    sides = (:($(position(g)) % $T), limit)
    test = Expr(:call, pick(g, COMPARISONS), (chance(g, 0.5) ? sides : reverse(sides))...)
    return chance(g, 0.25) ? Expr(pick(g, (:&&, :||)), test, guard(g)) : test
end

function condition(g::Generator)
    chance(g, 0.5) && return guard(g)
    T = last(pick(g, VARIABLES))
    return Expr(:call, pick(g, COMPARISONS), value(g, T, 1), value(g, T, 0))
end

# Floats reach integers only through comparisons, since the bits of a NaN are not specified.
function leaf(g::Generator, T::Type)
    chance(g, 0.15) && return T(pick(g, 0:9))
    if T <: AbstractFloat
        chance(g, 0.2) && return :($T($(pick(g, (:t, :b)))))
        chance(g, 0.8) && return pick(g, (:x, :z))
        return :(
            table[$(pick(g, (:(max(i - 1, 1)), :(min(i + 1, m)), :(clamp($(position(g)), 1, m)))))]
        )
    end
    chance(g, 0.2) && return :($(pick(g, (:min, :max)))($(position(g)) % $T, $(parameter(g)) % $T))
    return :($(chance(g, 0.25) ? position(g) : pick(g, (:a, :b, :c, :u))) % $T)
end

function value(g::Generator, T::Type, depth::Int)
    depth == 0 && return leaf(g, T)
    left, right = value(g, T, depth - 1), leaf(g, T)
    chance(g, 0.1) && return :($(guard(g)) ? $left : $right)
    chance(g, 0.2) &&
        return Expr(:call, pick(g, T <: Integer ? (:-, :~, :abs) : (:-, :-, :abs, :floor)), left)
    if T <: Integer
        chance(g, 0.1) && return Expr(:call, pick(g, (:>>, :<<, :>>>)), left, :(c & 0x47))
        chance(g, 0.1) && return Expr(:call, pick(g, (:div, :mod)), left, :(max($right, $(one(T)))))
        return Expr(:call, pick(g, (:+, :-, :*, :&, :|, :xor, :min, :max)), left, right)
    end
    chance(g, 0.1) && return :(fma($left, $right, z))
    return Expr(:call, pick(g, (:+, :-, :*, :min, :max)), left, right)
end

function assignment(g::Generator)
    name, T = pick(g, VARIABLES)
    # Most assignments keep the old value in play, so that an earlier fault is not overwritten.
    new = value(g, T, pick(g, 0:2))
    return :($name = $(chance(g, 0.7) ? Expr(:call, pick(g, (:+, :-)), new, name) : new))
end

"A statement that throws in a few items of some launches."
function failure(g::Generator)
    id, limit = pick(g, (:i, :k, :t)), parameter(g)
    g.exception === :DivideError && return :(a = a + div(1000, $id - $limit))
    g.exception === :BoundsError && return :(z = z + checked(table, $id == $limit ? 0 : i))
    g.exception === :InexactError && return :(c = c + $UInt8($id == $limit ? -1 : 1))
    return :($id == $limit && $(condition(g)) && throw(DomainError(a)))
end

"Passes a value to another item of the group, through local or global memory."
function exchange(g::Generator)
    other = pick(g, (:(n + 1 - t), :(mod1(t + 1, n)), 1, :(mod1(b % $Int64, n))))
    name, T, array, own, others, fence = pick(
        g,
        (
            (pick(g, (:x, :z)), Float32, :local_floats, :t, other, :LOCAL_MEM_FENCE),
            (:b, Int32, :local_words, :t, other, :LOCAL_MEM_FENCE),
            (:a, Int64, :board, :(base + t), :(base + $other), :GLOBAL_MEM_FENCE),
        ),
    )
    return quote
        $array[$own] = $(value(g, T, 1))
        barrier($fence)
        $name = $name - $array[$others]
        $(chance(g, 0.3) ? assignment(g) : nothing)
        barrier($fence)
    end
end

function shuffle(g::Generator)
    name, T = pick(g, VARIABLES)
    source = pick(g, (1, :(mod1(lane + 1, lanes)), :(lanes + 1 - lane), :(mod1(a, lanes))))
    return :($name = sub_group_shuffle($(value(g, T, 1)), $source))
end

"A number from 0 to 3 on which all items of the company agree."
function agreed_count(g::Generator, company::Company)
    company == ALONE && return :($(pick(g, (:t, :i, :c, :b))) % $Int64 & 3)
    company == SUB_GROUP && return :((sub_group + $(parameter(g))) & 3)
    return pick(g, (2, :($(parameter(g)) & 3), :((group + $(parameter(g))) & 3)))
end

function statement(g::Generator, company::Company, depth::Int)
    if depth > 0 && chance(g, 0.45)
        inner = chance(g, 0.6) ? company : Company(pick(g, 0:Int(company)))
        body() = block(g, inner, depth - 1)
        if chance(g, 0.5)
            counter = Symbol(:round, depth)
            step = :(a = a + $counter)
            return Expr(:for, :($counter = 1:$(agreed_count(g, inner))), Expr(:block, body(), step))
        end
        test = inner == ALONE ? condition(g) : :($(agreed_count(g, inner)) >= 2)
        return chance(g, 0.5) ? Expr(:if, test, body()) : Expr(:if, test, body(), body())
    end
    company == GROUP && chance(g, 0.35) && return chance(g, 0.6) ? exchange(g) : :(barrier())
    company >= SUB_GROUP && chance(g, 0.2) && return shuffle(g)
    chance(g, 0.1) && return :(floats[k] = $(pick(g, (:x, :z))))
    g.exception !== :none && chance(g, 0.2) && return failure(g)
    return assignment(g)
end

function block(g::Generator, company::Company, depth::Int, count::Int = pick(g, 1:2))
    return Expr(:block, (statement(g, company, depth) for _ in 1:count)...)
end

function random_body(seed::Int)::Expr
    rng = Xoshiro(seed)
    kinds = (:DivideError, :BoundsError, :InexactError, :DomainError)
    g = Generator(rng, rand(rng) < 0.3 ? rand(rng, kinds) : :none)
    leave = Expr(pick(g, (:&&, :||)), guard(g), :(return))
    # An item may return only when no barrier is to come.
    parts = if chance(g, 0.35)
        [leave, block(g, ALONE, pick(g, 0:1), 2)]
    else
        [block(g, GROUP, 2, 3), chance(g, 0.3) ? leave : nothing]
    end
    return Expr(:block, parts...)
end
