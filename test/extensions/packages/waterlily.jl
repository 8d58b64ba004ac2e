using WaterLily: WaterLily, AutoBody, Simulation, sim_step!

function flow_past_circle(mem)
    body = AutoBody((x, t) -> sqrt(sum(abs2, x .- 15.5f0)) - 4.0f0)
    sim = Simulation((64, 32), (1, 0), 8; ν = 0.08f0, body, mem, T = Float32)
    foreach(_ -> sim_step!(sim; remeasure = false), 1:5)
    return Array(sim.flow.u), WaterLily.pressure_force(sim)
end

let (u, force) = flow_past_circle(oneArray), (expected_u, expected_force) = flow_past_circle(Array)
    @test u ≈ expected_u rtol = 1.0f-3
    @test force ≈ expected_force rtol = 1.0f-2
end
