"A fixed number of conjugate-gradient steps on Poisson's equation, with zero beyond the edges."
module Solver

using LinearAlgebra, oneAPIRs

const STEPS = 100

struct Problem{A <: AbstractMatrix{Float32}}
    b::A
    x::A
    residual::A
    direction::A
    image::A
end

Problem(b::AbstractMatrix{Float32}) = Problem(b, (similar(b) for _ in 1:4)...)

function restart!((; b, x, residual, direction)::Problem)
    fill!(x, 0)
    copyto!(residual, b)
    copyto!(direction, b)
    return
end

function five_point(u::AbstractMatrix{Float32}, i::Int, j::Int)::Float32
    at(i, j) = checkbounds(Bool, u, i, j) ? @inbounds(u[i, j]) : 0.0f0
    return 4 * @inbounds(u[i, j]) - at(i - 1, j) - at(i + 1, j) - at(i, j - 1) - at(i, j + 1)
end

function apply!(image::AbstractMatrix, u::AbstractMatrix)
    return image .= five_point.(Ref(u), axes(u, 1), axes(u, 2)')
end

function with_host_scalars!(problem::Problem)
    (; x, residual, direction, image) = problem
    restart!(problem)
    squared = dot(residual, residual)
    for _ in 1:STEPS
        distance = squared / dot(direction, apply!(image, direction))
        x .+= distance .* direction
        residual .-= distance .* image
        previous, squared = squared, dot(residual, residual)
        direction .= residual .+ (squared / previous) .* direction
    end
    return x
end

function with_device_scalars!(problem::Problem)
    (; x, residual, direction, image) = problem
    restart!(problem)
    squared, previous, curvature = (similar(x, ()) for _ in 1:3)
    oneAPIRs.dot!(squared, residual, residual)
    for _ in 1:STEPS
        oneAPIRs.dot!(curvature, direction, apply!(image, direction))
        x .+= squared ./ curvature .* direction
        residual .-= squared ./ curvature .* image
        previous, squared = squared, oneAPIRs.dot!(previous, residual, residual)
        direction .= residual .+ squared ./ previous .* direction
    end
    foreach(oneAPIRs.unsafe_free!, (squared, previous, curvature))
    return x
end

end
