using oneAPIRs, Test

include("../support/child.jl")
include("../support/streams.jl")

@testset "with no device, the package loads and says why" begin
    code = """
        using oneAPIRs
        println(oneAPIRs.functional())
        oneAPIRs.versioninfo()
        println(try oneArray([1]) catch e; typeof(e) end)
        """
    for (env, reason) in (
            ["ONEAPI_LOADER_LIBRARY" => "/absent/libze_loader.so.1"] =>
                "there is no Level Zero loader",
            ["ONEAPI_PORTABLE_FAULT" => "zeInit:1:UNINITIALIZED"] =>
                "ZE_RESULT_ERROR_UNINITIALIZED",
            ["ONEAPI_LLVM_LIBRARY" => "/absent/libLLVM.so", "ONEAPI_DEVICE" => "cpu"] =>
                "/absent/libLLVM.so",
            ["ONEAPI_DEVICE" => "fastest"] =>
                "ONEAPI_DEVICE is set to \"fastest\", but it takes auto,",
            ["ONEAPI_LIBRARY_DIR" => "/absent"] => "/absent",
        )
        output = julia_output(code; env)
        @test startswith(output, "false\n")
        @test occursin(reason, output)
        @test occursin(r"(ZeError|ErrorException)\n$", output)
    end
end

@testset "devices" begin
    @test oneAPIRs.functional()
    @test device!(1) === device() === first(devices(driver()))
    @test context!(context()) === context() && driver!(driver()) === driver()
    @test_throws "there is no device 99" device!(99)
    @test_throws "takes :low, :normal or :high" oneAPIRs.oneStream(; priority = :urgent)
    info = sprint(oneAPIRs.versioninfo)
    @test occursin("* 1: $(device().name)", info) && occursin("ONEAPI_MEMORY_POOL=1", info)
end

@testset "exiting with work in flight is clean, and signals still reach Julia" begin
    result = run_julia(
        PRELUDE *
            """
        x = cell()
        add!(x, 1)
        deep(n) = deep(n + 1) + 1
        print(try deep(0) catch e; typeof(e) end)
        @sync foreach(_ -> Threads.@spawn(GC.gc(false)), 1:4)
        foreach(_ -> Threads.@spawn((add!(x, 1000); synchronize())), 1:4)
        add!(x, 10_000)
        """;
        flags = ["-t2"],
    )
    @test (result.ok, result.out) == (true, "StackOverflowError")
end

@testset "exiting is clean while other threads build kernels, copy and allocate" begin
    program = """
        using oneAPIRs
        store!(a, ::Val{N}) where {N} = (a[1] = N; nothing)
        rounds = [
            n -> @oneapi(store!(oneArray([0]), Val(n))),
            n -> Array(oneArray(zeros(Int32, 2^20))),
            n -> oneAPIRs.unsafe_free!(oneArray{UInt8}(undef, 2^23 + n)),
        ]
        under_way = Channel{Nothing}(Inf)
        for round in rounds
            Threads.@spawn for n in Iterators.countfrom(1)
                round(n)
                n == 3 && put!(under_way, nothing)
                yield()
            end
        end
        foreach(_ -> take!(under_way), rounds)
        print("done")
        """
    @test julia_output(program; flags = ["-t4"]) == "done"
end

@testset "the heat example gives one answer with each switch on and off" begin
    example = joinpath(pkgdir(oneAPIRs), "examples", "heat.jl")
    output = julia_output(
        """
        include($(repr(example)))
        for (batching, pool) in ((true, false), (false, true), (false, false))
            oneAPIRs.BATCHING[], oneAPIRs.POOL[] = batching, pool
            main()
        end
        """,
    )
    answers = filter(startswith("result:"), split(output, '\n'))
    @test length(answers) == 4 && allequal(answers)
    batched = [
        parse(Int, m[2]) < parse(Int, m[1])
        for m in eachmatch(r"(\d+) launches in (\d+)", output)
    ]
    @test batched == [true, true, false, false]
end

@testset "each task has its own device, and arrays stay on theirs" begin
    if isempty(loader())
        @test_skip "two devices need Intel's loader"
    else
        driver = ENV["ZE_ENABLE_ALT_DRIVERS"]
        twin = cp(driver, joinpath(mktempdir(), "libze_twin.so"))
        output = julia_output(
            PRELUDE *
                """
            near = cell(1)
            device!(2)
            far = cell(0)
            println(device(far).index, fetch(Threads.@spawn device()).index, fetch(oneAPIRs.@spawn device()).index)
            println(try add!(near, 1) catch e; e.msg end)
            add!(copyto!(far, near), 2)
            println(value(near), value(far))
            """;
            env = ["ZE_ENABLE_ALT_DRIVERS" => "$driver,$twin", "ONEAPI_DEVICE" => "cpu"],
        )
        indices, refusal, values = split(output, '\n')
        @test (indices, values) == ("212", "13")
        @test occursin("cannot be used on device", refusal)
    end
end
