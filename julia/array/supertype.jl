# The supertypes of `oneArray` and of its broadcast style.
#
# Packages know a GPU's array by GPUArraysCore's `AbstractGPUArray`. Depending on that package would
# make this one need a registry, and an extension cannot change a supertype. So it is loaded here if the
# environment has it. Julia does not notice when an environment gains it, and goes on using the image
# that lacks it. The extension for GPUArraysCore detects that, and a preference forces a new image.

const GPU_ARRAYS_CORE = Internals.PkgId(
    Internals.UUID("46192b85-c4d5-4398-a991-12ede77f4527"),
    "GPUArraysCore",
)

"The preference `GPUArraysCore`, if it is set. `false` says to leave that package alone."
const WANTS_CORE = let owner = Internals.PkgId(@__MODULE__).uuid
    Internals.generating_output() && Internals.record_compiletime_preference(owner, "GPUArraysCore")
    wanted = get(Internals.get_preferences(owner), "GPUArraysCore", nothing)
    wanted isa Union{Bool, Nothing} ||
        error("oneAPIRs' preference `GPUArraysCore` must be true or false, not $(repr(wanted))")
    wanted
end

function supertypes()::NTuple{2, Type}
    if WANTS_CORE === false || Internals.locate_package(GPU_ARRAYS_CORE) === nothing
        return DenseArray, Broadcast.AbstractArrayStyle
    end
    core = Internals.require(GPU_ARRAYS_CORE)
    return @invokelatest(core.AbstractGPUArray), @invokelatest(core.AbstractGPUArrayStyle)
end

const ArraySupertype, StyleSupertype = supertypes()
