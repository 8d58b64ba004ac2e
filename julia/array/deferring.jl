# The calls that an adopted wrapper's methods pass on, to the method that would have had them otherwise.
#
# The elements may prove to be the host's. Or the wrapper's author may have written a method of the same
# function since it was adopted, as at the REPL. Ours is then the more specific, but must not hide theirs.

"The types of the arguments of `method` that may be some array, but no `Array`."
function special_arrays(method::Method)::Vector{Any}
    found = Any[]
    for argument in (Internals.unwrap_unionall(method.sig)::DataType).parameters
        type = Internals.rewrap_unionall(Internals.unwrapva(argument), method.sig)
        overlaps(type, AbstractArray) &&
            typeintersect(type, Array) === Union{} &&
            push!(found, type)
    end
    return found
end

function overlaps(@nospecialize(A), @nospecialize(B))::Bool
    return !Internals.has_bottom_parameter(typeintersect(A, B))
end

function overlaps_any(@nospecialize(T), types::Vector{Any})::Bool
    for type in types
        overlaps(type, T) && return true
    end
    return false
end

# SparseArrays has a wrapper for its own use, which would take time to adopt and never hold our arrays.
function is_library(owner::Module)::Bool
    name = nameof(Base.moduleroot(owner))
    return name in LIBRARIES || name in ARRAY_LIBRARIES || is_adopter(owner)
end

# Unlike a `@generated` function's, this code depends on the methods of a world, and says so by an edge.
function generate_deferral(world::UInt, source::Method, self, F, Adopted, types::Tuple)
    @nospecialize
    W, wrappers, widened, checks = Adopted.parameters[1], Any[], Any[], Any[]
    for (i, T) in enumerate(Any[types...])
        push!(widened, T <: W ? T.name.wrapper : T)
        T <: W && (push!(wrappers, T); push!(checks, :(is_on_device(arguments[$i]))))
    end
    # A search for the call itself would end at our method, which covers all of it.
    call, search = Tuple{F, types...}, Tuple{F, widened...}
    first_world, last_world = Ref(typemin(UInt)), Ref(typemax(UInt))
    results = (first_world, last_world, Ref{Int32}(0))
    matches = Internals._methods_by_ftype(search, nothing, -1, world, true, results...)
    next = unadopted_method(call, search, matches::Vector{Any})
    for T in wrappers
        !is_library(next.module) && overlaps_any(T, special_arrays(next)) && empty!(checks)
    end
    body = :(@inline; |(false, $(checks...)) ? nothing : $next)
    names = Internals.svec(:self, :f, :W, :arguments)
    code = Internals.GeneratedFunctionStub(Returns(body), names, Internals.svec())(world, source)
    code.edges = Internals.svec(search, Internals.methodtable)
    code.min_world, code.max_world = first_world[], last_world[]
    return code
end

"The first among `matches` that takes `call` and is no adopted method. Those take only part of `search`."
function unadopted_method(call, search, matches::Vector{Any})::Method
    @nospecialize
    for match in matches
        (; method) = match::Internals.MethodMatch
        (is_adopter(method.module) ? search : call) <: method.sig && return method
    end
    error("Julia has no method for $call")
end

"""
    deferred_to(f, W, arguments...) -> Union{Method, Nothing}

The method that `f(arguments...)` is passed on to, or `nothing` if the device is to do it. The adopted
wrappers among the arguments are those of the type `W`.
"""
function deferred_to end

@eval function deferred_to(f, W, arguments...)
    $(Expr(:meta, :generated_only))
    $(Expr(:meta, :generated, generate_deferral))
end

precompile(generate_deferral, (UInt, Method, Any, Any, Any, Tuple))
