# The reduce kernel: each pass folds runs of elements into one, until one is left of each line.
#
# It needs no neutral element, barrier or atomic. The order of operations depends only on the
# sizes and the device, so every run gives the same bits; and the passes form a tree, so rounding
# errors grow as in Base's pairwise sum.

"An array seen as `inner × length × outer`: lines along the middle, `inner` elements apart."
struct Lines
    inner::Int
    length::Int
    outer::Int
end

"The lines of an array of size `dims` along the adjacent dimensions `along`."
function Lines(dims::Dims, along::Union{Int, UnitRange{Int}})
    extents = (1, 1, 1)
    for (d, n) in enumerate(dims)
        extents = extents .* (d < first(along) ? (n, 1, 1) : d in along ? (1, n, 1) : (1, 1, n))
    end
    return Lines(extents...)
end

line_count(lines::Lines)::Int = lines.inner * lines.outer

"""
One pass. Each `inner × length` slab is read as a matrix with rows of `width` neighbouring
elements, and a work-item folds up to `depth` rows of one lane. A `width` beyond `inner`
interleaves the elements of a line, which suits only commutative operators.
"""
struct Pass
    width::Int
    depth::Int
    full_rows::Int
    "The lanes of a last row that is not full, which the last part takes as well."
    leftover::Int
    "How many results a lane has."
    parts::Int
    slab::Int
    result_slab::Int
    result::Lines
end

function Pass(lines::Lines, lanes::Int, depth::Int)
    (; inner, length, outer) = lines
    depth <= DEEPEST || throw(ArgumentError("a pass of a reduction is too deep"))
    full_rows, leftover = divrem(inner * length, inner * lanes)
    parts = cld(full_rows, depth)
    results = parts * lanes
    result = Lines(inner, results, outer)
    return Pass(
        inner * lanes,
        depth,
        full_rows,
        leftover,
        parts,
        inner * length,
        inner * results,
        result,
    )
end

# The least that is worth a work-item, and the most rows that a CPU follows well when far apart.
const SHALLOW = 16
# On a CPU, a further pass costs about as much as this many rows. Only a first pass goes so deep,
# since the last steps of a long sum decide its rounding error.
const CPU_SHALLOW = 128
# No work-item folds more rows. So the loops count to constants, and a CPU device, which then knows
# that a small pass ends soon, runs it without waking a thread.
const DEEPEST = 1024

@noinline function plan_pass(lines::Lines, interleave::Bool, is_first::Bool)::Pass
    tune = tuning()
    least = is_first && !tune.is_gpu ? min(CPU_SHALLOW, tune.depth) : SHALLOW
    wanted = clamp(cld(line_count(lines) * lines.length, tune.items), least, tune.depth)
    if !tune.is_gpu && lines.inner > tune.width
        return Pass(lines, 1, SHALLOW)
    elseif lines.length <= max(2SHALLOW, least)
        return Pass(lines, 1, lines.length)
    elseif interleave
        return Pass(lines, clamp(tune.width ÷ lines.inner, 1, lines.length ÷ SHALLOW), wanted)
    end
    return Pass(lines, 1, lines.inner < tune.width ? tune.run : wanted)
end

"Where an element of a [`Pass`](@ref) lies: `index` in the whole array, and `row` from zero."
struct Place
    index::Int
    lane::Int
    row::Int
    slab::Int
end

@inline read_at(input::Reader, place::Place) = input(place.index)
@inline read_at(input, place::Place) = @inline input(place)

"Run one pass over the elements that `input(::Place)` gives, into the vector `results`."
@inline function fold_pass!(op::Op, results::oneVector, input::R, pass::Pass) where {Op, R}
    launch_kernel(reduce_pass, covering(pass), op, results, input, pass)
    return results
end

work_items(pass::Pass)::Dims{2} = (pass.width, pass.parts * pass.result.outer)

@noinline covering(pass::Pass)::Extent = covering(work_items(pass), pass.depth)

function reduce_pass(op, results::AbstractVector{T}, input, pass::Pass) where {T}
    return each_position(work_items(pass)) do I
        outer, part = quotient_remainder(I[2] - 1, pass.parts)
        total = fold_part(op, T, input, pass, I[1], part, outer)
        @inbounds results[outer * pass.result_slab + part * pass.width + I[1]] = total
        return
    end
end

"One work-item's share of a pass. `part` and `outer` count from zero."
@inline function fold_part(
    op,
    ::Type{T},
    input,
    pass::Pass,
    lane::Int,
    part::Int,
    outer::Int,
) where {T}
    (; width, depth, full_rows, leftover, slab) = pass
    start = part * depth
    common = min(start + depth, full_rows)
    stop = common + (common == full_rows && lane <= leftover)
    at(row) = read_at(input, Place(outer * slab + row * width + lane, lane, row, outer + 1))
    return fold_rows(op, T, at, start, common, stop)
end

# Up to `common`, all lanes take the same steps, so a CPU runs them as one vector, with no mask to
# slow its loads. Eight loads at a time keep a GPU's memory busy. As with `element`, the inlining is
# left to the Rust compiler.
@noinline function fold_rows(op, ::Type{T}, at, start::Int, common::Int, stop::Int) where {T}
    @noinline value(row) = @inline convert(T, reduce_first(op, at(row)))::T
    combine(a, b) = @inline convert(T, op(a, b))::T
    @inline four(row) = (value(row), value(row + 1), value(row + 2), value(row + 3))
    @inline fold((a, b, c, d)) = combine(combine(a, b), combine(c, d))
    total, row = value(start), start + 1
    rounds = DEEPEST ÷ 8
    while (rounds > 0) & (row + 8 <= common)
        left, right = four(row), four(row + 4)
        total = combine(total, combine(fold(left), fold(right)))
        row, rounds = row + 8, rounds - 1
    end
    # Up to seven common rows are left, and one that is not full.
    rounds = 8
    while (rounds > 0) & (row < stop)
        total = combine(total, value(row))
        row, rounds = row + 1, rounds - 1
    end
    return total
end

"""
Fold each of `lines`, which are not empty, into a `T`. The results are a new vector in the kind of
memory `B`. `interleave` is for the first pass, if its `input` needs a lane to be a line.
"""
@inline function fold_lines(
    input::R,
    op::Op,
    ::Type{T},
    ::Type{B},
    lines::Lines;
    interleave = true,
) where {R, Op, T, B}
    pass = plan_pass(lines, interleave && is_commutative(op, T), true)
    results = fold_pass!(op, pass_results(T, B, pass), input, pass)
    return fold_remaining(op, results, pass.result)
end

# Apart from `fold_lines`, so that it is compiled once for all that is read.
@noinline function fold_remaining(op::Op, results::oneVector{T, B}, lines::Lines) where {Op, T, B}
    while lines.length > 1
        pass, partial = plan_pass(lines, is_commutative(op, T), false), results
        results = fold_pass!(op, pass_results(T, B, pass), reader(partial), pass)
        lines = pass.result
        unsafe_free!(partial)
    end
    return results
end

@noinline function pass_results(::Type{T}, ::Type{B}, pass::Pass) where {T, B}
    return oneVector{T, B}(undef, (pass.result_slab * pass.result.outer,))
end

const Commutative = Union{map(
    typeof,
    (+, Internals.add_sum, min, max, &, |, xor, Internals._extrema_rf),
)...}
const Product = Union{typeof(*), typeof(Internals.mul_prod)}

is_commutative(::Op, ::Type) where {Op} = Op <: Commutative
is_commutative(::Product, ::Type{T}) where {T} = T <: Union{Real, Complex}
