# deps/build.jl and the search for the library, with what each says when it cannot go on.
# test/install does the same with a real cargo and a real Pkg.

using oneAPIRs, Test
using oneAPIRs: require_julia
using oneAPIRs.Runtime: depot_folder, open_library

include("../support/machine.jl")

const FAKE_CARGO = raw"""
    while [[ $1 != --target-dir ]]; do shift; done
    mkdir -p "$2/release" && echo built | tee "$2"/release/lib{oneapirs,ze_portable}.so
    """

function run_build(machine::Machine; env = ())
    for part in ("julia/version.jl", "julia/runtime/location.jl", "rust/capi/Cargo.toml")
        add_file(machine, "checkout/$part", read(joinpath(CHECKOUT, part), String))
    end
    islink(joinpath(machine, "bin/cp")) || symlink(Sys.which("cp"), joinpath(machine, "bin/cp"))
    julia, script = joinpath(Sys.BINDIR, "julia"), joinpath(machine, "checkout/deps/build.jl")
    return run_on(machine, julia, "--compile=min", script; env)
end

@testset "a build goes to the depot, needs no conda for the CPU, and without cargo says so" begin
    with_machine() do machine
        result = run_build(machine)
        @test !result.ok
        @test occursin("Install Rust", result.err) && occursin("Pkg.build", result.err)

        add_fake(machine, "cargo", FAKE_CARGO)
        checkout = joinpath(machine, "checkout")
        before = collect(walkdir(checkout))
        @test run_build(machine; env = ["ONEAPI_DEVICE" => "cpu"]).ok
        folder = depot_folder(joinpath(machine, "home/.julia"), checkout)
        @test readdir(folder) == ["liboneapirs.so", "libze_portable.so"]
        @test collect(walkdir(checkout)) == before
        @test !ispath(cache(machine))
        usage = Base.parsed_toml(joinpath(machine, "home/.julia/logs/scratch_usage.toml"))
        @test only(usage[folder])["parent_projects"] == [joinpath(checkout, "Project.toml")]

        add_conda(machine)
        add_fake(machine, "ldconfig")
        @test run_build(machine; env = ["ONEAPI_DEVICE" => "intel"]).ok
        @test isfile(cache(machine, "env/loader/finished"))
    end
end

@testset "an archive's libraries need no cargo" begin
    with_machine() do machine
        add_file(machine, "checkout/lib/liboneapirs.so")
        @test run_build(machine).ok
        @test !ispath(joinpath(machine, "home/.julia/scratchspaces"))
    end
end

@testset "another Julia is told how to get the right one" begin
    @test_throws r"this is Julia 1\.11\.7.*juliaup add 1\.12" require_julia(v"1.11.7")
    @test_throws "needs Julia 1.12" require_julia(v"1.13.0-rc1")
    @test isnothing(require_julia(v"1.12.0"))
end

@testset "a library that is missing, damaged or of other sources is refused" begin
    built = oneAPIRs.Runtime.library()
    mktempdir() do root
        cp(joinpath(CHECKOUT, "rust"), joinpath(root, "rust"))
        withenv("ONEAPI_LIBRARY_DIR" => nothing) do
            @test_throws ["there is no", "Pkg.build"] open_library(root)
            library = joinpath(mkpath(joinpath(root, "lib")), "liboneapirs.so")
            write(library, "not a library")
            @test_throws ["cannot load", "Unpack the archive again"] open_library(root)
            cp(joinpath(dirname(built), "libze_portable.so"), library; force = true)
            @test_throws "does not say what it was built from" open_library(root)
        end
        withenv("ONEAPI_LIBRARY_DIR" => dirname(built)) do
            @test open_library(root) == built
            write(joinpath(root, "rust/capi/interface.digest"), "0123456789abcdef\n")
            @test_throws ["another interface", "Set ONEAPI_LIBRARY_DIR"] open_library(root)
        end
    end
end
