# The window that slides over an input. Each of its positions gives one element of the output, and a
# tap is one of the places in it.

struct SlidingWindow
    input::Dims{3}
    output::Dims{3}
    taps::Dims{3}
    stride::Dims{3}
    dilation::Dims{3}
    # Only the padding before the input shifts the window.
    padding::Dims{3}
end

function SlidingWindow(dims::ConvDims{3})
    before = NNlib.padding(dims)[[1, 3, 5]]
    sizes = (NNlib.input_size(dims), NNlib.output_size(dims), NNlib.kernel_size(dims))
    return SlidingWindow(sizes..., NNlib.stride(dims), NNlib.dilation(dims), before)
end

is_within(place::Dims{3}, dims::Dims{3})::Bool = all(1 .<= place .<= dims)

"The place in the input, or in its padding, that is under `tap` for the output's element `out`."
function input_place(window::SlidingWindow, out::Dims{3}, tap::Dims{3})::Dims{3}
    return (out .- 1) .* window.stride .+ (tap .- 1) .* window.dilation .- window.padding .+ 1
end

"Fold `f(total, place, tap)` over the places of the input that the output's element `out` depends on."
@inline function fold_inputs(f::F, total, window::SlidingWindow, out::Dims{3}) where {F}
    for k in 1:window.taps[3], j in 1:window.taps[2], i in 1:window.taps[1]
        place = input_place(window, out, (i, j, k))
        is_within(place, window.input) && (total = f(total, place, (i, j, k)))
    end
    return total
end

"Fold `f(total, out, tap)` over the elements of the output that depend on the input's `place`."
@inline function fold_outputs(f::F, total, window::SlidingWindow, place::Dims{3}) where {F}
    for k in 1:window.taps[3], j in 1:window.taps[2], i in 1:window.taps[1]
        shift = place .- input_place(window, (1, 1, 1), (i, j, k))
        out = shift .÷ window.stride .+ 1
        is_hit = all((out .- 1) .* window.stride .== shift) & is_within(out, window.output)
        is_hit && (total = f(total, out, (i, j, k)))
    end
    return total
end

"Set each element of `dest` to `α * value(place, channel, sample)`, plus `β` times itself."
function update_each!(value::F, dest::oneBatch, α::Number, β::Number) where {F}
    a, b = in_precision(eltype(dest), α), in_precision(eltype(dest), β)
    foreach_index(size(dest)) do I
        @inbounds dest[I] = scale_and_add(value((I[1], I[2], I[3]), I[4], I[5]), a, dest[I], b)
    end
    return dest
end

"`a` as an input of a kernel that writes `dest`. It must have the size `expected`."
function checked_input(dest::oneBatch, a::Batch, expected::Dims{5})
    require_device(a)
    check_size(a, expected)
    return separate(dest, a)
end

function check_size(a::Batch, expected::Dims{5})::Nothing
    size(a) == expected ||
        throw(DimensionMismatch("expected an array of size $expected, got $(size(a))"))
    return
end

input_size(dims::ConvDims, n::Int)::Dims{5} = (
    NNlib.input_size(dims)...,
    NNlib.channels_in(dims),
    n,
)
output_size(dims::ConvDims, n::Int)::Dims{5} = (
    NNlib.output_size(dims)...,
    NNlib.channels_out(dims),
    n,
)
