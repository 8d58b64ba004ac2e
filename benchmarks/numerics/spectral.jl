# One step of two-dimensional flow at 128²: five transforms among broadcasts. spectral.py is the same in CuPy.

using AbstractFFTs

"The least seconds for a step, the same when it is replayed as a graph, and the norm that CuPy must match."
function spectral_step(n::Int = 128, dt::Float32 = 4.0f-3, viscosity::Float32 = 2.0f-3)
    kx, ky = Float32.(rfftfreq(n, n)), Float32.(fftfreq(n, n))'
    squares = kx.^2 .+ ky.^2
    inverse = map(x -> x > 0 ? inv(x) : x, squares)
    factors = map(
        table -> oneArray(im * table),
        (ky .* inverse, -kx .* inverse, kx .+ 0ky, ky .+ 0kx),
    )
    keep, decay = oneArray(dt * (max.(kx, abs.(ky)) .< n / 3)),
        oneArray(exp.(-viscosity * dt * squares))
    x = Float32.((0:(n - 1)) * (2π / n))
    start = oneArray(cos.(x) .+ cos.(2x)')
    plan, (u, v, wx, wy) = plan_rfft(start), ntuple(_ -> similar(start), 4)
    modes, work = plan * start, plan * start

    function step!()
        for (field, factor) in zip((u, v, wx, wy), factors)
            ldiv!(field, plan, work .= factor .* modes)
        end
        mul!(work, plan, u .= u .* wx .+ v .* wy)
        return modes .= decay .* (modes .- keep .* work)
    end

    reset!() = mul!(modes, plan, start)
    seconds(step) = least(() -> foreach(_ -> step(), 1:200), reset!) / 200
    graph = (step!(); oneAPIRs.capture(step!))
    times = seconds(step!), seconds(() -> oneAPIRs.replay(graph))
    reset!()
    foreach(_ -> step!(), 1:20)
    return times..., norm(modes)
end
