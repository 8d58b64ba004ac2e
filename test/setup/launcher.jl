# deps/julia: what Julia is started with, and when the Rust libraries are rebuilt.

using Test

include("../support/machine.jl")

const LAUNCHER = "checkout/deps/julia"

launch(machine::Machine, words::String...; options...) = run_on(
    machine,
    LAUNCHER,
    words...;
    options...,
)

"Call `f` with a machine whose Julia is a script that runs `body`."
function with_fake_julia(f, body::String = "")
    return with_machine() do machine
        add_julia(machine, "home/.julia/juliaup/julia-1.12.2", "1.12.2", body)
        return f(machine)
    end
end

function add_crates(machine::Machine)
    add_file(machine, "checkout/rust/inner/Cargo.toml", "[package]\nname = \"inner\"\n")
    add_file(
        machine,
        "checkout/rust/outer/Cargo.toml",
        "[package]\nname = \"outer\"\n[lib]\nname = \"other\"\ncrate-type = [\"cdylib\"]\n",
    )
    return add_file(machine, "checkout/rust/inner/src/lib.rs", "one")
end

const BUILD = "cat; mkdir -p target/release; echo built >target/release/libother.so; echo chatter"

@testset "Julia gets the arguments, folder and input, and gives the status" begin
    with_fake_julia("printf '[%s]' \"\$@\" \"\$PWD\"; cat; exit 7") do machine
        add_crates(machine)
        add_fake(machine, "cargo", BUILD)
        # Under this name, the launcher is also the first `julia` that it comes across.
        symlink("../$LAUNCHER", joinpath(machine, "bin/julia"))
        result = run_on(
            machine,
            "bin/julia",
            "-e",
            "a b",
            "",
            "*";
            input = "typed",
            dir = "elsewhere",
        )
        @test result.out == "[-e][a b][][*][$(joinpath(machine, "elsewhere"))]typed"
        @test result.exitcode == 7
    end
end

@testset "the libraries are rebuilt when their sources or they themselves change" begin
    with_fake_julia() do machine
        source = add_crates(machine)
        add_fake(machine, "cargo", BUILD)
        rebuilds(; options...) = occursin("building", launch(machine; options...).err)

        @test rebuilds()
        @test endswith(only(calls(machine, "cargo")), r"--release .*target --package=outer")
        @test launch(machine).err == ""
        touch(source)
        add_file(machine, "checkout/rust/inner/tests/new.rs")
        @test !rebuilds()
        write(source, "two")
        @test rebuilds() && !rebuilds()
        add_file(machine, "checkout/Cargo.lock", "changed")
        @test rebuilds()
        rm(joinpath(machine, "checkout/target/release/libother.so"))
        @test rebuilds()
        @test rebuilds(; env = ["RUSTFLAGS" => "-g"])
    end
end

@testset "Julia does not start on stale libraries" begin
    with_fake_julia("echo started") do machine
        source = add_crates(machine)
        result = launch(machine)
        @test (result.ok, result.out) == (false, "")
        @test occursin("Install Rust", result.err)
        @test launch(machine; env = ["ONEAPI_LIBRARY_DIR" => machine.folder]).out == "started\n"
        @test occursin("not a folder", launch(machine; env = ["ONEAPI_LIBRARY_DIR" => source]).err)

        add_fake(machine, "cargo", "echo Compiling >&2; $BUILD; echo mistake >&2; exit 101")
        for _ in 1:2
            result = launch(machine)
            @test (result.ok, result.out) == (false, "")
            @test occursin(r"Compiling\n.*mistake\n.*did not build"s, result.err)
        end

        add_fake(machine, "cargo", "echo Compiling >&2; $BUILD")
        result = launch(machine)
        @test (result.ok, result.err) == (true, "oneAPIRs: building the Rust libraries\n")
        rm(joinpath(machine, "bin/cargo"))
        @test launch(machine).out == "started\n"
    end
end

@testset "ONEAPI_DEVICE=$device installs $packages" for (device, packages) in (
        "null" => [],
        " CPU " => [],
        # A toolkit in its usual place is found even from a faked machine.
        "cuda" => isfile("/usr/local/cuda/nvvm/libdevice/libdevice.10.bc") ? [] : [r"cuda-nvvm"],
        "intel" => [r"level-zero"],
    )
    with_fake_julia() do machine
        add_conda(machine)
        add_fake(machine, "ldconfig")
        @test launch(machine; env = ["ONEAPI_DEVICE" => device]).ok
        installs = calls(machine, "micromamba")
        @test length(installs) == length(packages) && all(occursin.(packages, installs))
    end
end

@testset "auto serves an Intel GPU, else an NVIDIA GPU, else the CPU" begin
    with_machine() do machine
        add_fake(machine, "ldconfig")
        add_script(
            machine,
            "choose",
            raw"""
            source ../checkout/deps/lib/base.sh
            source ../checkout/deps/lib/components.sh
            intel=$1 nvidia=$2
            has_intel_gpu() { $intel; }
            has_nvidia_gpu() { $nvidia; }
            provide() { printf %s "$1" >&2; }
            provide_device
            """,
        )
        chosen(gpus...) = run_on(machine, "choose", gpus...; env = ["ONEAPI_DEVICE" => ""]).err
        @test chosen("true", "true") == "loader"
        @test chosen("false", "true") == "libdevice"
        @test chosen("false", "false") == ""
    end
end

@testset "a device that does not exist is refused" begin
    with_fake_julia("echo started") do machine
        result = launch(machine; env = ["ONEAPI_DEVICE" => "amd"])
        @test (result.ok, result.out) == (false, "")
        @test occursin("ONEAPI_DEVICE is set to \"amd\", but it takes", result.err)
    end
end

@testset "the user's own depots and load path come first" begin
    with_fake_julia("echo \"\$JULIA_DEPOT_PATH|\$JULIA_LOAD_PATH\"") do machine
        checkout = joinpath(machine, "checkout")
        result = launch(
            machine;
            env = ["JULIA_DEPOT_PATH" => "/depot:", "JULIA_LOAD_PATH" => "/mine"],
        )
        @test result.out == "/depot::$checkout/deps/depot|/mine:$checkout\n"
    end
end

@testset "relative folders still hold after Julia changes its own" begin
    with_fake_julia("echo \"\$ONEAPI_CACHE_DIR|\$ONEAPI_LIBRARY_DIR\"") do machine
        env = ["ONEAPI_CACHE_DIR" => "cache", "ONEAPI_LIBRARY_DIR" => "bin"]
        result = launch(machine; env, dir = machine.folder)
        @test result.out == "$(machine.folder)/cache|$(machine.folder)/bin\n"
    end
end

@testset "the package loads beside the user's project, and ~/.julia is only read" begin
    with_machine() do machine
        symlink(joinpath(Sys.BINDIR, "julia"), joinpath(machine, "bin/julia"))
        cp(joinpath(CHECKOUT, "Project.toml"), joinpath(machine, "checkout/Project.toml"))
        add_file(machine, "checkout/src/oneAPIRs.jl", "module oneAPIRs end")
        project = add_file(machine, "home/work/Project.toml")
        add_file(machine, "home/.julia/config/startup.jl", "print(\"started \")")
        contents() = [
            collect(walkdir(joinpath(machine, part)))
            for part in ("home/.julia", "checkout")
        ]
        before = contents()

        code = "using oneAPIRs; print(Base.active_project(), ' ', pkgdir(oneAPIRs))"
        result = launch(machine, "--pkgimages=existing", "--project=work", "-e", code)
        @test result.out == "started $project $(joinpath(machine, "checkout"))"
        @test contents() == before
    end
end
