using Statistics: mean
using Unitful: Unitful, uconvert, ustrip

let s = Unitful.s, x = sample(Float32, 9) .* Unitful.m
    for f in (
            x -> x ./ (2.0f0 * s),
            x -> x + x,
            x -> ustrip.(x),
            sum,
            maximum,
            x -> dot(x, x),
            x -> x ≈ copy(x),
            x -> x ≈ 2x,
        )
        @test agrees(f, x; equal = ==)
    end
    for f in (norm, x -> norm(x, Inf), mean, x -> uconvert.(Unitful.cm, x))
        @test nearly_agrees(f, x)
    end
end
