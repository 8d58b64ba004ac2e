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
        while (failure = $call) != C_NULL
            recover(failure)
        end
    end
end

"""
    @resumable [gc_safe] [blocking] name(argument::Type, ...)

Like `@checked`, for a function that keeps its place between tries in a further, last argument.
`blocking` is an expression that says whether to wait without yielding.
"""
macro resumable(words...)
    progress = gensym(:progress)
    gc_safe = first(words) === :gc_safe
    blocking = length(words) > 1 + gc_safe ? esc(words[end - 1]) : false
    call = Expr(:call, last(words).args..., :($progress::Ref{Progress}))
    return quote
        $(esc(progress)) = Ref(Progress())
        while (failure = $(esc(library_call(call, Ptr{Cvoid}, gc_safe)))) != C_NULL
            recover(failure, $(esc(progress))[], $blocking)
        end
    end
end

"""
    @release name(handle)

Let go of a handle from a finalizer. That cannot wait, and fails only if the runtime has shut down
and so has let go of everything already.
"""
macro release(call::Expr)
    typed = Expr(:call, call.args[1], :($(call.args[2])::UInt64))
    return :(free_error($(esc(library_call(typed, Ptr{Cvoid}, false)))))
end

"""
    @query [gc_safe] name(argument::Type, ...)::Result

A `@checked` call whose further, last argument receives its result, which is returned.
"""
macro query(words...)
    call, T = last(words).args
    result = gensym(:result)
    call = Expr(:call, call.args..., :($result::Ref{$T}))
    return esc(
        :(
            let $result = Ref{$T}()
                @checked $(Base.front(words)...) $call
                $result[]
            end
        ),
    )
end

"""
    @describe name(argument::Type, ...)::Struct

A `@query` of a struct that may grow, and so is passed with its size.
"""
macro describe(typed::Expr)
    call, T = typed.args
    result = gensym(:result)
    call = Expr(:call, call.args..., :($result::Ref{$T}), :(sizeof($T)::Csize_t))
    return esc(
        :(
            let $result = Ref{$T}()
                @checked $call
                $result[]
            end
        ),
    )
end
