# Conjugate gradients twice: written for `Array` and run unchanged on `oneArray`, and then with the
# scalars kept on the device, so that the host waits only when it checks for convergence.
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

"The same, checking only after every `stride` steps."
function conjugate_gradients_on_device(A, b::oneVector{T}; tolerance = 1.0f-5, stride = 8) where {T}
    x, residual, direction, image = zero(b), copy(b), copy(b), similar(b)
    squared, previous, curvature = (oneAPIRs.zeros(T) for _ in 1:3)
    goal = (tolerance * norm(b))^2
    oneAPIRs.dot!(squared, b, b)
    # A residual of zero may be reached between two checks, and must then stay zero.
    ratio(top, bottom) = ifelse(iszero(top), zero(top), top / bottom)
    for step in eachindex(b)
        mul!(image, A, direction)
        oneAPIRs.dot!(curvature, direction, image)
        x .+= ratio.(squared, curvature) .* direction
        residual .-= ratio.(squared, curvature) .* image
        previous, squared = squared, oneAPIRs.dot!(previous, residual, residual)
        step % stride == 0 && only(Array(squared)) <= goal && return x, step
        direction .= residual .+ ratio.(squared, previous) .* direction
    end
    return error("conjugate gradients did not converge")
end

"The normal equations of fitting `X * weights` to `y`, with a penalty on large weights."
ridge_regression(X, y) = X' * X + 10I, X' * y

function main()
    rng = Xoshiro(1)
    X, y = randn(rng, Float32, 1500, 1000), randn(rng, Float32, 1500)
    equations = ridge_regression(oneArray(X), oneArray(y))
    A, b = ridge_regression(Float64.(X), Float64.(y))
    exact = A \ b

    println("device:  ", device().name)
    for solve in (conjugate_gradients, conjugate_gradients_on_device)
        weights, steps = solve(equations...)
        difference = round(norm(Array(weights) - exact) / norm(exact); sigdigits = 2)
        difference < 1.0e-3 || error("$solve differs from a direct solver by $difference")
        println(
            "result:  $(length(b)) unknowns in $steps steps, within $difference of a direct solver",
        )
    end
    return
end

main()
