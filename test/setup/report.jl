# test/report, which the first person with a new kind of device runs.

using oneAPIRs, Test

include("../support/processes.jl")

function report(arguments::String...)
    return mktemp() do path, _
        script = joinpath(pkgdir(oneAPIRs), "test", "report")
        result = run_captured(`$script --short --output=$path $arguments`; timeout = 900)
        return (; result..., text = read(path, String))
    end
end

@testset "every check passes, and launches are timed with batching on and off" begin
    (; ok, text) = report()
    ok || print(text)
    @test ok
    @test !occursin("LEAK", text)
    @test occursin(device().name, text)
    @test count(r"^a launch: [\d.]+ [nµm]s"m, text) == 2
    @test count(r": passed$"m, text) == 9
end

@testset "a crash, a hang and a failure each cost only their own check" begin
    mktempdir() do folder
        checks = [
            "crash" => "println(\"last words\"); flush(stdout); ccall(:abort, Cvoid, ())",
            "hang" => "sleep(1000)",
            "failure" => "exit(1)",
            "sound" => "",
        ]
        paths = [joinpath(folder, "$name.jl") for (name, _) in checks]
        foreach(write, paths, last.(checks))
        (; exitcode, text) = report("--timeout=10", paths...)
        @test exitcode == 1
        @test occursin("last words", text)
        @test endswith(
            text,
            """
            crash, batching on: CRASHED with SIGABRT
            hang, batching on: HUNG for 10 s
            failure, batching on: FAILED
            sound, batching on: passed
            """,
        )
    end
end
