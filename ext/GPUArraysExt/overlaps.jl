# Settling which method runs where one of GPUArrays' and one of ours both apply.
#
# Both packages write methods for unions of wrappers, and neither union contains the other. So for a
# plain `oneArray` Julia may find the two ambiguous, or prefer GPUArrays'. The cure is a third method,
# for what they have in common, that calls the right one. There are a hundred such pairs, and they
# change with each release of either package, so they are found from Julia's table of methods.

is_gpuarrays(owner::Module)::Bool = Base.moduleroot(owner) === GPUArrays

function is_ours(owner::Module)::Bool
    root = Base.moduleroot(owner)
    return root in (oneAPIRs, @__MODULE__) || Base.get_extension(oneAPIRs, nameof(root)) === root
end

"The types of the function and of each argument in a signature. The last may be a `Vararg`."
function argument_types(@nospecialize(signature))::Vector{Any}
    return Any[
        Internals.rewrap_unionall(type, signature)
        for type in Internals.unwrap_unionall(signature).parameters
    ]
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
    lists = (argument_types(a), argument_types(b))
    is_open(list) = last(list) isa Internals.TypeofVararg
    at(list, i) = Internals.unwrapva(list[min(i, end)])
    count = all(is_open, lists) ? maximum(length, lists) : length(lists[findfirst(!is_open, lists)])
    types = Any[common_type(at(lists[1], i), at(lists[2], i)) for i in 1:count]
    all(is_open, lists) && (types[end] = Vararg{types[end]})
    return any(==(Union{}), types) ? Union{} : Tuple{types...}
end

"The methods that some call with this signature could reach."
function overlapping(@nospecialize(signature))::Vector{Method}
    limits = (Ref(typemin(UInt)), Ref(typemax(UInt)), Ref{Int32}(0))
    world = Internals.get_world_counter()
    matches = Internals._methods_by_ftype(signature, nothing, -1, world, true, limits...)
    return Method[match.method for match in matches]
end

"Define a method with this signature that calls `target`."
function define_forwarder(@nospecialize(signature), target::Method)::Nothing
    F, types... = argument_types(signature)
    declared, passed = Any[], Any[]
    for type in types
        name, is_open = gensym(), type isa Internals.TypeofVararg
        push!(declared, :($name::$type))
        push!(passed, is_open ? :($name...) : name)
    end
    @eval @inline (f::$F)($(declared...)) = invoke(f, $target, $(passed...))
    return
end

"The signature of one of GPUArrays' methods, for our arrays alone."
function for_our_arrays(@nospecialize(signature))::Type
    ours(type) = type <: GPUArrays.AnyGPUArray ?
        common_type(Union{AnyOneArray, Special}, type) :
        type
    ours(type::Internals.TypeofVararg) = Vararg{ours(Internals.unwrapva(type))}
    return Tuple{map(ours, argument_types(signature))...}
end

"Whether the method names a type that GPUArrays owns, such as its generator, and so is meant to run."
function names_own_type(method::Method)::Bool
    return any(argument_types(method.sig)[2:end]) do type
        return mentions(part -> is_gpuarrays(part.name.module), Internals.unwrapva(type))
    end
end

"Whether some argument in `signature` can only be one of our arrays, so that no others are affected."
function names_our_type(@nospecialize(signature))::Bool
    return any(
        type -> type isa Type && type <: Union{AnyOneArray, Special},
        argument_types(signature),
    )
end

is_ambiguous(a::Type, b::Type)::Bool = !Internals.morespecific(a, b) &&
    !Internals.morespecific(b, a)

function settle_overlaps()::Nothing
    theirs, settled = Method[], Pair{Type, Method}[]
    Internals.visit(
        method -> is_gpuarrays(method.module) && push!(theirs, method),
        Internals.methodtable,
    )
    function settle(a::Type, b::Type, target::Method)
        common = common_signature(a, b)
        (common === Union{} || common == target.sig) && return
        any(==(common) ∘ first, settled) || push!(settled, common => target)
        return
    end
    for rival in theirs, other in overlapping(rival.sig)
        if is_ours(other.module)
            Internals.morespecific(other.sig, rival.sig) ||
                (
                    names_own_type(rival) ?
                        settle(rival.sig, other.sig, rival) :
                        settle(other.sig, rival.sig, other)
                )
        elseif !is_gpuarrays(other.module) && is_ambiguous(other.sig, rival.sig)
            ours = for_our_arrays(rival.sig)
            # The other method may tie its arguments together, and then not take all that is common.
            fits = common_signature(other.sig, ours) <: other.sig
            names_our_type(ours) &&
                (fits ? settle(other.sig, ours, other) : settle(ours, other.sig, rival))
        end
    end
    # The new methods can clash in turn. This loop also visits those that it adds.
    for (signature, target) in settled
        for other in Type[map(method -> method.sig, overlapping(signature)); first.(settled)]
            typeintersect(signature, other) !== Union{} &&
                other != signature &&
                is_ambiguous(signature, other) &&
                settle(signature, other, target)
        end
    end
    for (signature, target) in settled
        define_forwarder(signature, target)
    end
    return
end
