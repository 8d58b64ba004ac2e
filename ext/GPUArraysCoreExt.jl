# GPUArraysCore's setting for scalar indexing, and a check that `oneArray` has its supertype.
module GPUArraysCoreExt

using GPUArraysCore: GPUArraysCore, AbstractGPUArray, ScalarAllowed, ScalarDisallowed
using oneAPIRs: Internals, oneArray, oneArrays

oneArrays.share_scalar_setting(allowed::Bool) = GPUArraysCore.allowscalar(allowed)

# A task's own setting goes before the one for all tasks, as it does for every other GPU's arrays.
function oneArrays.scalar_setting(own::Union{Bool, Nothing})
    shared = get(task_local_storage(), :ScalarIndexing, GPUArraysCore.requested_scalar_indexing[])
    return shared === ScalarAllowed ? true : shared === ScalarDisallowed ? false : own
end

# See julia/array/supertype.jl.
function __init__()
    (oneArray <: AbstractGPUArray || oneArrays.WANTS_CORE === false) && return
    Internals.generating_output() && return
    @warn """
        oneAPIRs was precompiled in an environment without GPUArraysCore, so `oneArray` is not an \
        `AbstractGPUArray`, and other packages may loop over it on the host. Run this once, and \
        restart Julia:

            using Preferences, oneAPIRs; set_preferences!(oneAPIRs, "GPUArraysCore" => true)
        """
    return
end

end
