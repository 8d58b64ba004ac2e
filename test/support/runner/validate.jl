# Puts every module that a worker or its children have compiled through `spirv-val`.

# The compiler leaves a copy of each module in this folder.
const MODULES = ENV["_ONEAPI_MODULE_DIR"] = mktempdir()

const SPIRV_VAL = let setup = joinpath(@__DIR__, "..", "..", "..", "deps", "setup")
    joinpath(readchomp(`bash $setup spirv-tools`), "bin", "spirv-val")
end

"Test the modules that are new since the last call, if there are any."
function test_new_modules()
    names = readdir(MODULES)
    isempty(names) && return
    is_valid(name) = success(pipeline(`$SPIRV_VAL $(joinpath(MODULES, name))`; stderr))
    @test filter(!is_valid, names) == []
    foreach(name -> discard(joinpath(MODULES, name)), names)
    return
end

"Remove a module. If test/dry-gpu has asked for them, it gets one copy of each that is distinct."
function discard(path::String)
    kept = get(ENV, "_ONEAPI_KEPT_MODULE_DIR", "")
    if !isempty(kept)
        entry, spirv = first(split(basename(path), '-')), read(path, String)
        write(joinpath(mkpath(kept), "$entry-$(string(hash(spirv); base = 16)).spv"), spirv)
    end
    return rm(path)
end
