# The name of the back end for KernelAbstractions. Its type must descend from one of that package's,
# so only the extension can define it, and the name is bound when the extension loads.

"""
    oneAPIBackend(; prefer_blocks = false, always_inline = false)

The back end for KernelAbstractions.jl, which exists once that package is loaded. It launches on the
task's stream and device.

With `prefer_blocks`, a small launch that leaves the group size open gets smaller groups, so that
there is one for each compute unit. `always_inline` is accepted; every call is inlined in any case.
"""
global oneAPIBackend

function bind_backend(backend::Type)::Nothing
    # While another package is being precompiled, Julia lets this module gain no constant.
    if Internals.generating_output()
        setglobal!(@__MODULE__, :oneAPIBackend, backend)
    else
        Core.eval(@__MODULE__, :(const oneAPIBackend = $backend))
    end
    return
end

module BackendHint

    using ..Internals: Internals

    function explain(io::IO, failure::UndefVarError)
        failure.var === :oneAPIBackend || return
        return print(
            io,
            "\nHint: oneAPIRs defines it once `using KernelAbstractions` has been run.",
        )
    end

    __init__() = Internals.Experimental.register_error_hint(explain, UndefVarError)

end
