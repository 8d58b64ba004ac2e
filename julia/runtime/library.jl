# Finding the Rust library, and calling it.
#
# The library is opened by the first call, so that loading and precompiling the package need none.

const LIBRARY_FILE = "liboneapirs.$(Libdl.dlext)"
const PACKAGE_ROOT = dirname(dirname(@__DIR__))
const PACKAGE_VERSION = pkgversion(@__MODULE__)

function library_folder()::String
    chosen = strip(c -> isspace(c) || c in "\"'", get(ENV, "ONEAPI_LIBRARY_DIR", ""))
    return isempty(chosen) ? joinpath(PACKAGE_ROOT, "target", "release") : chosen
end

"The path of the library, once it is known to load and to match this package."
@noinline function library()::String
    path = joinpath(library_folder(), LIBRARY_FILE)
    remedy = "Start Julia with $(joinpath(PACKAGE_ROOT, "deps", "julia")), which builds it."
    isfile(path) || error("oneAPIRs needs its Rust library, but there is no $path. $remedy")
    version = unsafe_string(ccall(dlsym(dlopen(path), :oneapi_version), Cstring, ()))
    version == string(PACKAGE_VERSION) ||
        error("$path is version $version, but this package is $PACKAGE_VERSION. $remedy")
    return path
end

function library_call(call::Expr, result, gc_safe::Bool)::Expr
    name, arguments... = call.args
    callee = Expr(:., :($library()), QuoteNode(name))
    return :(Base.@ccall gc_safe = $gc_safe $callee($(arguments...))::$result)
end

"""
    @capi name(argument::Type, ...)::Result

Call a function of the library that cannot fail.
"""
macro capi(typed::Expr)
    call, result = typed.args
    return esc(library_call(call, result, false))
end

"""
    @checked [gc_safe] name(argument::Type, ...)

Call a function of the library that returns an error object. While it answers that it must wait
for the device or for the collector, do that and call it again; throw any other error. Mark a slow
call `gc_safe`, so that it does not hold up a collection.
"""
macro checked(words...)
    call = esc(library_call(last(words), Ptr{Cvoid}, first(words) === :gc_safe))
    return quote
        while true
            failure = $call
            failure == C_NULL && break
            recover(failure)
        end
    end
end
