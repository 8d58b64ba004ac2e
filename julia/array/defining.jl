# Turning a definition in adopting.jl into a method for whichever wrappers have been adopted.
#
# Lowering is slow, so each definition is lowered once, while precompiling, with `W` left open.

"""
The `definition` of one method of `f`, and the lowered `code` of the same for another package's wrapper.
`signature` is what the method would have if `W` were any array.
"""
mutable struct Adopting
    const owner::Module
    const f::Any
    const signature::Type
    const definition::Expr
    const code::Expr
    # The union for which the code last ran. `defined` has the method that it made, and then its forwarders.
    union::Any
    const defined::Vector{Method}
end

"What `W` stands for when that code runs."
const ADOPTEE = Ref{Any}()

function Adopting(owner::Module, definition::Expr)
    head, body = definition.args
    call, variables... = head.head === :where ? head.args : [head]
    f, parameters... = call.args
    arguments = map(passed_on, parameters)
    choice = :(
        (next = $(GlobalRef(@__MODULE__, :deferred_to))($f, W, $(arguments...))) === nothing ?
            $body :
            invoke($f, next, $(arguments...))
    )
    code = Expr(:let, :(W = $ADOPTEE[]), Expr(:function, head, choice))
    types = :(Tuple{$(Internals.Typeof)($f), $(map(declared_type, parameters)...)})
    return Adopting(
        owner,
        Core.eval(owner, f),
        Core.eval(owner, Expr(:let, :(W = AbstractArray), Expr(:where, types, variables...))),
        definition,
        Meta.lower(owner, code),
        Union{},
        Method[],
    )
end

"The argument with which a call passes on what `parameter` declares."
passed_on(parameter::Symbol) = parameter
function passed_on(parameter::Expr)
    parameter.head === :... && return Expr(:..., passed_on(parameter.args[1]))
    name, type = parameter.args
    return Meta.isexpr(type, :curly) && type.args[1] === :Vararg ? Expr(:..., name) : name
end

declared_type(::Symbol) = Any
function declared_type(parameter::Expr)
    return parameter.head === :... ?
        :(Vararg{$(declared_type(parameter.args[1]))}) :
        parameter.args[2]
end

"The definitions in `block`, whose names are those of the module `owner`."
function adopting(owner::Module, block::Expr)::Vector{Adopting}
    return [Adopting(owner, definition) for definition in block.args if definition isa Expr]
end

"An extension adds to these with [`adopt_with`](@ref)."
const ADOPTING = [adopting(@__MODULE__, MIXED_METHODS); adopting(@__MODULE__, ADOPTING_METHODS)]

is_adopter(owner::Module)::Bool = any(method -> method.owner === owner, ADOPTING)

"Let `method` take the wrappers `W`, in place of those that it took."
function redefine(method::Adopting, @nospecialize(W))::Nothing
    # If Ctrl-C stops this halfway, the next search starts it again.
    method.union = nothing
    while !isempty(method.defined)
        Internals.delete_method(pop!(method.defined))
    end
    if W !== Union{}
        ADOPTEE[] = W
        Core.eval(method.owner, method.code)
        note_newest!(method)
    end
    method.union = W
    return
end

"""
Where `rival` is ambiguous with `method`, let it have the call. It was written for any array, as
StaticArrays' `SubArray` is, and must go on working for a stack of wrappers on the host.
"""
function give_way(method::Adopting, rival::Method)::Nothing
    isempty(method.defined) && return
    own = method.defined[1]
    !Internals.morespecific(own.sig, rival.sig) && Base.isambiguous(own, rival) || return
    common = common_signature(own.sig, rival.sig)
    common !== Union{} && common <: rival.sig || return
    define_forwarder(method.owner, common, Method[rival])
    return note_newest!(method)
end

"Add the method that has just been evaluated to `method.defined`."
function note_newest!(method::Adopting)::Nothing
    own = filter!(candidate -> candidate.module === method.owner, methods(method.f).ms)
    push!(method.defined, argmax(candidate -> candidate.primary_world, own))
    return
end
