# The Julia that the package runs on. This file is read before any other, and any Julia can read it.

"Throw unless `version` is of the one series whose compiler this package is written against."
function require_julia(version::VersionNumber)
    (version.major, version.minor) == (1, 12) && return nothing
    return error(
        "oneAPIRs needs Julia 1.12, since it builds on that version's compiler, but this is " *
            "Julia $version. Install 1.12 with `juliaup add 1.12`, and start it with `julia +1.12`.",
    )
end
