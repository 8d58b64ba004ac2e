# Heat spreads over a square plate with insulated edges. Each of thousands of small steps is a
# stencil kernel and a broadcast, so the speed depends on what a launch costs.
#
#     deps/julia examples/heat.jl

using oneAPIRs

const SIDE = 256
const STEPS = 4000
const RATE = 0.2f0

"The five-point Laplacian of `u` at one cell. Beyond an edge lies the edge's own value."
function laplacian(u, i, j)
    m, n = size(u)
    return @inbounds u[max(i - 1, 1), j] +
        u[min(i + 1, m), j] +
        u[i, max(j - 1, 1)] +
        u[i, min(j + 1, n)] -
        4 * u[i, j]
end

function laplacian_kernel!(change, u)
    i, j = get_global_id(1), get_global_id(2)
    if i <= size(u, 1) && j <= size(u, 2)
        @inbounds change[i, j] = laplacian(u, i, j)
    end
    return
end

function laplacian!(change::oneArray, u)
    items = (64, 4)
    @oneapi items groups = cld.(size(u), items) laplacian_kernel!(change, u)
    return
end

function laplacian!(change::Array, u)
    for j in axes(u, 2), i in axes(u, 1)
        @inbounds change[i, j] = laplacian(u, i, j)
    end
    return
end

"Advance `u` on whichever side it lives, and return the total heat after every 100th step."
function diffuse!(u, steps)
    change, totals = similar(u), Float32[]
    for step in 1:steps
        laplacian!(change, u)
        u .+= RATE .* change
        step % 100 == 0 && push!(totals, sum(u))
    end
    return totals
end

"A hot disc and a hotter bar on a cold plate."
function plate(side)
    along = range(0, 1, side)
    disc(y, x) = hypot(x - 0.25, y - 0.3) < 0.16
    bar(y, x) = abs(x - 0.72) < 0.06 && 0.45 < y < 0.95
    return Float32[disc(y, x) + 2 * bar(y, x) for y in along, x in along]
end

function draw(u)
    shades, hottest = " .:-=+*#%@", maximum(u)
    for row in eachrow(u[6:12:end, 2:4:end])
        println('|', join(shades[1 + round(Int, 9 * cell / hottest)] for cell in row), '|')
    end
    return
end

function main()
    start = plate(SIDE)
    # A first short run compiles the kernels.
    diffuse!(oneArray(start), 100)

    u, before = oneArray(start), oneAPIRs.stats()
    seconds = @elapsed totals = diffuse!(u, STEPS)
    after, field = oneAPIRs.stats(), Array(u)

    expected = copy(start)
    totals ≈ diffuse!(expected, STEPS) || error("the total heat differs from plain Julia's")
    difference = maximum(abs, field - expected)
    difference < 1.0f-5 || error("the field differs from plain Julia's by $difference")

    draw(field)
    launches, submissions = after.launches - before.launches, after.submissions - before.submissions
    println("device:  ", device().name)
    println(
        "result:  total heat ",
        last(totals),
        ", peak ",
        maximum(field),
        ", largest difference from plain Julia ",
        difference,
    )
    println("speed:   ", round(Int, STEPS / seconds), " steps per second on $SIDE × $SIDE cells")
    println("queued:  $launches launches in $submissions submissions")
    return
end

main()
