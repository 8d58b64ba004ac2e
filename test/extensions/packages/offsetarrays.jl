using OffsetArrays: OffsetArray
using Statistics: median, var

let A = sample(Float32, 4, 3)
    shift(a) = OffsetArray(a, -2, 5)
    # The result must stay on the device, along the same axes.
    unshifted(x) = x isa OffsetArray ? (parent(x), x.offsets) : x
    for f in (
            o -> o .* 2 .+ o,
            o -> (o .= o .+ 1; o),
            o -> map(abs, o),
            o -> map(-, o, 3 .* o),
            o -> dot(o, o),
            sum,
            o -> sum(o; dims = 1),
            findmax,
            o -> findmin(o; dims = 2)[2],
            o -> sum!(similar(o, axes(o, 1), 1:1), o),
            o -> median(o; dims = 1),
            o -> o[o .> 0],
            o -> count(>(0), o),
            norm,
            copy,
            o -> copy(o'),
            o -> sum(o'; dims = 1),
            o -> o[0:1, 6:7],
            o -> o[:, 7],
            o -> (o[0:1, 6] = Float32[1, 2]; o),
            o -> (view(o, 1, :) .= 0; o),
            o -> o == copy(o),
            o -> cumsum(o; dims = 2),
            o -> reverse(o; dims = 1),
            o -> sort(o; dims = 2),
            o -> sortperm(o[:, 7]),
            o -> findfirst(>(0), o),
            o -> axpy!(2, copy(o), rmul!(o, 3)),
        )
        @test agrees(a -> unshifted(f(shift(a))), A; equal = ==)
    end
    @test nearly_agrees(a -> parent(var(OffsetArray(a, 0, 0); dims = 2)), A)
    @test collect(shift(oneArray(A))) == A
    @test repr(shift(oneArray(A))) == repr(shift(A))
end
