# A worker: runs each file that is named on stdin, in a module and a task of its own.

using Test

include("protocol.jl")
include("validate.jl")

function run_file(path::String)
    name = join((basename(dirname(path)), first(splitext(basename(path)))), '_')
    sandbox = Core.eval(Main, :(module $(Symbol("Test_", name)) end))
    # Inside another set, a test set neither prints a summary nor throws.
    Test.push_testset(Test.DefaultTestSet("worker"))
    set = @testset "$name" begin
        cd(() -> Base.include(sandbox, path), pwd())
        @invokelatest test_new_modules()
    end
    counts = Test.get_test_counts(set)
    failed = counts.fails + counts.errors + counts.cumulative_fails + counts.cumulative_errors
    failed > 0 && Test.print_test_results(set)
    return counts.passes + counts.cumulative_passes,
        failed,
        counts.broken + counts.cumulative_broken
end

function serve()
    # Tests and their children must not read the runner's requests.
    requests = fdio(@ccall(fcntl(0::Cint, 1030::Cint; 3::Cint)::Cint), true) # F_DUPFD_CLOEXEC
    redirect_stdin(devnull)
    for path in eachline(requests)
        counts = fetch(@async run_file(path))
        Libc.flush_cstdio()
        flush(stderr)
        print(COUNTS_MARK * join(counts, ' ') * '\n')
    end
end

serve()
