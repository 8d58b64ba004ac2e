# Private memory beyond what a thread's stack would hold. A GPU has far less, so this is for the CPU.

using oneAPIRs, Test

include("../support/kernels.jl")

mutable struct Buffer{Rows}
    entries::NTuple{Rows, NTuple{2048, Int}}
    Buffer{Rows}() where {Rows} = new()
end

function tally!(out, ::Val{Rows}, count, wait) where {Rows}
    i, buffer = get_global_id(), Buffer{Rows}()
    GC.@preserve buffer begin
        entries = Ptr{Int}(pointer_from_objref(buffer))
        foreach(k -> unsafe_store!(entries, k * i, k), 1:count)
        wait()
        total = 0
        for k in count:-1:1
            total += unsafe_load(entries, k)
        end
        out[i] = total
    end
    return nothing
end

@testset "$items items with $(16rows) KiB each, and $wait between writing and reading" for (
        items,
        rows,
        wait,
    ) in ((128, 8, barrier), (64, 30, Returns(nothing)))
    count = 2048rows
    tally() = result_of(tally!, zeros(Int, 2items), Val(rows), count, wait; items, groups = 2)
    @test tally() == sum(1:count) .* (1:2items) skip = !device().is_cpu
end
