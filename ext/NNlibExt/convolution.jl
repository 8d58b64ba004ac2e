# Convolution and its two gradients. The channels fall into groups, and an output channel depends only
# on the input channels of its own group.

struct Filter
    window::SlidingWindow
    # The channels in one group.
    inputs::Int
    outputs::Int
    is_mirrored::Bool
end

function Filter(dims::DenseConvDims{3})
    channels = (NNlib.channels_in(dims), NNlib.channels_out(dims)) .÷ NNlib.groupcount(dims)
    # NNlib calls a filter flipped if it is applied as it lies, as in a correlation.
    return Filter(SlidingWindow(dims), channels..., !NNlib.flipkernel(dims))
end

"Where the weight for a tap lies, and the other way round."
weight_place(filter::Filter, tap::Dims{3})::Dims{3} = filter.is_mirrored ?
    filter.window.taps .+ 1 .- tap :
    tap

"How many input channels come before the group of an output channel."
skipped_inputs(filter::Filter, output::Int)::Int = (output - 1) ÷ filter.outputs * filter.inputs

weights_size(dims::ConvDims)::Dims{5} = (
    NNlib.kernel_size(dims)...,
    Filter(dims).inputs,
    NNlib.channels_out(dims),
)

function NNlib.conv!(
    y::oneBatch,
    input::Batch,
    weights::Batch,
    dims::DenseConvDims;
    alpha = true,
    beta = false,
)
    check_size(y, output_size(dims, size(y, 5)))
    x, w = checked_input(y, input, input_size(dims, size(y, 5))),
        checked_input(y, weights, weights_size(dims))
    filter, start = Filter(dims), zero(at_least_single(eltype(y)))
    return update_each!(y, alpha, beta) do out, channel, sample
        skipped = skipped_inputs(filter, channel)
        return fold_inputs(start, filter.window, out) do total, place, tap
            weight = weight_place(filter, tap)
            for c in 1:filter.inputs
                term = @inbounds oftype(total, x[place..., skipped + c, sample]) *
                    w[weight..., c, channel]
                total = oftype(total, total + term)
            end
            return total
        end
    end
end

function NNlib.∇conv_data!(
    dx::oneBatch,
    gradient::Batch,
    weights::Batch,
    dims::DenseConvDims;
    alpha = true,
    beta = false,
)
    check_size(dx, input_size(dims, size(dx, 5)))
    dy, w = checked_input(dx, gradient, output_size(dims, size(dx, 5))),
        checked_input(dx, weights, weights_size(dims))
    filter, start = Filter(dims), zero(at_least_single(eltype(dx)))
    return update_each!(dx, alpha, beta) do place, channel, sample
        group, within = divrem(channel - 1, filter.inputs)
        return fold_outputs(start, filter.window, place) do total, out, tap
            weight = weight_place(filter, tap)
            for c in group * filter.outputs .+ (1:filter.outputs)
                term = @inbounds oftype(total, dy[out..., c, sample]) *
                    conj(w[weight..., within + 1, c])
                total = oftype(total, total + term)
            end
            return total
        end
    end
end

# There are few weights, and each depends on the whole batch, so this is a reduction.
function NNlib.∇conv_filter!(
    dw::oneBatch,
    input::Batch,
    gradient::Batch,
    dims::DenseConvDims;
    alpha = true,
    beta = false,
)
    n, sizes = size(input, 5), weights_size(dims)
    check_size(dw, sizes)
    x, dy = checked_input(dw, input, input_size(dims, n)),
        checked_input(dw, gradient, output_size(dims, n))
    filter, start = Filter(dims), zero(at_least_single(eltype(dw)))
    terms = (filter.window.output..., n)
    (isempty(dw) || prod(terms) == 0) && return update_each!((_, _, _) -> start, dw, alpha, beta)
    totals = fold_lines(+, typeof(start), DeviceBuffer, Lines(1, prod(terms), length(dw))) do at
        i, j, k, c, channel = subscripts(sizes, at.slab)
        out..., sample = subscripts(terms, at.index - (at.slab - 1) * prod(terms))
        place = input_place(filter.window, out, weight_place(filter, (i, j, k)))
        is_within(place, filter.window.input) || return start
        seen = @inbounds oftype(
            start,
            conj(x[place..., skipped_inputs(filter, channel) + c, sample]),
        )
        return oftype(start, seen * @inbounds(dy[out..., channel, sample]))
    end
    a, b = in_precision(eltype(dw), alpha), in_precision(eltype(dw), beta)
    map_arrays!((total, old) -> scale_and_add(total, a, old, b), dw, (totals, dw))
    oneAPIRs.unsafe_free!(totals)
    return dw
end
