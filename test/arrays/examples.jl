# The examples, each of which throws if its own check fails.

using oneAPIRs, Test

"What an example prints."
function run_example(name::String)::String
    return mktemp() do path, io
        redirect_stdout(
            () -> Base.include(Module(), joinpath(pkgdir(oneAPIRs), "examples", name)),
            io,
        )
        flush(io)
        read(path, String)
    end
end

@testset "heat" begin
    output = run_example("heat.jl")
    @test occursin(device().name, output) && occursin('@', output)
    @test occursin("largest difference from plain Julia 0.0\n", output)
    @test occursin(r"\d+ steps per second", output) &&
        occursin(r"8\d\d\d launches in \d+ submissions", output)
end

@testset "conjugate gradients" begin
    @test occursin("1000 unknowns in", run_example("conjugate_gradients.jl"))
end

@testset "finite elements" begin
    @test occursin("9025 unknowns in", run_example("finite_elements.jl"))
end

@testset "N bodies" begin
    @test occursin("2000 bodies", run_example("nbody.jl"))
end
