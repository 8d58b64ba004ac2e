# The end of a process loses no exception and no output, and what outlives it is refused elsewhere.

using oneAPIRs, Test
using Serialization: deserialize, serialize

include("../support/child.jl")

const KERNELS = """
    using oneAPIRs
    overrun(a) = (a[2] = 1; nothing)
    greet(n) = (oneAPIRs.@println("kernel ", n); nothing)
    function endless(a)
        oneAPIRs.@println("started")
        while (oneAPIRs.@atomic a[1] += Int32(0)) == 0
            oneAPIRs.@atomic a[2] |= Int32(1)
        end
    end
    # Returns once the kernel is running.
    function start_endless()
        a = oneVector{Int32, oneL0.SharedBuffer}([0, 0])
        seen = unsafe_wrap(Array, a)
        @oneapi queue = oneAPIRs.oneStream() endless(a)
        timedwait(() -> seen[2] == 1, 200)
        return a
    end
    """

@testset "an exception that nobody was thrown fails the process" begin
    result = run_julia(
        KERNELS *
            """
        try Array(log.(oneArray([-1f0]))) catch end
        @oneapi overrun(oneArray([1]))
        wait(Threads.@spawn oneArray([1]) .÷ 0)
        @oneapi greet(1)
        """,
    )
    @test (result.exitcode, result.out) == (1, "kernel 1\n")
    kinds = [found[1] for found in eachmatch(r"at exit: KernelException: (\w+)", result.err)]
    @test sort(kinds) == ["BoundsError", "DivideError"]
end

@testset "output that nobody waited for appears, and a caught exception is over" begin
    result = run_julia(
        KERNELS *
            """
        try Array(log.(oneArray([-1f0]))) catch end
        foreach(n -> @oneapi(greet(n)), 1:2)
        """,
    )
    @test (result.ok, result.out, strip(result.err)) == (true, "kernel 1\nkernel 2\n", "")
end

@testset "abandoned work fails the process, and what it had printed appears" begin
    result = run_julia(KERNELS * "start_endless()"; env = WITHOUT_LOADER)
    @test (result.exitcode, result.out) == (1, "started\n")
    @test occursin("its work was abandoned", result.err)
end

@testset "Ctrl-C ends a script that is $doing" for (doing, code) in (
        "waiting" => "Array(start_endless())",
        "launching" => "a = start_endless(); while true; a .+= Int32(0); end",
    )
    script = """
        Base.exit_on_sigint(true)
        # Nothing is left to compile by the time that the signal comes.
        warm = oneVector{Int32, oneL0.SharedBuffer}([0, 0])
        Array(warm .+= Int32(0))
        interrupt = `sh -c "sleep 1; kill -INT \$(getpid())"`
        $(replace(code, "start_endless()" => "(start_endless(), run(interrupt; wait = false))[1]"))
        """
    result = run_julia(KERNELS * script; env = WITHOUT_LOADER)
    @test !result.ok && result.out == "started\n"
    @test occursin("its work was abandoned", result.err)
end

@testset "what a package made during precompilation is refused" begin
    folder = mktempdir()
    write(
        joinpath(folder, "Kept.jl"),
        """
        module Kept
        using oneAPIRs
        const TABLE = oneArray(Float32[1, 2, 3, 4])
        const SHARED = oneVector{Int, oneL0.SharedBuffer}([1])
        const CONVERTED = kernel_convert(TABLE)
        const STREAM = oneAPIRs.oneStream()
        const EVENT = oneAPIRs.record_event()
        const GRAPH = oneAPIRs.capture(() -> fill!(TABLE, 0))
        end
        """,
    )
    output = julia_output(
        """
        pushfirst!(DEPOT_PATH, $(repr(mktempdir())))
        push!(LOAD_PATH, $(repr(folder)))
        using oneAPIRs, Kept
        other = oneArray(Float32[9, 9, 9, 9])
        clear(a) = (a[1] = 0; nothing)
        refusal(f) = try f(); "" catch e; e isa ArgumentError ? e.msg : rethrow() end
        uses = (
            () -> Array(Kept.TABLE), () -> Kept.TABLE .= 0, () -> fill!(Kept.TABLE, 0),
            () -> copyto!(other, Kept.TABLE), () -> pointer(Kept.TABLE), () -> Kept.SHARED[1],
            () -> synchronize(Kept.STREAM), () -> @oneapi(queue = Kept.STREAM, clear(other)),
            () -> synchronize(Kept.EVENT), () -> oneAPIRs.wait_event(Kept.EVENT),
            () -> oneAPIRs.replay(Kept.GRAPH),
        )
        println(all(contains("precompilation"), map(refusal, uses)))
        println(occursin("another process", refusal(() -> @oneapi clear(Kept.CONVERTED))))
        oneAPIRs.unsafe_free!(Kept.TABLE)
        print(Array(other))
        """,
    )
    @test output == "true\ntrue\nFloat32[9.0, 9.0, 9.0, 9.0]"
end

@testset "a stream that was serialised is refused" begin
    sent = IOBuffer()
    serialize(sent, oneAPIRs.oneStream())
    @test_throws "another process" synchronize(deserialize(seekstart(sent)))
end
