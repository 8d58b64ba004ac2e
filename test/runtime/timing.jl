using oneAPIRs, Test

include("../support/streams.jl")

"What `f` returns, and what it prints."
function printed(f)
    return mktemp() do path, io
        result = redirect_stdout(f, io)
        close(io)
        result, read(path, String)
    end
end

@testset "@elapsed waits for the work, and times it within the host's own measure" begin
    x = cell(0, oneL0.HostBuffer)
    unwatched = unsafe_wrap(Array, x)
    outer = Base.@elapsed inner = oneAPIRs.@elapsed add!(x, 100)
    @test unwatched[1] == 100
    @test 0 < inner <= outer
end

@testset "@time counts launches and device allocations" begin
    x = cell()
    result, text = printed(() -> oneAPIRs.@time (add!(x, 3); length(oneArray{UInt8}(undef, 1024))))
    @test result == 1024
    @test occursin(
        r"^\d+\.\d{6} seconds \(3 launches in \d+ submissions; 1 device allocations: 1024 bytes;",
        text,
    )
end

@testset "@profile prints a table and writes a trace" begin
    x, path = cell(), tempname()
    result, table = printed(() -> oneAPIRs.@profile trace = path (add!(x, 40); value(x)))
    @test result == 40
    @test occursin(r"% +\S+ +40 .* julia_affine_kernel\n", table)
    @test occursin("needed by the host", table) || occursin("batch idle", table)
    @test count("\"name\":\"julia_affine_kernel\"", read(path, String)) == 40

    @test_throws SystemError oneAPIRs.@profile trace = "/absent/trace.json" add!(x, 1)
    @test_throws "oops" printed(() -> oneAPIRs.@profile error("oops"))
    @test occursin("Submissions: none", last(printed(() -> oneAPIRs.@profile nothing)))
    @test value(x) == 40
end
