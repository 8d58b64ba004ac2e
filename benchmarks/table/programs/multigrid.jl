"Multigrid cycles on Poisson's equation in a box of `2n × n` cells, with zero beyond the edges."
module Application

using LinearAlgebra, oneAPIRs, Random

const NAME = "a multigrid cycle"

struct Level{A <: AbstractMatrix{Float32}}
    u::A
    b::A
    residual::A
end

function start(n::Int)::Vector{<:Level}
    shapes = [(2m, m) for m in n .>> (0:(trailing_zeros(n) - 1))]
    levels = [Level((oneAPIRs.zeros(Float32, shape) for _ in 1:3)...) for shape in shapes]
    copyto!(first(levels).b, randn(Xoshiro(1), Float32, 2n, n))
    return levels
end

# A cell beyond an edge mirrors its neighbour with the other sign, which puts the zero on the edge.
function five_point(u::AbstractMatrix{Float32}, i::Int, j::Int)::Float32
    own = @inbounds u[i, j]
    at(i, j) = checkbounds(Bool, u, i, j) ? @inbounds(u[i, j]) : -own
    return 4 * own - at(i - 1, j) - at(i + 1, j) - at(i, j - 1) - at(i, j + 1)
end

residual!((; u, b, residual)::Level) = residual .= b .- five_point.(Ref(u), axes(u, 1), axes(u, 2)')

smooth!(level::Level) = foreach(_ -> level.u .+= 0.2f0 .* residual!(level), 1:3)

gathered(r, i::Int, j::Int) = r[2i - 1, 2j - 1] + r[2i, 2j - 1] + r[2i - 1, 2j] + r[2i, 2j]
covering(u, i::Int, j::Int) = u[cld(i, 2), cld(j, 2)]

function cycle!(levels::Vector{<:Level}, depth::Int)
    fine = levels[depth]
    fill!(fine.u, 0)
    smooth!(fine)
    if depth < length(levels)
        coarse = levels[depth + 1]
        coarse.b .= gathered.(Ref(residual!(fine)), axes(coarse.b, 1), axes(coarse.b, 2)')
        cycle!(levels, depth + 1)
        fine.u .+= covering.(Ref(coarse.u), axes(fine.u, 1), axes(fine.u, 2)')
    end
    return smooth!(fine)
end

"One cycle from a guess of zero. It gives the share of the residual that is left."
function step!(levels::Vector{<:Level})::Float32
    cycle!(levels, 1)
    return norm(residual!(first(levels))) / norm(first(levels).b)
end

is_right(left::Float32)::Bool = left < 0.2

end
