# Poisson's equation on the unit square, by linear finite elements on a distorted mesh of triangles.
# The host assembles the sparse matrices, and the device solves by conjugate gradients.
#
#     deps/julia examples/finite_elements.jl

using LinearAlgebra, SparseArrays, oneAPIRs

"The solution, which is zero on the boundary, and minus its Laplacian."
exact((x, y)) = sinpi(x) * sinpi(2y)
source(point) = 5π^2 * exact(point)

"The points of a mesh with `n` cells a side, its triangles, and the points off its boundary."
function mesh(n)
    bend(x, y) = 0.05 * sinpi(2x) * sinpi(2y)
    points = [(x + bend(x, y), y - bend(x, y)) for x in (0:n) / n, y in (0:n) / n]
    at = LinearIndices(points)
    lower = [(at[i, j], at[i + 1, j], at[i + 1, j + 1]) for i in 1:n, j in 1:n]
    upper = [(at[i, j], at[i + 1, j + 1], at[i, j + 1]) for i in 1:n, j in 1:n]
    return vec(points), vec([lower upper]), vec(at[2:n, 2:n])
end

"The stiffness and mass matrices."
function assemble(points, triangles)
    rows, columns, stiffness, mass = Int32[], Int32[], Float32[], Float32[]
    for corners in triangles
        a, b, c = (points[corner] for corner in corners)
        # The gradient of a corner's basis function is at right angles to the opposite edge.
        edges = (c .- b, a .- c, b .- a)
        area = (edges[1][1] * edges[2][2] - edges[1][2] * edges[2][1]) / 2
        for i in 1:3, j in 1:3
            push!(rows, corners[i])
            push!(columns, corners[j])
            push!(stiffness, dot(edges[i], edges[j]) / 4area)
            push!(mass, area * (i == j ? 2 : 1) / 12)
        end
    end
    return sparse(rows, columns, stiffness), sparse(rows, columns, mass)
end

"Solve `A * x = b` by conjugate gradients, scaled by the diagonal. Return `x` and the number of steps."
function solve(A, b; tolerance = 1.0f-6)
    diagonal = diag(A)
    x, residual, scaled, image = zero(b), copy(b), b ./ diagonal, similar(b)
    direction, squared = copy(scaled), dot(b, scaled)
    goal = tolerance^2 * squared
    for step in eachindex(b)
        mul!(image, A, direction)
        distance = squared / dot(direction, image)
        x .+= distance .* direction
        residual .-= distance .* image
        scaled .= residual ./ diagonal
        previous, squared = squared, dot(residual, scaled)
        squared <= goal && return x, step
        direction .= scaled .+ (squared / previous) .* direction
    end
    return error("conjugate gradients did not converge")
end

"The largest error of the solution with `n` cells a side, and the steps that it took."
function largest_error(n)
    points, triangles, inner = mesh(n)
    stiffness, mass = assemble(points, triangles)
    load = oneSparseMatrixCSR(mass[inner, :]) * oneArray{Float32}(source.(points))
    u, steps = solve(oneSparseMatrixCSR(stiffness[inner, inner]), load)
    return maximum(abs, Array(u) - exact.(points[inner])), steps
end

function main()
    (coarse, _), (fine, steps) = largest_error(48), largest_error(96)
    order = log2(coarse / fine)
    fine < 2.0e-3 && abs(order - 2) < 0.1 ||
        error("the error is $fine, and falls with order $order")

    println("device:  ", device().name)
    println(
        "result:  $(95^2) unknowns in $steps steps, within $(round(fine; sigdigits = 2)) of the solution",
    )
    println("         the error falls with order $(round(order; digits = 2)), where theory says 2")
    return
end

main()
