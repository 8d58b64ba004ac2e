# test/run: its last line and its exit status, whatever its steps do.

using Test

include("../support/machine.jl")

cargo_result(
    passed,
    failed,
    ignored,
) = "echo 'test result: ok. $passed passed; $failed failed; $ignored ignored; 0 measured'"

const PASSING = (;
    fmt = "",
    clippy = "",
    test = "$(cargo_result(10, 0, 0)); $(cargo_result(20, 0, 0))",
    fatou = "",
    julia = "echo 'Julia: 100 passed, 0 failed'; echo Testing done",
)

"Make each step of test/run a line of shell: the given one, or else one that passes."
function set_steps(machine::Machine; changes...)
    steps = merge(PASSING, changes)
    cases = join("$name) $(steps[name]) ;;\n" for name in (:fmt, :clippy, :test))
    add_fake(machine, "cargo", "case \$1 in\n$cases esac")
    add_fake(machine, "fatou", steps.fatou)
    add_script(machine, "checkout/deps/setup", "echo \"\${PATH%/bin}\"")
    add_script(machine, "checkout/deps/julia", "exec julia \"\$@\"")
    add_fake(machine, "julia", steps.julia)
    return machine
end

function verdict(machine::Machine, arguments::String...; options...)
    result = run_on(machine, "checkout/test/run", arguments...; options...)
    return last(split(chomp(result.out), '\n')), result.exitcode
end

with_machine() do machine
    after(; changes...) = verdict(set_steps(machine; changes...))

    @testset "four checks, cargo's tests and Julia's add up" begin
        @test after() == ("134 passed, 0 failed", 0)
        @test "clippy --workspace --all-targets -- -D warnings" in calls(machine, "cargo")
        @test after(;
            test = cargo_result(1, 0, 2),
            julia = "echo 'Julia: 10 passed, 0 failed, 3 skipped'",
        ) ==
            ("15 passed, 0 failed, 5 skipped", 0)
    end

    @testset "a failed check does not stop the rest" begin
        @test after(; fmt = "exit 1", clippy = "exit 101") == ("132 passed, 2 failed", 1)
        @test after(; fatou = "[[ \$1 != lint ]]") == ("133 passed, 1 failed", 1)
    end

    @testset "failed tests, builds and crashes count" begin
        crash = "echo \"  process didn't exit successfully: x (signal: 11, SIGSEGV)\""
        @test after(; test = "$(cargo_result(1, 2, 0)); exit 101") == ("105 passed, 2 failed", 1)
        @test after(; test = "$(cargo_result(1, 2, 0)); $crash; exit 101") ==
            ("105 passed, 3 failed", 1)
        @test after(; test = "exit 101") == ("104 passed, 1 failed", 1)
        @test after(; julia = "echo 'Julia: 1 passed, 3 failed'; exit 1") ==
            ("35 passed, 3 failed", 1)
        @test after(; julia = "$(PASSING.julia); kill -9 \$\$") == ("134 passed, 1 failed", 1)
        @test after(; julia = "exit 0") == ("34 passed, 1 failed", 1)
    end

    @testset "a leak fails a run that passed" begin
        @test after(; julia = "$(PASSING.julia); echo LE''AK >&2") == ("134 passed, 1 failed", 1)
        @test after(; test = "$(PASSING.test); echo LE''AK") == ("134 passed, 1 failed", 1)
    end

    @testset "a failed set-up is a failure" begin
        add_script(set_steps(machine), "checkout/deps/setup", "exit 1")
        @test verdict(machine) == ("0 passed, 1 failed", 1)
    end

    @testset "$path runs alone" for (path, selection) in (
            "tests/order.rs" => " --test order",
            "tests/all/main.rs" => " --test all",
            "tests/all/pool.rs" => " --test all pool::",
            "src/stream/batch.rs" => " --lib stream::batch::",
            "src/stream/mod.rs" => " --lib stream::",
            "src/lib.rs" => " --lib",
            "" => "",
        )
        set_steps(machine)
        isempty(path) || add_file(machine, "checkout/rust/crate/$path")
        @test verdict(machine, "rust/crate/$path") == ("30 passed, 0 failed", 0)
        @test endswith(last(calls(machine, "cargo")), "rust/crate/Cargo.toml$selection")
    end

    @testset "a Julia file runs alone, named from any folder" begin
        file = add_file(set_steps(machine), "checkout/test/area/one.jl")
        @test verdict(machine, "one.jl", "--jobs=1"; dir = dirname(file)) ==
            ("100 passed, 0 failed", 0)
        @test endswith(last(calls(machine, "julia")), "test/runtests.jl --jobs=1 $file")
    end

    @testset "running nothing is no success" begin
        @test verdict(set_steps(machine; test = cargo_result(0, 0, 0)), "rust/crate") ==
            ("0 passed, 1 failed", 1)
        for mistake in ("absent.jl", "Cargo.toml", "--fast", "--jobs=0")
            @test verdict(machine, mistake) == ("", 2)
        end
    end
end
