# Settling an ambiguity between two methods by a third, a *forwarder*. Its signature is what the two have
# in common, and it calls the one that should run.

"The types of the function and of each argument in a signature. The last may be a `Vararg`."
function signature_types(@nospecialize(signature))::Vector{Any}
    return Any[
        Internals.rewrap_unionall(type, signature)
        for type in Internals.unwrap_unionall(signature).parameters
    ]
end

"The methods that some call with this signature could reach."
function overlapping(@nospecialize(signature))::Vector{Method}
    limits = (Ref(typemin(UInt)), Ref(typemax(UInt)), Ref{Int32}(0))
    world = Internals.get_world_counter()
    matches = Internals._methods_by_ftype(signature, nothing, -1, world, true, limits...)
    return Method[match.method for match in matches]
end

"What `a` has in common with `b`. Where Julia cannot tell exactly, this errs towards `a`."
function common_type(@nospecialize(a), @nospecialize(b))::Type
    a <: b && return a
    b <: a && return b
    common = Union{}
    for member in Internals.uniontypes(Internals.unwrap_unionall(a))
        whole = Internals.rewrap_unionall(member, a)
        part = typeintersect(whole, b)
        common = Union{common, part <: whole ? part : whole}
    end
    return common
end

"A signature that takes, at each position, what both `a` and `b` take there."
function common_signature(@nospecialize(a), @nospecialize(b))::Type
    lists = (signature_types(a), signature_types(b))
    is_open(list) = last(list) isa Internals.TypeofVararg
    at(list, i) = Internals.unwrapva(list[min(i, end)])
    count = all(is_open, lists) ? maximum(length, lists) : length(lists[findfirst(!is_open, lists)])
    types = Any[common_type(at(lists[1], i), at(lists[2], i)) for i in 1:count]
    all(is_open, lists) && (types[end] = Vararg{types[end]})
    return any(type -> type === Union{}, types) ? Union{} : Tuple{types...}
end

"""
Define a method of `owner` with this signature. It calls the first of `targets` that takes its arguments,
and the last must take any.
"""
function define_forwarder(owner::Module, @nospecialize(signature), targets::Vector{Method})::Nothing
    F, types... = signature_types(signature)
    declared, passed = Any[], Any[]
    for type in types
        name, is_open = gensym(), type isa Internals.TypeofVararg
        push!(declared, :($name::$type))
        push!(passed, is_open ? :($name...) : name)
    end
    body = :(invoke(f, $(last(targets)), $(passed...)))
    for i in (length(targets) - 1):-1:1
        fits = :($(Internals.typesof)(f, $(passed...)) <: $(targets[i].sig))
        body = :($fits ? invoke(f, $(targets[i]), $(passed...)) : $body)
    end
    # See `hinted` for why the definition has no macro before it.
    @eval owner (f::$F)($(declared...)) = (@inline; $body)
    return
end
