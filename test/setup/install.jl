# deps/setup: what it installs, what it uses as it is, and what it does when that goes wrong.

using Test

include("../support/machine.jl")

const SETUP = "checkout/deps/setup"

setup(machine::Machine, words::String...; options...) = run_on(machine, SETUP, words...; options...)

is_finished(prefix::AbstractString) = isfile(joinpath(chomp(prefix), "finished"))

# Stops a fake client halfway, until the test lets it go. What a client prints is held back, so it
# says so on descriptor 3, where `start_setup` has put a copy of the script's stderr.
const GATE = "echo halfway >&3; read -r <\"\$HOME/gate\""

"Start a set-up, and return it with its stdout once its stderr has said `awaited`."
function start_setup(machine::Machine, component::String, awaited::String)
    out, err = Pipe(), Pipe()
    words = ("-c", "exec \"\$@\" 3>&2", "bash", joinpath(machine, SETUP), component)
    script = detach(command(machine, "bin/bash", words...))
    process = run(pipeline(script; stdout = out, stderr = err); wait = false)
    close(out.in)
    close(err.in)
    heard, _ = with_deadline(() -> any(contains(awaited), eachline(err)), process, 120)
    @test heard
    return (; process, out, err)
end

add_gate(machine::Machine) = run(`mkfifo $(joinpath(machine, "home/gate"))`)

open_gate(machine::Machine) = run_captured(`bash -c 'echo >"$0"' $(joinpath(machine, "home/gate"))`)

@testset "components are installed once, from conda-forge alone, with $client" for client in (
        "micromamba",
        "mamba",
        "conda",
    )
    with_machine() do machine
        add_conda(machine, client)
        result = setup(machine, "loader", "pocl")
        @test result.ok
        @test split(chomp(result.out), '\n') ==
            realpath.(cache.(Ref(machine), "env", ["loader", "pocl"]))
        @test is_finished(cache(machine, "env/pocl"))
        @test occursin(r"^.*installing loader.*\n.*installing pocl.*\n$", result.err)
        @test endswith(
            first(calls(machine, client)),
            r" --override-channels --channel conda-forge level-zero=\S+",
        )

        @test setup(machine, "loader", "pocl") == (; result..., err = "")
        @test length(calls(machine, client)) == 2
    end
end

@testset "a changed pin is installed beside the old one" begin
    with_machine() do machine
        add_conda(machine)
        old = setup(machine, "loader").out
        add_file(
            machine,
            "checkout/deps/pins",
            "loader vax level-zero=1\nloader any level-zero=2\n",
        )
        new = setup(machine, "loader").out
        @test old != new && is_finished(old) && is_finished(new)
        @test endswith(last(calls(machine, "micromamba")), "level-zero=2")
        @test readlink(cache(machine, "env/loader")) == chomp(new)
    end
end

@testset "a second set-up waits for the first and uses its work" begin
    with_machine() do machine
        add_conda(machine; midway = GATE)
        add_gate(machine)
        early = start_setup(machine, "pocl", "halfway")
        late = start_setup(machine, "pocl", "waiting for another set-up")
        @test !ispath(cache(machine, "env/pocl"))
        open_gate(machine)
        outputs, _ = with_deadline(() -> read.([early.out, late.out], String), late.process, 120)
        @test success(early.process) && success(late.process)
        @test allequal(outputs) && is_finished(first(outputs))
        @test length(calls(machine, "micromamba")) == 1
    end
end

@testset "a set-up ended by signal $signal is done again" for signal in (Base.SIGTERM, Base.SIGKILL)
    with_machine() do machine
        add_conda(machine; midway = GATE)
        add_gate(machine)
        (; process) = start_setup(machine, "pocl", "halfway")
        @ccall killpg(getpid(process)::Cint, signal::Cint)::Cint
        @test !success(process)
        @test !ispath(cache(machine, "env/pocl"))

        add_conda(machine)
        result = setup(machine, "pocl")
        @test result.ok && is_finished(result.out)
    end
end

@testset "a client that outlives its script is waited for" begin
    with_machine() do machine
        add_conda(
            machine;
            midway = "((\$(grep -c . \"\$HOME/micromamba.calls\") > 1)) || { $GATE; }",
        )
        add_gate(machine)
        killed = start_setup(machine, "pocl", "halfway")
        kill(killed.process, Base.SIGKILL)
        next = start_setup(machine, "pocl", "waiting for another set-up")
        open_gate(machine)
        @test is_finished(read(next.out, String))
    end
end

@testset "a failed install leaves nothing behind" begin
    with_machine() do machine
        add_conda(machine; midway = "echo no network; exit 1")
        result = setup(machine, "pocl", "loader")
        @test (result.ok, result.out) == (false, "")
        @test occursin(r"chatter on stdout\nno network\n.*pocl was not installed", result.err)
        @test !any(isdir, readdir(cache(machine, "store"); join = true))
        @test !ispath(cache(machine, "env"))
    end
end

@testset "with no conda client, it says what to install" begin
    with_machine() do machine
        result = setup(machine, "julia")
        @test (result.ok, result.out) == (false, "")
        @test occursin(r"Install micromamba .*, mamba or conda", result.err)
        # A client that is a shell function in the user's shell is found by its variable.
        @test setup(machine, "julia"; env = ["CONDA_EXE" => add_conda(machine, "hidden")]).ok
    end
end

@testset "the cache is where the settings say" begin
    with_machine() do machine
        add_conda(machine)
        for (env, folder) in (
                ["XDG_CACHE_HOME" => joinpath(machine, "xdg"), "ONEAPI_CACHE_DIR" => " "] =>
                    "xdg/oneAPIRs",
                ["XDG_CACHE_HOME" => joinpath(machine, "xdg"), "ONEAPI_CACHE_DIR" => "near"] =>
                    "home/near",
                ["ONEAPI_CACHE_DIR" => " \"$(joinpath(machine, "my cache"))\" "] => "my cache",
            )
            @test setup(machine, "loader"; env).ok
            @test is_finished(joinpath(machine, folder, "env/loader"))
        end
        @test occursin("Set ONEAPI_CACHE_DIR", setup(machine, "loader"; env = ["HOME" => ""]).err)
    end
end

@testset "an unwritable cache matters only when something is missing" begin
    with_machine() do machine
        add_conda(machine)
        # Permissions do not stop root, but nobody can make a folder inside a file.
        env = ["ONEAPI_CACHE_DIR" => joinpath(add_file(machine, "file"), "cache")]
        result = setup(machine, "pocl"; env)
        @test !result.ok
        @test occursin(r"^[^\n]*not writable. Set ONEAPI_CACHE_DIR[^\n]*\n$", result.err)

        prefix = add_julia(machine, "opt", "1.12.1")
        symlink("$prefix/bin/julia", joinpath(machine, "bin/julia"))
        @test setup(machine, "julia"; env) ==
            (; ok = true, exitcode = 0, out = "$prefix\n", err = "")
    end
end

@testset "Julia $version on the PATH is used: $used" for (version, used) in (
        "1.12.0" => true,
        "1.11.7" => false,
        "1.13.0" => false,
        "1.120.0" => false,
    )
    with_machine() do machine
        add_conda(machine)
        prefix = add_julia(machine, "opt", version)
        symlink("$prefix/bin/julia", joinpath(machine, "bin/julia"))
        @test (setup(machine, "julia").out == "$prefix\n") == used
        @test isempty(calls(machine, "micromamba")) == used
    end
end

@testset "a version manager's Julia is used" begin
    with_machine() do machine
        add_julia(machine, "home/.julia/juliaup/julia-1.10.9", "1.10.9")
        prefix = add_julia(machine, "home/.julia/juliaup/julia-1.12.2", "1.12.2")
        @test setup(machine, "julia").out == "$prefix\n"
    end
    with_machine() do machine
        prefix = add_julia(machine, "opt", "1.12.2", "printf %s \"\${0%/bin/julia}\"")
        add_fake(machine, "julia", "exec '$prefix/bin/julia' \"\$@\"")
        @test setup(machine, "julia").out == setup(machine, "julia").out == "$prefix\n"
        @test count(contains("BINDIR"), calls(machine, "julia")) == 1
    end
end

@testset "a library that is there is used" begin
    with_machine() do machine
        env = ["ONEAPI_LLVM_LIBRARY" => add_file(machine, "chosen/lib/libLLVM.so")]
        @test setup(machine, "llvm"; env).out == joinpath(machine, "chosen\n")

        old = dirname(add_file(machine, "old/lib/libLLVM-15.so.1"))
        new = dirname(add_file(machine, "new/lib/libLLVM.so.19.1"))
        env = ["LD_LIBRARY_PATH" => "$old:$new"]
        @test setup(machine, "llvm"; env).out == joinpath(machine, "new\n")

        add_file(machine, "toolkit/nvvm/libdevice/libdevice.10.bc")
        env = ["CUDA_HOME" => joinpath(machine, "toolkit")]
        @test setup(machine, "libdevice"; env).out == joinpath(machine, "toolkit\n")
    end
end

@testset "fatou is fetched with a pip of our own where there is none" begin
    with_machine() do machine
        add_fake(machine, "fatou", "echo fatou 0.0.1")
        add_fake(
            machine,
            "pinned-python",
            "mkdir -p \"\${@: -2:1}\" && : >\"\${@: -2:1}/finished\"",
        )
        copy = "mkdir \"\$prefix/bin\" && ln -s \"\$PATH/pinned-python\" \"\$prefix/bin/python\""
        add_conda(machine; midway = copy)
        @test is_finished(setup(machine, "fatou").out)
        @test occursin(r" python=\S+ pip=\S+$", only(calls(machine, "micromamba")))
        @test occursin(r"^-m pip install .* fatou==\S+$", only(calls(machine, "pinned-python")))
    end
end

@testset "an unknown component is refused before anything is installed" begin
    with_machine() do machine
        add_conda(machine)
        result = setup(machine, "pocl", "gpu")
        @test (result.exitcode, result.out) == (2, "")
        @test occursin("no component \"gpu\"", result.err)
        @test isempty(calls(machine, "micromamba"))
        @test setup(machine).exitcode == 2
    end
end
