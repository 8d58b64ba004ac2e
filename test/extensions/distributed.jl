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

@testset "new tasks, and the arrays that they receive, are on the default device" begin
    code = """
        using oneAPIRs, Serialization
        stream = IOBuffer()
        serialize(stream, oneArray([1]))
        received() = fetch(Threads.@spawn device(deserialize(seekstart(stream)))).index
        device!(2)
        print(received())
        device!(2; default = true)
        print(received())
        """
    # The null engine has two devices.
    @test julia_output(code; env = ["ONEAPI_DEVICE" => "null"]) == "12"
end
