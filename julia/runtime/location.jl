# Where the Rust libraries of the package at `root` are. deps/build.jl reads this file too, so that
# it builds them where they will be looked for.

const LIBRARY_FILE = "liboneapirs.so"
const PACKAGE_UUID = "ad55329d-67f3-4b16-97c1-d2ea16220d8f"

has_library(folder::String)::Bool = isfile(joinpath(folder, LIBRARY_FILE))

"The folder that the user has chosen, or an empty string."
function chosen_folder()::String
    return strip(c -> isspace(c) || c in "\"'", get(ENV, "ONEAPI_LIBRARY_DIR", ""))
end

"Where deps/package puts them."
archive_folder(root::String)::String = joinpath(root, "lib")

"Where deps/julia builds them."
checkout_folder(root::String)::String = joinpath(root, "target", "release")

"Where `Pkg.build` puts them. Pkg gives each version of a package a folder of its own."
function depot_folder(depot::String, root::String)::String
    return joinpath(depot, "scratchspaces", PACKAGE_UUID, string(hash(realpath(root)); base = 16))
end

"The first folder that holds the libraries. Failing that, the one that a build would fill."
function library_folder(root::String)::String
    isempty(chosen_folder()) || return abspath(chosen_folder())
    for folder in (archive_folder(root), checkout_folder(root))
        has_library(folder) && return folder
    end
    for depot in DEPOT_PATH
        has_library(depot_folder(depot, root)) && return depot_folder(depot, root)
    end
    return isempty(DEPOT_PATH) ? checkout_folder(root) : depot_folder(first(DEPOT_PATH), root)
end

"What to do about a library that is missing, damaged or of other sources."
function library_remedy(root::String)::String
    build = "run `using Pkg; Pkg.build(\"oneAPIRs\")`"
    isempty(chosen_folder()) ||
        return "Set ONEAPI_LIBRARY_DIR to a build of this package, or unset it and $build."
    has_library(archive_folder(root)) &&
        return "Unpack the archive again, or delete $(archive_folder(root)) and $build."
    return "To build it, $build, or start Julia with $(joinpath(root, "deps", "julia"))."
end
