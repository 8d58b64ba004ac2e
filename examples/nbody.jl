# Gravity between every pair of a few thousand bodies. A group loads one tile of bodies into local
# memory, and all its work-items then read the tile from there.
#
#     deps/julia examples/nbody.jl

using Random, oneAPIRs

const BODIES = 2000
const STEPS = 20
const TILE = 128
const DT = 0.01f0
const SOFTENING = 0.01f0

const Vec3 = NTuple{3, Float32}

struct Body
    position::Vec3
    velocity::Vec3
    mass::Float32
end

"The acceleration at `position` towards `other`."
function pull(position::Vec3, other::Body)::Vec3
    offset = other.position .- position
    squared = sum(abs2, offset) + SOFTENING
    return offset .* (other.mass / (squared * sqrt(squared)))
end

function gravity_kernel!(accelerations, bodies)
    i, slot, n = get_global_id(), get_local_id(), length(bodies)
    tile = oneLocalArray(Body, TILE)
    # Work-items past the last body store nothing, but still load tiles and meet the barriers.
    position = @inbounds bodies[min(i, n)].position
    total = (0.0f0, 0.0f0, 0.0f0)
    for group in 1:get_num_groups()
        skipped = (group - 1) * TILE
        @inbounds tile[slot] = bodies[min(skipped + slot, n)]
        barrier(oneAPIRs.LOCAL_MEM_FENCE)
        for k in 1:min(TILE, n - skipped)
            total = total .+ pull(position, @inbounds tile[k])
        end
        barrier(oneAPIRs.LOCAL_MEM_FENCE)
    end
    i <= n && (@inbounds accelerations[i] = total)
    return
end

function gravity!(accelerations::oneArray, bodies)
    @oneapi items = TILE groups = cld(length(bodies), TILE) gravity_kernel!(accelerations, bodies)
    return
end

function gravity!(accelerations::Array, bodies)
    map!(body -> mapreduce(other -> pull(body.position, other), .+, bodies), accelerations, bodies)
    return
end

function advance(body::Body, acceleration::Vec3)::Body
    velocity = body.velocity .+ DT .* acceleration
    return Body(body.position .+ DT .* velocity, velocity, body.mass)
end

function simulate!(bodies, steps)
    accelerations = similar(bodies, Vec3)
    for _ in 1:steps
        gravity!(accelerations, bodies)
        bodies .= advance.(bodies, accelerations)
    end
    return bodies
end

momentum(bodies) = mapreduce(body -> body.mass .* body.velocity, .+, bodies)

function main()
    rng, at_rest = Xoshiro(1), (0.0f0, 0.0f0, 0.0f0)
    start = [Body(Tuple(randn(rng, Float32, 3)), at_rest, 1 / BODIES) for _ in 1:BODIES]
    # A first short run compiles the kernels.
    simulate!(oneArray(start), 1)
    seconds = @elapsed bodies = oneAPIRs.@sync simulate!(oneArray(start), STEPS)

    gap(a, b) = maximum(abs, a.velocity .- b.velocity)
    difference = maximum(gap.(Array(bodies), simulate!(start, STEPS)))
    difference < 1.0f-5 || error("the velocities differ from plain Julia's by $difference")
    drift = maximum(abs, momentum(bodies))
    drift < 1.0f-6 || error("the total momentum has drifted by $drift")

    println("device:  ", device().name)
    println(
        "result:  $BODIES bodies, largest difference from plain Julia $difference, momentum drift $drift",
    )
    println(
        "speed:   ",
        round(Int, STEPS * BODIES^2 / seconds / 1.0e6),
        " million interactions per second",
    )
    return
end

main()
