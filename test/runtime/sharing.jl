# Tasks that only read an array never wait for one another, and a writer waits for them all.

using oneAPIRs, Test
using LinearAlgebra: dot, mul!

include("../support/streams.jl")

function gather_kernel(out, (; values, indices, unused))
    out[1] = values[indices[1]] + length(unused)
    return
end

# Each only reads `x`, which holds `[1, 2]`, and leaves 3 in `out`.
const READERS = (
    (out, x) -> out .= view(x, 1:1) .+ view(x, 2:2),
    (out, x) -> sum!(out, x),
    (out, x) -> (copyto!(out, 1, x, 2, 1); out .+= 1),
    (out, x) -> @oneapi(gather_kernel(out, (; values = x, indices = x, unused = x))),
    (out, x) -> mul!(out, reshape(x, 1, 2), oneArray([1, 1])),
    (out, x) -> oneAPIRs.replay(oneAPIRs.capture(() -> sum!(out, x))),
)

"Call `f(open)` while another task's stream is held before `work`."
function with_held_task(f, work)
    stream, proceed = Channel(1), Base.Event()
    task = Threads.@spawn (put!(stream, global_stream()); wait(proceed); work())
    return with_gate(take!(stream)) do open
        notify(proceed)
        wait(task)
        return f(open)
    end
end

gated("a held reader keeps neither another task nor the host from reading") do
    for B in (oneL0.DeviceBuffer, oneL0.SharedBuffer), reader! in READERS
        x, held, free = oneVector{Int, B}([1, 2]), cell(), cell()
        with_held_task(() -> reader!(held, x)) do _
            reading = Threads.@spawn begin
                reader!(free, x)
                (value(free), Array(x), dot(x, x), oneAPIRs.@allowscalar x[2])
            end
            @test timedwait(() -> istaskdone(reading), 120; pollint = 0.001) === :ok &&
                fetch(reading) == (3, [1, 2], 5, 2)
        end
        @test value(held) == 3
    end
end

gated("a writer waits for every reader") do
    writers = (x -> x .= 0, x -> fill!(x, 0), x -> copyto!(x, [0, 0]), x -> (x[1] = x[2] = 0))
    for writer! in writers
        x, first, second = oneVector{Int, oneL0.SharedBuffer}([1, 2]), cell(), cell()
        with_held_task(() -> sum!(first, x)) do open_first
            with_held_task(() -> sum!(second, x)) do open_second
                writing = Threads.@spawn (writer!(x); Array(x))
                open_second()
                @test value(second) == 3 && sleeps(writing)
                open_first()
                @test fetch(writing) == [0, 0] && value(first) == 3
            end
        end
    end
end
