# Pooling and its gradients. As in NNlib, a gradient is added to what its destination holds.

"Set each element of `y` to `α * value(window, x, out)`, plus `β` times itself. `x` reads the input."
function pool!(value::F, y::oneBatch, input::Batch, dims::PoolDims, α::Number, β::Number) where {F}
    check_size(y, output_size(dims, size(y, 5)))
    window, x = SlidingWindow(dims), checked_input(y, input, input_size(dims, size(y, 5)))
    return update_each!(y, α, β) do out, channel, sample
        return value(window, place -> @inbounds(x[place..., channel, sample]), out)
    end
end

"""
Add to each element of `dx` the gradients of the outputs that depend on it, each times `α` and
`slope(window, x, result, out, place)`. There `x` reads the input, and `result` is the output.
"""
function spread!(
    slope::F,
    dx::oneBatch,
    gradient::Batch,
    output::Batch,
    input::Batch,
    dims::PoolDims,
    α::Number,
) where {F}
    n = size(dx, 5)
    check_size(dx, input_size(dims, n))
    dy, y = checked_input(dx, gradient, output_size(dims, n)),
        checked_input(dx, output, output_size(dims, n))
    x, window = checked_input(dx, input, input_size(dims, n)), SlidingWindow(dims)
    start = zero(at_least_single(eltype(dx)))
    return update_each!(dx, α, true) do place, channel, sample
        read(at) = @inbounds x[at..., channel, sample]
        return fold_outputs(start, window, place) do total, out, _
            factor = slope(window, read, @inbounds(y[out..., channel, sample]), out, place)
            return oftype(total, total + factor * @inbounds(dy[out..., channel, sample]))
        end
    end
end

function NNlib.maxpool!(y::oneBatch, input::Batch, dims::PoolDims; alpha = true, beta = false)
    lowest = eltype(y) <: AbstractFloat ? nextfloat(typemin(eltype(y))) : typemin(eltype(y))
    return pool!(y, input, dims, alpha, beta) do window, x, out
        return fold_inputs(lowest, window, out) do best, place, _
            return x(place) > best ? oftype(best, x(place)) : best
        end
    end
end

# The first of equal maxima gets the whole gradient.
function NNlib.∇maxpool!(
    dx::oneBatch,
    dy::Batch,
    y::Batch,
    input::Batch,
    dims::PoolDims;
    alpha = true,
    beta = false,
)
    return spread!(dx, dy, y, input, dims, alpha) do window, x, result, out, own
        none = (0, 0, 0)
        return x(own) ≈ result &&
            own ===
                fold_inputs(none, window, out) do found, place, _
                    return found === none && x(place) ≈ result ? place : found
                end
    end
end

"What the sum of a window is divided by for its mean."
function divisor(window::SlidingWindow, out::Dims{3}, counts_padding::Bool)::Int
    return counts_padding ?
        prod(window.taps) :
        max(1, fold_inputs((n, _, _) -> n + 1, 0, window, out))
end

function NNlib.meanpool!(
    y::oneBatch,
    input::Batch,
    dims::PoolDims;
    alpha = true,
    beta = false,
    count_include_pad::Bool = true,
)
    start = zero(at_least_single(eltype(y)))
    return pool!(y, input, dims, alpha, beta) do window, x, out
        total = fold_inputs(
            (total, place, _) -> oftype(total, total + x(place)),
            start,
            window,
            out,
        )
        return total / divisor(window, out, count_include_pad)
    end
end

function NNlib.∇meanpool!(
    dx::oneBatch,
    dy::Batch,
    y::Batch,
    input::Batch,
    dims::PoolDims;
    alpha = true,
    beta = false,
    count_include_pad::Bool = true,
)
    unit = one(at_least_single(eltype(dx)))
    return spread!(dx, dy, y, input, dims, alpha) do window, _, _, out, _
        return unit / divisor(window, out, count_include_pad)
    end
end

function NNlib.lpnormpool!(
    y::oneBatch,
    input::Batch,
    dims::PoolDims;
    alpha = true,
    beta = false,
    p::Real,
)
    start = zero(at_least_single(eltype(y)))
    power = oftype(start, p)
    return pool!(y, input, dims, alpha, beta) do window, x, out
        total = fold_inputs(
            (total, place, _) -> oftype(total, total + x(place)^power),
            start,
            window,
            out,
        )
        return total^inv(power)
    end
end

function NNlib.∇lpnormpool!(
    dx::oneBatch,
    dy::Batch,
    y::Batch,
    input::Batch,
    dims::PoolDims;
    alpha = true,
    beta = false,
    p::Real,
)
    power = convert(at_least_single(eltype(dx)), p)
    return spread!(dx, dy, y, input, dims, alpha) do _, x, result, _, own
        return x(own)^(power - 1) * result^(1 - power)
    end
end
