# Work so small that launching and waiting decide its time. Each sample ends with the result on hand.

using LinearAlgebra, oneAPIRs

include("../launch/sampling.jl")
include("example.jl")

const ROUNDS = 15
const Heat = load_example("heat")

function increments(a, count::Int)
    for _ in 1:count
        a .+= 1
    end
    return synchronize()
end

let a = oneAPIRs.zeros(Float32, 1000), count = 10_000
    work = "`a .+= 1` on 1,000 Float32, end to end" => count -> increments(a, count)
    interleave(work; rounds = ROUNDS, count)
    all(==((ROUNDS + 1) * count), Array(a)) || error("the increments are wrong")
end

for (side, count) in (32 => 4000, 256 => 400)
    plain, name = Heat.plate(side), "a step of the heat example at $(side)²"
    ours = oneArray(plain)
    interleave(
        name => steps -> Heat.diffuse!(ours, steps),
        "$name, plain Julia" => steps -> Heat.diffuse!(plain, steps);
        rounds = ROUNDS,
        count,
    )
    Array(ours) ≈ plain || error("the heat differs from plain Julia's")
end

let x = rand(Float32, 1000),
    y = rand(Float32, 1000),
    (a, b) = oneArray.((x, y)),
    expected = dot(x, y)
    dots(count) = all(_ -> dot(a, b) ≈ expected, 1:count) || error("a dot product is wrong")
    interleave("`dot` of 1,000, back on the host" => dots; rounds = ROUNDS, count = 2000)
end

let plain = (zeros(Float32, 3, 10_000), rand(Float32, 3, 10_000), rand(Float32, 1, 10_000))
    ours, name = oneArray.(plain), "3 × 10,000 forces, each divided by its mass"
    function divide((accelerations, forces, masses), count::Int)
        for _ in 1:count
            accelerations .= forces ./ masses
        end
        return synchronize()
    end
    interleave(
        name => count -> divide(ours, count),
        "$name, plain Julia" => count -> divide(plain, count);
        rounds = ROUNDS,
        count = 400,
    )
    Array(ours[1]) == plain[1] || error("the quotients differ from plain Julia's")
end
