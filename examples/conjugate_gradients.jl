# Conjugate gradients, written for `Array` and run unchanged on `oneArray`.
#
#     deps/julia examples/conjugate_gradients.jl

using LinearAlgebra, Random, oneAPIRs

"Solve `A * x = b` for a symmetric positive definite `A`. Return `x` and the number of steps."
function conjugate_gradients(A, b; tolerance = 1.0f-5)
    x, residual, direction, image = zero(b), copy(b), copy(b), similar(b)
    squared, goal = dot(b, b), (tolerance * norm(b))^2
    for step in eachindex(b)
        mul!(image, A, direction)
        distance = squared / dot(direction, image)
        axpy!(distance, direction, x)
        axpy!(-distance, image, residual)
        previous, squared = squared, dot(residual, residual)
        squared <= goal && return x, step
        direction .= residual .+ (squared / previous) .* direction
    end
    return error("conjugate gradients did not converge")
end

"The normal equations of fitting `X * weights` to `y`, with a penalty on large weights."
ridge_regression(X, y) = X' * X + 10I, X' * y

function main()
    rng = Xoshiro(1)
    X, y = randn(rng, Float32, 1500, 1000), randn(rng, Float32, 1500)
    weights, steps = conjugate_gradients(ridge_regression(oneArray(X), oneArray(y))...)

    A, b = ridge_regression(Float64.(X), Float64.(y))
    exact = A \ b
    difference = norm(Array(weights) - exact) / norm(exact)
    difference < 1.0e-3 || error("the solution differs from a direct solver's by $difference")

    println("device:  ", device().name)
    println(
        "result:  $(length(b)) unknowns in $steps steps, within $(round(difference; sigdigits = 2)) of a direct solver",
    )
    return
end

main()
