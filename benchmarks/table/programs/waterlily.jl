"WaterLily's flow round a circle, in a box of `2n × n` cells."
module Application

using oneAPIRs, WaterLily

const NAME = "a WaterLily step"

function start(n::Int)::Simulation
    radius, centre = n / 8.0f0, n / 2.0f0 - 1
    body = AutoBody((x, t) -> sqrt(sum(abs2, x .- centre)) - radius)
    flow = Simulation((2n, n), (1, 0), 2radius; ν = radius / 125, body, T = Float32, mem = oneArray)
    # The first steps take more cycles of the pressure solver than the rest.
    foreach(_ -> step!(flow), 1:20)
    return flow
end

step!(flow::Simulation)::Simulation = (sim_step!(flow; remeasure = false); flow)

"Whether the flow is free of divergence, and is quicker beside the circle than far from it."
function is_right(flow::Simulation)::Bool
    u = Array(flow.flow.u)
    across = u[3:end, 2:(end - 1), 1] - u[2:(end - 1), 2:(end - 1), 1]
    along = u[2:(end - 1), 3:end, 2] - u[2:(end - 1), 2:(end - 1), 2]
    return maximum(abs, across + along) < 0.01 && 1.2 < maximum(u) < 3
end

end
