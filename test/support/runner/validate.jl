# Puts every module that a worker's launches have built through `spirv-val`.

const VALIDATED = Set{Vector{UInt8}}()

function spirv_val(package::Module)
    setup = joinpath(pkgdir(package), "deps", "setup")
    return @something Sys.which("spirv-val") joinpath(
        readchomp(`$setup spirv-tools`),
        "bin",
        "spirv-val",
    )
end

"Test the modules that are new since the last call, if there are any."
function test_new_modules()
    found = findfirst(package -> nameof(package) === :oneAPIRs, Base.loaded_modules)
    isnothing(found) && return
    package = Base.loaded_modules[found]
    built = [kernel.compiled for slot in values(package.FIRST_SLOTS) for kernel in slot.kernels]
    filter!(kernel -> !in!(kernel.spirv, VALIDATED), built)
    isempty(built) && return
    program = spirv_val(package)
    is_valid(kernel) = success(pipeline(`$program -`; stdin = IOBuffer(kernel.spirv), stderr))
    @test [kernel.name for kernel in built if !is_valid(kernel)] == []
    return
end
