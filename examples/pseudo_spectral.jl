# Two-dimensional flow in a periodic box, by the pseudo-spectral method: derivatives are taken of the
# vorticity's Fourier modes, and products on the grid. A step mixes five transforms with small broadcasts.
#
# It needs AbstractFFTs in the active environment:
#
#     deps/julia --project=ENVIRONMENT examples/pseudo_spectral.jl

using AbstractFFTs, LinearAlgebra, oneAPIRs

const SIDE = 128
const STEPS = 500
const VISCOSITY = 2.0f-3
const DT = 4.0f-3

"The plans, tables and workspace for an `n × n` grid."
function solver(n)
    kx, ky = Float32.(rfftfreq(n, n)), Float32.(fftfreq(n, n))'
    k² = kx.^2 .+ ky.^2
    k⁻² = map(x -> x > 0 ? inv(x) : x, k²)
    grid = oneAPIRs.zeros(Float32, n, n)
    plan = plan_rfft(grid)
    return (;
        plan,
        k⁻² = oneArray(k⁻²),
        # These turn the vorticity's modes into those of the velocity and of its own gradient.
        factors = oneArray.((
            im .* ky .* k⁻²,
            -im .* kx .* k⁻²,
            im .* kx .+ 0 .* ky,
            im .* ky .+ 0 .* kx,
        )),
        fields = ntuple(_ -> similar(grid), 4),
        # Modes beyond two thirds of the highest would be aliased by a product.
        keep = oneArray(Float32.(max.(kx, abs.(ky)) .< n / 3)),
        decay = oneArray(exp.(-VISCOSITY * DT .* k²)),
        modes = plan * grid,
    )
end

"Set `rate` to the modes of `-u ⋅ ∇ω`."
function advection!(rate, ω, (; plan, factors, fields, keep, modes))
    for (field, factor) in zip(fields, factors)
        modes .= factor .* ω
        ldiv!(field, plan, modes)
    end
    u, v, ωx, ωy = fields
    u .= u .* ωx .+ v .* ωy
    return rate .= .-keep .* mul!(modes, plan, u)
end

"One step of Adams and Bashforth's method. Viscosity is integrated exactly."
function step!(ω, rate, earlier, tools)
    advection!(rate, ω, tools)
    ω .= tools.decay .* (ω .+ DT .* (1.5f0 .* rate .- 0.5f0 .* earlier))
    earlier .= tools.decay .* rate
    return
end

"The mean of `a * b` over the grid, from their modes."
mean_product(a, b, (; plan)) = dot(plan \ a, plan \ b) / length(plan)
energy(ω, tools) = mean_product(tools.k⁻² .* ω, ω, tools) / 2

function main()
    tools = solver(SIDE)
    x = range(0.0f0, 2.0f0π, SIDE + 1)[1:SIDE]
    y = x'
    modes_of(field) = tools.plan * oneArray(field)

    # For two waves the advection is known: u = -sin(2y) / 2 and v = sin(x).
    waves = modes_of(cos.(x) .+ cos.(2 .* y))
    found = Array(tools.plan \ advection!(similar(waves), waves, tools))
    isapprox(found, 1.5f0 .* sin.(x) .* sin.(2 .* y); rtol = 1.0f-3) ||
        error("the advection is wrong")

    vortex(cx) = @. 5 * exp(-((x - cx)^2 + (y - 3.14f0)^2) / 0.3f0)
    ω = modes_of(vortex(2.4f0) + vortex(3.9f0) .- 2 * sum(vortex(2.4f0)) / SIDE^2)
    rate, earlier = similar(ω), advection!(similar(ω), ω, tools)
    step!(ω, rate, earlier, tools)

    # Advection moves energy about, and only viscosity removes it: at ν times the mean of ω².
    before, lost = energy(ω, tools), 0.0
    seconds = @elapsed for _ in 1:(STEPS ÷ 50)
        start = mean_product(ω, ω, tools)
        foreach(_ -> step!(ω, rate, earlier, tools), 1:50)
        lost += VISCOSITY * 50DT * (start + mean_product(ω, ω, tools)) / 2
    end
    after = energy(ω, tools)
    isapprox(before - after, lost; rtol = 0.02) ||
        error("the energy fell by $(before - after), not $lost")

    println("device:  ", device().name)
    println(
        "result:  energy fell by ",
        before - after,
        ", and viscosity accounts for ",
        Float32(lost),
    )
    println("speed:   ", round(Int, STEPS / seconds), " steps per second on $SIDE × $SIDE points")
    return
end

main()
