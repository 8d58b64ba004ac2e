using oneAPIRs, Test

include("../support/child.jl")
include("../support/streams.jl")

const MIB = 2^20

reserved() = oneAPIRs.stats().reserved_bytes

in_all_settings("the pool serves small arrays from slabs") do
    arrays = oneArray[]
    calls = counted(
        () -> foreach(_ -> push!(arrays, oneArray{UInt8}(undef, 1000)), 1:100),
        :driver_allocations,
    )
    @test oneAPIRs.POOL[] ? calls <= 1 : calls == 100
end

in_all_settings("a new array keeps its prefix through resize!") do
    oneAPIRs.unsafe_free!(oneArray(fill(-1, 100)))
    a = resize!(oneArray(1:100), 5000)
    @test Array(a)[1:100] == 1:100
end

@noinline use_and_drop!(result) = (affine!(result, oneArray([21]), 2, 0); nothing)

gated("an array that is collected under a kernel stays alive") do
    result = cell()
    with_gate() do _
        use_and_drop!(result)
        GC.gc(false)
        wait(Threads.@spawn (cell(-1); oneAPIRs.trim_pools!()))
    end
    @test value(result) == 42
end

@testset "reclaim and trim_pools! give memory back, and pool_status tells" begin
    oneAPIRs.reclaim()
    floor = reserved()
    oneAPIRs.unsafe_free!(oneArray{UInt8}(undef, 8MIB))
    @test reserved() == floor + 8MIB
    oneAPIRs.trim_pools!()
    @test reserved() == floor

    wait(@async (fill!(oneArray{UInt8}(undef, 8MIB), 1); nothing))
    status = sprint(oneAPIRs.pool_status)
    @test occursin("$(Base.format_bytes(reserved())) reserved", status)
    @test oneAPIRs.reclaim() == 8MIB
end

@testset "reserved memory stays flat, and running out is an error with sizes" begin
    output = julia_output(
        PRELUDE *
            """
        function peak(step)
            maximum(_ -> (step(); oneAPIRs.stats().reserved_bytes), 1:5000) / 2^20
        end
        a = oneAPIRs.zeros(Float32, 2^20)
        println(peak(() -> a .+= 1))
        for pool in (true, false)
            oneAPIRs.POOL[] = pool
            println(peak(() -> a .+ 1) <= 300)
        end
        kept = oneArray{UInt8}(undef, 900 * 2^20)
        println(try oneArray{UInt8}(undef, 200 * 2^20) catch e; sprint(showerror, e) end)
        println(length(oneArray{UInt8}(undef, 100)), " ", length(kept))
        """;
        env = ["ONEAPI_DEVICE" => "null", "ONEAPI_MEMORY_LIMIT" => "1GiB"],
    )
    in_place, pooled, unpooled, message, after = split(output, '\n')
    @test (in_place, pooled, unpooled) == ("4.0", "true", "true")
    @test startswith(message, "OutOfGPUMemoryError")
    @test occursin("cannot allocate 200.00 MiB, with 904.00 MiB in use", message)
    @test after == "100 $(900MIB)"
end
