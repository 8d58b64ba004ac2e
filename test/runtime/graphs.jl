using oneAPIRs, Test

include("../support/streams.jl")

in_all_settings("a capture runs nothing, and replays go back to back") do
    x, y, z = cell(1), cell(), cell()
    graph = oneAPIRs.capture() do
        affine!(x, x, 2, 0)
        copyto!(y, x)
        fill!(z, 5)
    end
    @test value.((x, y, z)) == (1, 0, 0)
    @test counted(() -> foreach(_ -> oneAPIRs.replay(graph), 1:20), :submissions) == 20
    @test value.((x, y, z)) == (2^20, 2^20, 5)
end

in_all_settings("spawned tasks fork from a capture and join it") do
    x, y = cell(), cell()
    graph = oneAPIRs.capture() do
        add!(x, 2)
        wait(oneAPIRs.@spawn affine!(y, x, 10, 0))
        affine!(x, y, 1, 1)
    end
    @test value(y) == 0
    wait(Threads.@spawn oneAPIRs.replay(graph))
    @test value(x) == 21
end

in_all_settings("a graph keeps its temporaries") do
    x = cell()
    graph = oneAPIRs.capture(() -> affine!(x, oneArray([21]), 2, 0))
    GC.gc(false)
    others = [cell(-1) for _ in 1:10]
    oneAPIRs.replay(graph)
    @test value(x) == 42
    @test all(==(-1) ∘ value, others)
end

in_all_settings("waiting in a capture is an error that leaves the stream usable") do
    x = cell(0, oneL0.SharedBuffer)
    for wait in (synchronize, () -> x[1], () -> Array(x))
        @test_throws "a capture records work without running it" oneAPIRs.capture(
            () -> (add!(x, 1); wait()),
        )
    end
    add!(x, 2)
    @test x[1] == 2
end

@testset "a graph of a vector that has been resized is refused" begin
    resizings = (
        a -> append!(a, zeros(Int, 10_000)),
        a -> push!(a, 0),
        a -> sizehint!(a, 10_000),
        a -> resize!(a, 2),
        popfirst!,
    )
    for resizing in resizings, part in (identity, a -> view(a, 1:4))
        a = sizehint!(oneAPIRs.zeros(Int, 4), 8)
        used = part(a)
        graph = oneAPIRs.capture(() -> used .+= 1)
        oneAPIRs.replay(graph)
        expected = fill(1, 4)
        foreach(resizing, (a, expected))
        @test_throws "resized since the capture" oneAPIRs.replay(graph)
        oneAPIRs.replay(oneAPIRs.capture(() -> a .+= 1))
        @test Array(a) == expected .+ 1
    end

    a = oneAPIRs.zeros(Int, 4)
    graph = oneAPIRs.capture(() -> a .+= 1)
    sizehint!(resize!(a, 4), 4)
    @test_throws "cannot be resized in a capture" oneAPIRs.capture(() -> push!(a, 5))
    oneAPIRs.replay(graph)
    @test Array(a) == fill(1, 4)
end
