# What `Pkg.build` runs: builds the Rust libraries, unless there are built ones to use, and sets up a
# device. The folder of a package that Pkg installed is left as it is.

const ROOT = dirname(@__DIR__)

include("../julia/version.jl")
require_julia(VERSION)
include("../julia/runtime/location.jl")

"Run one of the scripts beside this file, which says itself what went wrong and what to do."
function run_script(name::String, arguments::String...)
    script = `bash $(joinpath(ROOT, "deps", name)) $arguments`
    success(pipeline(script; stdout, stderr)) && return
    println(stderr, "oneAPIRs is not ready. Once that is mended, run `Pkg.build(\"oneAPIRs\")`.")
    return exit(1)
end

"Have `Pkg.gc` keep `folder` for as long as the package is installed, and no longer."
function tie_to_package(folder::String, depot::String)
    quoted(path) = '"' * escape_string(path, '"') * '"'
    record = """
        [[$(quoted(folder))]]
        time = $(Libc.strftime("%Y-%m-%dT%H:%M:%SZ", time()))
        parent_projects = [$(quoted(joinpath(ROOT, "Project.toml")))]
        """
    log = joinpath(mkpath(joinpath(depot, "logs")), "scratch_usage.toml")
    return open(io -> write(io, record), log; append = true)
end

function provide_libraries()
    if !isempty(chosen_folder())
        has_library(chosen_folder()) ||
            error("ONEAPI_LIBRARY_DIR is $(chosen_folder()), which holds no $LIBRARY_FILE.")
    elseif has_library(archive_folder(ROOT)) || has_library(checkout_folder(ROOT))
        # These are found before the depot's, so they are the ones to bring up to date.
        run_script("setup", "libraries")
    else
        folder = depot_folder(first(DEPOT_PATH), ROOT)
        run_script("build", folder)
        tie_to_package(folder, first(DEPOT_PATH))
    end
    return
end

Sys.islinux() || error("oneAPIRs runs only on Linux. On Windows, use it inside WSL.")
provide_libraries()
run_script("setup", "device")
