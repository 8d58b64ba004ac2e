# Opening the Rust library, and calling it.
#
# The library is opened by the first call, so that loading and precompiling the package need none.

const PACKAGE_VERSION = pkgversion(parentmodule(@__MODULE__))

"Empty until the library has been opened. A failure is not kept, so that it can be mended."
const OPENED_LIBRARY = Ref("")

"The path of the library, once it is known to load and to match this package."
@noinline function library()::String
    isempty(OPENED_LIBRARY[]) &&
        (OPENED_LIBRARY[] = open_library(pkgdir(parentmodule(@__MODULE__))::String))
    return OPENED_LIBRARY[]
end

library_folder()::String = dirname(library())

function open_library(root::String)::String
    path = joinpath(library_folder(root), LIBRARY_FILE)
    isfile(path) || refuse_library(root, "oneAPIRs needs its Rust library, but there is no $path.")
    handle = try
        dlopen(path)
    catch failure
        failure isa ErrorException || rethrow()
        refuse_library(root, "oneAPIRs cannot load its Rust library: $(failure.msg).")
    end
    difference = library_difference(handle, root)
    isnothing(difference) && return path
    Libdl.dlclose(handle)
    return refuse_library(root, "$path does not match the Julia code in $root: $difference.")
end

refuse_library(root::String, problem::String) = error(problem, "\n", library_remedy(root))

"How a library differs from what the package at `root` needs, or `nothing`."
function library_difference(handle::Ptr{Cvoid}, root::String)::Union{Nothing, String}
    entry = dlsym(handle, :oneapi_private_interface_digest; throw_error = false)
    isnothing(entry) && return "it does not say what it was built from"
    version = unsafe_string(ccall(dlsym(handle, :oneapi_version), Cstring, ()))
    version == string(PACKAGE_VERSION) || return "it is version $version, not $PACKAGE_VERSION"
    digest = read(joinpath(root, "rust", "capi", "interface.digest"), String)
    return unsafe_string(ccall(entry, Cstring, ())) == digest ? nothing : "it has another interface"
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

Let go of a handle from a finalizer. That never waits for the device's work, but the driver may be slow
to take memory back. It fails only if the runtime has shut down, and so has let go of everything.
"""
macro release(call::Expr)
    typed = Expr(:call, call.args[1], :($(call.args[2])::UInt64))
    return :(free_error($(esc(library_call(typed, Ptr{Cvoid}, true)))))
end

"""
    @query [gc_safe] name(argument::Type, ...)::Result

A `@checked` call whose further, last argument receives its result, which is returned.
"""
macro query(words...)
    return query_call(Base.front(words), last(words), false)
end

"""
    @describe name(argument::Type, ...)::Struct

A `@query` of a struct that may grow, and so is passed with its size.
"""
macro describe(typed::Expr)
    return query_call((), typed, true)
end

function query_call(options::Tuple, typed::Expr, is_sized::Bool)::Expr
    call, T = typed.args
    result = gensym(:result)
    call = Expr(:call, call.args..., :($result::Ref{$T}))
    is_sized && push!(call.args, :(sizeof($T)::Csize_t))
    return esc(
        :(
            let $result = Ref{$T}()
                @checked $(options...) $call
                $result[]
            end
        ),
    )
end

"Copy a string that the library has given away, and free it."
function take_string(text::Cstring)::String
    copy = unsafe_string(text)
    Libc.free(text)
    return copy
end
