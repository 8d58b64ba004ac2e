# A sample of the kernel tests on PoCL, which reads our SPIR-V with none of our code. PoCL takes a
# second or more to build a kernel, and keeps what it has built in the cache.

using oneAPIRs, Test

include("../support/child.jl")

const ROOT = pkgdir(oneAPIRs)

setup(component::String) = readchomp(`bash $(joinpath(ROOT, "deps", "setup")) $component`)

cargo = something(Sys.which("cargo"), joinpath(homedir(), ".cargo", "bin", "cargo"))
run(Cmd(`$cargo build --quiet --target-dir target -p oneapi-pocl`; dir = ROOT))

@testset "PoCL" begin
    env = [
        "ONEAPI_DEVICE" => "cpu",
        "ONEAPI_LOADER_LIBRARY" => joinpath(setup("loader"), "lib", "libze_loader.so.1"),
        "ZE_ENABLE_ALT_DRIVERS" => joinpath(ROOT, "target", "debug", "libze_pocl.so"),
        # PoCL 7.1 may otherwise repeat a load after a barrier, past a store to the same place. Its cache
        # takes no account of this setting, so the folder's name does.
        "POCL_PREGION_VALUE_REMAT" => "0",
        "POCL_CACHE_DIR" => joinpath(dirname(dirname(setup("pocl"))), "pocl-no-remat"),
    ]
    sample = joinpath(ROOT, "test", "support", "pocl.jl")
    @test contains(julia_output("include($(repr(sample)))"; env, timeout = 800), "Test Summary")
end
