# Array primitives on Float32s. The CPU device takes arrays a sixteenth as large as a card does.

const BITS = IS_CPU ? 24 : 28
const LENGTH, SIDE = 2^BITS, 2^(BITS ÷ 2)
const CALLS = IS_CPU ? 1 : 10

"`peers` that each start with uniform random numbers `x` and `y` of size `dims`, reversed as theirs are."
function with_random(dims::Dims; cupy::String, torch::String, jax::String, also::String = "")
    shape = reverse(dims)
    setup(draw) = "x, y = $draw, $draw\n$also"
    jitted = "\njnp = jax.numpy\nf = jax.jit(lambda x, y: $jax)"
    return peers(;
        cupy = setup("cupy.random.random($shape, 'float32')") => cupy,
        torch = setup("torch.rand($shape, device='cuda')") => torch,
        jax = setup("jax.random.uniform(jax.random.key(1), $shape)") * jitted => "f(x, y)",
    )
end

"Whether every 1,009th element of `a` is `expected(I)`, where `I` is its `CartesianIndex`."
function matches(expected, a::AbstractArray)::Bool
    places = 1:1009:length(a)
    return Array(a[places]) == map(expected, CartesianIndices(a)[places])
end

row("`sort` of 2^$(BITS - 2)"; count = CALLS) do
    a = oneAPIRs.rand(LENGTH ÷ 4)
    x = Array(a)
    rivals = with_random(
        size(a);
        cupy = "cupy.sort(x)",
        torch = "torch.sort(x)",
        jax = "jnp.sort(x)",
    )
    return (;
        work = freeing(() -> sort(a)),
        check = sorted -> Array(sorted) == sort(x),
        beside = [on_cpu("Base" => () -> sort(x)); rivals],
    )
end

row("`sortperm` of 2^$(BITS - 2)"; count = CALLS) do
    a = oneAPIRs.rand(LENGTH ÷ 4)
    rivals = with_random(
        size(a);
        cupy = "cupy.argsort(x)",
        torch = "torch.argsort(x, stable=True)",
        jax = "jnp.argsort(x)",
    )
    is_stable(p) = isperm(p) && issorted(tuple.(a[p], p))
    return (; work = freeing(() -> sortperm(a)), check = is_stable, beside = rivals)
end

row("`cumsum` of 2^$BITS"; count = CALLS) do
    a = oneAPIRs.rand(LENGTH)
    x = Array(a)
    rivals = with_random(
        size(a);
        cupy = "cupy.cumsum(x)",
        torch = "x.cumsum(0)",
        jax = "jnp.cumsum(x)",
    )
    exact = cumsum(vec(sum(Float64, reshape(x, 1024, :); dims = 1)))
    return (;
        work = freeing(() -> cumsum(a)),
        check = sums -> all(isapprox.(Array(sums[1024:1024:end]), exact; rtol = 1.0e-5)),
        beside = [on_cpu("Base" => () -> cumsum(x)); rivals],
    )
end

row("`findall` on 2^$BITS, half of them true"; count = CALLS) do
    mask = oneAPIRs.rand(Bool, LENGTH)
    x = Array(mask)
    rivals = with_random(
        size(mask);
        also = "x = x < 0.5",
        cupy = "cupy.nonzero(x)",
        torch = "x.nonzero()",
        jax = "jnp.nonzero(x, size=$(LENGTH ÷ 2))",
    )
    return (;
        work = freeing(() -> findall(mask)),
        check = found -> Array(found) == findall(x),
        beside = [on_cpu("Base" => () -> findall(x)); rivals],
    )
end

row("`a[mask]`, the same"; count = CALLS) do
    a = oneAPIRs.rand(LENGTH)
    x, mask = Array(a), a .< 0.5f0
    rivals = with_random(size(a); also = "y = y < 0.5", cupy = "x[y]", torch = "x[y]", jax = "")
    return (;
        work = freeing(() -> a[mask]),
        check = kept -> Array(kept) == filter(<(0.5f0), x),
        beside = rivals[1:2],
    )
end

for (dims, order) in (
        ((SIDE, SIDE), (2, 1)),
        ((1024, 512, LENGTH >> 19), (3, 1, 2)),
        ((1024, 512, LENGTH >> 19), (1, 3, 2)),
    )
    row("`permutedims` of $(join(dims, " × ")) by $order"; count = CALLS) do
        a, b = oneAPIRs.rand(dims), oneArray{Float32}(undef, map(d -> dims[d], order))
        x, theirs = Array(a), length(dims) .- reverse(order)
        rivals = with_random(
            dims;
            cupy = "x.transpose$theirs.copy()",
            torch = "x.permute$theirs.contiguous()",
            jax = "x.transpose$theirs",
        )
        return (;
            work = () -> permutedims!(b, a, order),
            check = result -> matches(I -> PermutedDimsArray(x, order)[I], result),
            beside = ["a copy" => () -> copyto!(b, a); rivals],
        )
    end
end

row("`rand!` of 2^$BITS"; count = CALLS) do
    a, x = oneArray{Float32}(undef, LENGTH), zeros(Float32, IS_CPU ? LENGTH : 0)
    rivals = peers(;
        cupy = "" => "cupy.random.random($LENGTH, 'float32')",
        torch = "x = torch.empty($LENGTH, device='cuda')" => "x.uniform_()",
        jax = "key = jax.random.key(1)" => "jax.random.uniform(key, ($LENGTH,))",
    )
    moment(k) = isapprox(sum(y -> y^k, a) / LENGTH, 1 / (k + 1); atol = 0.001)
    return (;
        work = () -> rand!(a),
        check = _ -> moment(1) && moment(2) && 0 <= minimum(a) && maximum(a) < 1,
        beside = [on_cpu("Base" => () -> rand!(x)); rivals],
    )
end

# These broadcasts read and write as much as the copy does, but for the border that the views leave out.
for dims in ((SIDE, SIDE), (514, 514, LENGTH ÷ 514^2), (500, LENGTH ÷ 500), (64, LENGTH ÷ 64))
    row("a broadcast over views of $(join(dims, " × "))"; count = CALLS) do
        a, b = oneAPIRs.rand(dims), oneAPIRs.zeros(Float32, dims)
        x, inside = Array(a), CartesianIndices(map(n -> 2:(n - 1), dims))
        slices = join(fill("1:-1", length(dims)), ", ")
        rivals = with_random(
            size(a);
            cupy = "cupy.multiply(x[$slices], 2, out=y[$slices])",
            torch = "torch.mul(x[$slices], 2, out=y[$slices])",
            jax = "2 * x[$slices]",
        )
        from, to = view(a, inside.indices...), view(b, inside.indices...)
        return (;
            work = () -> (to .= 2 .* from; b),
            check = result -> matches(I -> I in inside ? 2x[I] : 0.0f0, result),
            beside = ["a copy" => () -> copyto!(b, a); rivals],
        )
    end
end

row("a broadcast with a column"; count = CALLS) do
    a, b, column = oneAPIRs.rand(SIDE, SIDE), oneAPIRs.rand(SIDE, SIDE), oneAPIRs.rand(SIDE)
    x, c = Array(a), Array(column)
    rivals = with_random(
        size(a);
        cupy = "cupy.add(x, x[0], out=y)",
        torch = "torch.add(x, x[0], out=y)",
        jax = "x + y[0]",
    )
    return (;
        work = () -> b .= a .+ column,
        check = result -> matches(I -> x[I] + c[I[1]], result),
        beside = ["a copy" => () -> copyto!(b, a); rivals],
    )
end

const ON_HOST = "h = numpy.ones($LENGTH, 'float32')\n"

row("$(LENGTH >> 18) MiB from an `Array`") do
    x, a = rand(Float32, LENGTH), oneArray{Float32}(undef, LENGTH)
    rivals = peers(;
        cupy = ON_HOST * "x = cupy.asarray(h)" => "x.set(h)",
        torch = ON_HOST * "h = torch.from_numpy(h); x = h.cuda()" => "x.copy_(h)",
        jax = ON_HOST => "jax.device_put(h)",
    )
    return (; work = () -> copyto!(a, x), check = _ -> matches(I -> x[I], a), beside = rivals)
end

row("the same to an `Array`") do
    x, a = zeros(Float32, LENGTH), oneAPIRs.rand(LENGTH)
    rivals = peers(;
        cupy = ON_HOST * "x = cupy.asarray(h)" => "x.get(out=h)",
        torch = ON_HOST * "h = torch.from_numpy(h); x = h.cuda()" => "h.copy_(x)",
    )
    return (; work = () -> copyto!(x, a), check = _ -> matches(I -> x[I], a), beside = rivals)
end

row("the same to a new `Array`") do
    a = oneAPIRs.rand(LENGTH)
    rivals = peers(;
        cupy = ON_HOST * "x = cupy.asarray(h)" => "x.get()",
        torch = ON_HOST * "x = torch.from_numpy(h).cuda()" => "x.cpu()",
    )
    return (; work = () -> Array(a), check = x -> matches(I -> x[I], a), beside = rivals)
end
