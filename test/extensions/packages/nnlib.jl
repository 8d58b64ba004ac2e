using ChainRulesCore: rrule, unthunk
using NNlib
using Optimisers: Optimisers

"The result of `f`, and its gradients with respect to those of `args` that are arrays of floats."
function with_gradients(f, args...; options...)
    y, pullback = rrule(f, args...; options...)
    gradients = pullback(y .* 0.5f0 .+ 1)[2:end]
    wanted = findall(x -> x isa AbstractArray{Float32}, args)
    return (y, (unthunk(gradients[i]) for i in wanted)...)
end

@testset "gather and scatter" begin
    source, indices = sample(Float32, 3, 5), [2, 1, 2, 4, 3]
    @test nearly_agrees(
        (x, i) -> (NNlib.gather(x, i), NNlib.∇gather_src(x, size(x), i)),
        source,
        indices,
    )
    for op in (+, max)
        @test agrees((x, i) -> with_gradients(NNlib.scatter, op, x, i), source, indices; equal = ==)
    end
end

@testset "softmax and batched_mul" begin
    x, A, B = sample(Float32, 4, 6) ./ 9, sample(Float32, 3, 4, 5), sample(Float32, 4, 2, 5)
    @test nearly_agrees(x -> with_gradients(softmax, x), x)
    @test nearly_agrees(x -> with_gradients(logsoftmax, x), x)
    @test nearly_agrees((A, B) -> with_gradients(batched_mul, A, B), A, B)
    @test nearly_agrees((A, B) -> with_gradients(batched_mul, A, B), A, B[:, :, 1:1])
    @test nearly_agrees(A -> batched_mul(PermutedDimsArray(A, (2, 1, 3)), A), A)
end

@testset "convolution with $options" for (spatial, taps, options) in (
        ((9,), (3,), (;)),
        ((9, 8), (3, 2), (; stride = (2, 3), padding = (1, 2, 0, 1))),
        ((9, 8), (3, 3), (; dilation = 2, padding = 2, flipkernel = true, groups = 2)),
        ((5, 4, 6), (2, 2, 3), (; padding = 1)),
    )
    x, w = sample(Float32, spatial..., 4, 3),
        sample(Float32, taps..., 4 ÷ get(options, :groups, 1), 6)
    dims = DenseConvDims(x, w; options...)
    @test nearly_agrees((x, w) -> with_gradients(conv, x, w, dims), x, w)
    @test nearly_agrees(
        (x, w) -> conv!(conv(x, w, dims), x, w, dims; alpha = 2.0f0, beta = 3.0f0),
        x,
        w,
    )
    @test_throws DimensionMismatch conv(oneArray([x; x]), oneArray(w), dims)
end

@testset "depthwise convolution" begin
    x, w = sample(Float32, 6, 6, 3, 2), sample(Float32, 3, 3, 2, 3)
    @test nearly_agrees(
        (x, w) -> with_gradients(depthwiseconv, x, w, DepthwiseConvDims(x, w)),
        x,
        w,
    )
end

@testset "pooling with $options" for options in ((;), (; stride = (1, 2), padding = 1))
    x = abs.(sample(Float32, 7, 6, 2, 3)) .+ 1
    dims = PoolDims(x, (3, 2); options...)
    @test nearly_agrees(x -> with_gradients(maxpool, x, dims), x)
    @test nearly_agrees(x -> with_gradients(meanpool, x, dims), x)
    @test nearly_agrees(x -> with_gradients(meanpool, x, dims; count_include_pad = false), x)
    @test nearly_agrees(x -> with_gradients(lpnormpool, x, dims; p = 2), x)
end

"The loss of a convolution, `relu`, pooling and a dense layer, and its gradient."
function loss_and_gradient(model, images, labels)
    features, conv_back = rrule(conv, images, model.filters, DenseConvDims(images, model.filters))
    active = relu.(features)
    pooled, pool_back = rrule(maxpool, active, PoolDims(active, 2))
    flat = reshape(pooled, :, size(pooled, 4))
    scores, softmax_back = rrule(logsoftmax, model.weights * flat .+ model.bias)
    Δ = unthunk(softmax_back(-labels ./ size(labels, 2))[2])
    Δactive = pool_back(reshape(model.weights' * Δ, size(pooled)))[2]
    filters = unthunk(conv_back(Δactive .* (features .> 0))[3])
    return -sum(labels .* scores) / size(labels, 2),
        (; filters, weights = Δ * flat', bias = vec(sum(Δ; dims = 2)))
end

function losses(images, labels, filters, weights, bias)
    model = (; filters, weights, bias)
    state = Optimisers.setup(Optimisers.Adam(0.02f0), model)
    return Tuple(
        map(1:60) do _
            loss, gradient = loss_and_gradient(model, images, labels)
            state, model = Optimisers.update!(state, model, gradient)
            return loss
        end,
    )
end

@testset "a convolutional net learns to tell rows from columns" begin
    rng = Xoshiro(1)
    images = rand(rng, Float32, 8, 8, 1, 32) ./ 4
    for n in 1:32
        selectdim(view(images, :, :, 1, n), mod1(n, 2), rand(rng, 2:7)) .+= 1
    end
    labels = Float32[mod1(n, 2) == class for class in 1:2, n in 1:32]
    start = (
        randn(rng, Float32, 3, 3, 1, 4) ./ 3,
        randn(rng, Float32, 2, 36) ./ 6,
        zeros(Float32, 2),
    )
    actual = losses(map(oneArray, (images, labels, start...))...)
    @test last(actual) < first(actual) / 10
    @test collect(actual) ≈ collect(losses(images, labels, start...)) rtol = 1.0f-2
end
