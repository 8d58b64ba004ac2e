using ForwardDiff: ForwardDiff

# The second input is longer than a chunk of partial derivatives.
for x in (sample(Float32, 5) ./ 9, sample(Float32, 30) ./ 9)
    f(x) = sum(sin.(x) .* x) + dot(x, x) + sum(abs2, @views x[2:end] .- x[1:(end - 1)])
    @test nearly_agrees(x -> ForwardDiff.gradient(f, x), x)
end
