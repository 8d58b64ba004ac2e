# The runner tells the truth about files that pass, fail, crash, hang and leak.

using Test

include("../support/child.jl")
include("../support/runner/Runner.jl")

"Run files with these names and bodies on one worker at a time; return the totals and the report."
function run_samples(samples::Pair{String, String}...; timeout::Real = 300)
    return mktempdir() do folder
        files = map(enumerate(samples)) do (index, (name, body))
            file = joinpath(folder, "$name.jl")
            # The runner begins with the largest file.
            write(file, rpad("using Test\n$body\n", 1000 - index))
            return file
        end
        report = IOBuffer()
        julia = `$(Base.julia_cmd()) --startup-file=no --compile=min`
        totals = Runner.run_files(report, julia, files; jobs = 1, timeout)
        return totals, String(take!(report))
    end
end

@testset "each kind of failure counts, and the other files still run" begin
    totals, report = run_samples(
        "passes" =>
            "const mine = 1; @testset begin @test true; @test_skip false end; print(:unended)",
        "isolated" => "@test !@isdefined(mine); @test eof(stdin)",
        "fails" => "@test 1 == 2; @test true",
        "throws" => "@test true; error(\"outside a test\")",
        "empty" => "",
        "quits" => "println(\"last words\"); exit(0)",
        "dies" => "@ccall raise(9::Cint)::Cint",
        "leaks" => "@test true; atexit(() -> println(stderr, \"LE\", \"AK = 1\"))",
    )
    @test totals == Runner.Counts(; passed = 6, failed = 6, skipped = 1)
    @test occursin(r"ok .* s .*passes.jl +1 passed, 0 failed, 1 skipped\n", report)
    @test occursin(r"ok .*isolated.jl +2 passed, 0 failed\n", report)
    @test occursin(r"Expression: 1 == 2(?s:.*)FAILED.*fails.jl +1 passed, 1 failed\n", report)
    @test occursin(r"outside a test(?s:.*)FAILED.*throws.jl +1 passed, 1 failed\n", report)
    @test occursin(r"FAILED.*empty.jl.*ran no test", report)
    @test occursin(r"last words\nFAILED.*quits.jl.*exited with status 0", report)
    @test occursin(r"FAILED.*dies.jl.*signal 9", report)
    @test occursin(r"FAILED at exit \(leaked\), after [^,]*leaks.jl\n", report)
end

@testset "a file that hangs is ended" begin
    totals, report = run_samples("hangs" => "wait(Condition())"; timeout = 1)
    @test totals == Runner.Counts(; failed = 1)
    @test occursin(r"FAILED.*hangs.jl.*timed out after 1 s", report)
end

@testset "a deadline ends a process's children too" begin
    process = open(`bash -c 'sleep 1000 & echo started; wait'`)
    @test readline(process) == "started"
    # The pipe stays open for as long as `sleep` lives.
    @test with_deadline(() -> read(process, String), process, 0.1) == ("", true)
end

@testset "the command line selects files" begin
    everything = Runner.parse_options(String[]).files
    @test realpath(@__FILE__) in everything
    @test !any(file -> basename(dirname(file)) in ("support", "test"), everything)

    options = Runner.parse_options(["--jobs=3", "test/setup/runner.jl", @__FILE__, "--no-loader"])
    @test (options.files, options.jobs, options.loader) == ([realpath(@__FILE__)], 3, false)
    @test_throws "no file or folder" Runner.parse_options(["test/absent.jl"])
    @test_throws "--timeout takes a whole number" Runner.parse_options(["--timeout=soon"])
    @test_throws "no option --fast" Runner.parse_options(["--fast"])
end

@testset "a child has the given variables, and @inbounds means something in it" begin
    code = """
        print(ENV["GIVEN"], haskey(ENV, "TAKEN"), Base.JLOptions().check_bounds)
        print(stderr, "complaint")
        exit(3)
        """
    result = withenv("TAKEN" => "1") do
        run_julia(code; env = ["GIVEN" => "a b", "TAKEN" => nothing])
    end
    @test result == (; ok = false, exitcode = 3, out = "a bfalse0", err = "complaint")
    @test_throws "exited with 1" julia_output("exit(1)")
    @test_throws "the child leaked" run_julia("print(\"LE\", \"AK\")")
end

@testset "the leak checker watches a child, but its table is not the child's output" begin
    if haskey(ENV, "ZEL_ENABLE_BASIC_LEAK_CHECKER")
        code = """
            loader = Libc.Libdl.dlopen(ENV["ONEAPI_LOADER_LIBRARY"])
            ccall(Libc.Libdl.dlsym(loader, :zeInit), Cint, (Cint,), 0)
            """
        env = ["ONEAPI_DEVICE" => "null"]
        raw = run_captured(addenv(`$(Base.julia_cmd()) --startup-file=no -e $code`, env...))
        @test occursin("zeContextDestroy", raw.out * raw.err)
        @test run_julia(code; env) == (; ok = true, exitcode = 0, out = "", err = "")
    else
        @test_skip "needs the loader"
    end
end
