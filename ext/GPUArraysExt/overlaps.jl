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

"The methods that some call with this signature could reach."
function overlapping(@nospecialize(signature))::Vector{Method}
    limits = (Ref(typemin(UInt)), Ref(typemax(UInt)), Ref{Int32}(0))
    world = Internals.get_world_counter()
    matches = Internals._methods_by_ftype(signature, nothing, -1, world, true, limits...)
    return Method[match.method for match in matches]
end

"The signature of one of GPUArrays' methods, for our arrays alone."
function for_our_arrays(@nospecialize(signature))::Type
    ours(type) = type <: GPUArrays.AnyGPUArray ?
        common_type(Union{AnyOneArray, Special}, type) :
        type
    ours(type::Internals.TypeofVararg) = Vararg{ours(Internals.unwrapva(type))}
    return Tuple{map(ours, signature_types(signature))...}
end

"Whether the method names a type that GPUArrays owns, such as its generator, and so is meant to run."
function names_own_type(method::Method)::Bool
    return any(signature_types(method.sig)[2:end]) do type
        return mentions(part -> is_gpuarrays(part.name.module), Internals.unwrapva(type))
    end
end

"Whether some argument in `signature` can only be one of our arrays, so that no others are affected."
function names_our_type(@nospecialize(signature))::Bool
    return any(
        type -> type isa Type && type <: Union{AnyOneArray, Special},
        signature_types(signature),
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
        define_forwarder(@__MODULE__, signature, target)
    end
    return
end
