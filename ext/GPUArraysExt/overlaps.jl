# Settling which method runs where one of GPUArrays' applies to our arrays.
#
# Both packages write methods for unions of wrappers, and neither union contains the other. So for a
# plain `oneArray` Julia may find the two ambiguous, or prefer GPUArrays'. The cure is a third method,
# for what they have in common, that calls the one that would run without GPUArrays. There are a hundred
# such pairs, and they change with each release of either package, so they are found from Julia's table
# of methods.

"""
Where GPUArrays takes a call before the stage at which our methods come in, and does worse: the functions,
and the arrays for which. Passing over all its methods would add ten seconds to loading.
"""
const PASSED_OVER = [
    Random.rand! => AnyOneArray
    [fill!, findmax, findmin, mapreduce] .=> Special
    [LinearAlgebra.lmul!, LinearAlgebra.rmul!] .=> oneDiagonal
]

is_gpuarrays(owner::Module)::Bool = Base.moduleroot(owner) === GPUArrays

function is_ours(owner::Module)::Bool
    root = Base.moduleroot(owner)
    return root in (oneAPIRs, @__MODULE__) || Base.get_extension(oneAPIRs, nameof(root)) === root
end

"The type of the function that `method` is for, whether or not it is the one that takes keywords."
function function_type(method::Method)
    types = Internals.unwrap_unionall(method.sig).parameters
    return types[1] === typeof(Internals.kwcall) && length(types) > 2 ? types[3] : types[1]
end

"The signature of one of GPUArrays' methods, with each of its arrays narrowed to `Ours`."
function narrowed(@nospecialize(signature), @nospecialize(Ours))::Type
    is_theirs(type) = type <: Union{GPUArrays.AnyGPUArray, Diagonal{<:Any, <:AbstractGPUArray}}
    ours(type) = is_theirs(type) ? common_type(Ours, type) : type
    ours(type::Internals.TypeofVararg) = Vararg{ours(Internals.unwrapva(type))}
    types = map(ours, signature_types(signature))
    # Unless some argument can only be one of our arrays, other back ends would be affected.
    is_narrow = any(type -> type isa Type && type <: Ours, types)
    return is_narrow && !(Union{} in types) ? Tuple{types...} : Union{}
end

"Whether the method takes a type that GPUArrays owns, such as its generator, and so is meant to run."
function names_own_type(method::Method)::Bool
    return any(signature_types(method.sig)) do type
        return type !== function_type(method) &&
            mentions(part -> is_gpuarrays(part.name.module), Internals.unwrapva(type))
    end
end

function is_ambiguous(@nospecialize(a), @nospecialize(b))::Bool
    return !Internals.morespecific(a, b) && !Internals.morespecific(b, a)
end

"The signatures for which a forwarder must come before `rival`, a method of GPUArrays."
function contested(rival::Method)::Vector{Type}
    found, is_meant = Type[], names_own_type(rival)
    ours = narrowed(rival.sig, Union{AnyOneArray, Special})
    for other in overlapping(rival.sig)
        if is_ours(other.module)
            Internals.morespecific(other.sig, rival.sig) && continue
            pair = is_meant ? (rival.sig, other.sig) : (other.sig, rival.sig)
            push!(found, common_signature(pair...))
        elseif ours !== Union{} && !is_gpuarrays(other.module) && is_ambiguous(other.sig, rival.sig)
            # The other method may tie its arguments together, and then not take all that is common.
            common = common_signature(other.sig, ours)
            push!(found, common <: other.sig ? common : common_signature(ours, other.sig))
        end
    end
    for (f, Ours) in PASSED_OVER
        function_type(rival) === typeof(f) && !is_meant && push!(found, narrowed(rival.sig, Ours))
    end
    return filter!(!=(Union{}), found)
end

"Those of `others` that a call with this signature might reach, the most specific first."
function reached(@nospecialize(signature), others::Vector{Method})::Vector{Method}
    found = Method[]
    for method in others
        typeintersect(method.sig, signature) === Union{} && continue
        place = findfirst(later -> Internals.morespecific(method.sig, later.sig), found)
        insert!(found, something(place, length(found) + 1), method)
    end
    return found[1:something(findfirst(method -> signature <: method.sig, found), end)]
end

function settle_overlaps()::Nothing
    theirs, others, settled = Method[], IdDict{Any, Vector{Method}}(), Pair{Type, Vector{Method}}[]
    others_like(method::Method) = get!(Vector{Method}, others, function_type(method))
    Internals.visit(Internals.methodtable) do method::Method
        push!(is_gpuarrays(method.module) ? theirs : others_like(method), method)
    end
    all_meant = filter(names_own_type, theirs)
    function settle(signature::Type, targets::Vector{Method})
        is_taken = any(target -> target.sig == signature, targets) ||
            any(==(signature) ∘ first, settled)
        signature === Union{} || is_taken || push!(settled, signature => targets)
        return
    end
    for rival in theirs, signature in contested(rival)
        meant = filter(it -> function_type(it) === function_type(rival), all_meant)
        settle(
            signature,
            [reached(signature, meant); reached(signature, others_like(rival)); rival],
        )
    end
    # The new methods can clash in turn. This loop also visits those that it adds.
    for (signature, targets) in settled
        for other in Type[map(method -> method.sig, overlapping(signature)); first.(settled)]
            typeintersect(signature, other) !== Union{} &&
                other != signature &&
                is_ambiguous(signature, other) &&
                settle(common_signature(signature, other), targets)
        end
    end
    for (signature, targets) in settled
        define_forwarder(@__MODULE__, signature, targets)
    end
    return
end
