# The way to a GPU that has no Julia beside it: record on the CPU, replay through the C ABI.

using oneAPIRs, TOML, Test

include("../support/child.jl")

const ROOT = pkgdir(oneAPIRs)
const CORPUS = joinpath(ROOT, "test", "support", "corpus")

"Whether `oneapi-corpus` succeeds, and what it prints."
function replay(arguments::Cmd)
    output = IOBuffer()
    command = `$(joinpath(ROOT, "target", "debug", "oneapi-corpus")) $arguments`
    ok = success(pipeline(command; stdout = output, stderr = output))
    return (; ok, text = String(take!(output)))
end

"Replay a copy of the one case that `pattern` names, after `change!` has had it."
function replay_changed(change!, folder::String, pattern::String)
    case = TOML.parsefile(only(filter(contains(pattern), readdir(folder; join = true))))
    change!(case)
    path = joinpath(folder, "changed")
    open(io -> TOML.print(io, case), path, "w")
    return replay(`$path`)
end

cargo = something(Sys.which("cargo"), joinpath(homedir(), ".cargo", "bin", "cargo"))
run(Cmd(`$cargo build --quiet --target-dir target -p oneapi-corpus -p oneapi-driver`; dir = ROOT))
run(pipeline(`bash $(joinpath(ROOT, "deps", "setup")) libdevice`; stdout = devnull))

mktempdir() do folder
    arguments = [folder, "examples", joinpath(CORPUS, "sample.jl")]
    code = "append!(ARGS, $arguments); include($(repr(joinpath(CORPUS, "export.jl"))))"
    printed = julia_output(code; env = ["ONEAPI_DEVICE" => "cpu"])
    @test printed == "first of 64\nsub-groups of [32]\nKernelException\n"

    @testset "the cases pass in $kind memory" for kind in ("device", "shared", "host")
        (; ok, text) = replay(`--memory=$kind $folder`)
        @test ok
        @test contains(
            text,
            device().sub_group_size == 32 ? r"^7 passed"m : r"^6 passed.*1 skipped"m,
        )
    end

    @testset "another outcome is a failure" begin
        unchanged!(case) = foreach(buffer -> buffer["after"] = buffer["before"], case["buffers"])
        for (change!, pattern, complaint) in [
                (unchanged!, "heat", "at byte"),
                (case -> case["printed"] = "", "0001", "printed something else"),
                (case -> case["throws"] = true, "0001", "did not throw"),
                (case -> case["throws"] = false, "0003", "FAILED"),
            ]
            (; ok, text) = replay_changed(change!, folder, pattern)
            @test !ok && contains(text, complaint)
        end
    end

    @testset "a dry run builds and launches, and skips what the device lacks" begin
        withenv("ONEAPI_DEVICE" => "null", "ONEAPI_PORTABLE_PROFILE" => "iris-xe") do
            (; ok, text) = replay(`--dry $folder`)
            @test ok && contains(text, "5 accepted, 0 failed, 2 skipped")
            @test contains(text, "it needs Float64")
            (; ok, text) = replay(`$folder`)
            @test !ok
        end
    end

    @testset "the compiler's kernels become PTX, with no card" begin
        (; ok, text) = replay(`--ptx $folder`)
        @test ok && contains(text, "7 built, 0 failed")
    end
end
