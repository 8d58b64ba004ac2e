# Arrays between Distributed's workers. The workers belong to a child, so none outlives the test.

using oneAPIRs, Test

include("../support/child.jl")

const EXAMPLE = pkgdir(oneAPIRs, "examples", "heat_distributed.jl")

const AFTERWARDS = raw"""
    shared = oneArray{Int32, 2, oneL0.SharedBuffer}([1 2; 3 4])
    fill!(view(shared, :, 2), 7)
    first_worker, second_worker = workers()
    there = remotecall(identity, first_worker, (shared, shared))
    back = remotecall_fetch(fetch, second_worker, there)
    println("crossed: ", typeof(back[1]) == typeof(shared), " ", back[1] === back[2], " ", Array(back[1]))
    """

@testset "the heat example gets one process's answer, and arrays cross workers" begin
    lines = split(julia_output("include($(repr(EXAMPLE)))\n$AFTERWARDS"; timeout = 600), '\n')
    @test count(contains(r"^worker \d: device \d"), lines) == 2
    result = match(r"total heat (\S+), .* process (\S+)", only(filter(startswith("result"), lines)))
    along = range(0, 1, 128)
    @test parse(Float32, result[1]) ≈ sum(hypot(x - 0.45, y - 0.4) < 0.3 for x in along, y in along)
    @test parse(Float32, result[2]) == 0
    @test "crossed: true true Int32[1 7; 3 7]" in lines
end

@testset "new tasks start on the default device" begin
    if length(devices()) > 1
        try
            device!(2)
            @test fetch(Threads.@spawn device()).index == 1
            device!(2; default = true)
            @test fetch(Threads.@spawn device()).index == 2
        finally
            device!(1; default = true)
        end
    else
        @test_skip length(devices()) > 1
    end
    @test_throws ArgumentError device!(length(devices()) + 1; default = true)
    @test fetch(Threads.@spawn device()).index == 1
end
