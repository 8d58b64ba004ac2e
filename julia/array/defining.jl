# Turning a definition in adopting.jl into a method for whichever wrappers have been adopted.
#
# Lowering is slow, so each definition is lowered once, while precompiling, with `W` left open.

"""
The `definition` of one method of `f`, and the lowered `code` of the same for another package's wrapper.
`signature` is what the method would have if `W` were any array. `family` takes any arguments, and for a
method with keywords names the function that has them.
"""
mutable struct Adopting
    const owner::Module
    const f::Any
    const family::Type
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
    code = Expr(:let, :(W = getfield($ADOPTEE, :x)), Expr(:function, head, choice))
    types = :(Tuple{$(Internals.Typeof)($f), $(map(declared_type, parameters)...)})
    signature = Core.eval(
        owner,
        Expr(:let, :(W = AbstractArray), Expr(:where, types, variables...)),
    )
    F, others... = signature_types(signature)
    return Adopting(
        owner,
        Core.eval(owner, f),
        Tuple{F, (F === typeof(Internals.kwcall) ? others[1:2] : ())..., Vararg{Any}},
        signature,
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
    definitions = [with_body(entry) for entry in block.args if entry isa Expr]
    return [Adopting(owner, each) for definition in definitions for each in positional(definition)]
end

"`entry` as a definition. boxing.jl says what a signature alone stands for."
function with_body(entry::Expr)::Expr
    entry.head === :call || return entry
    f, parameters... = entry.args
    made_plain(it) = Meta.isexpr(it, :parameters) ? it : :(plain($(passed_on(it))))
    call = Expr(:call, f, map(made_plain, parameters)...)
    return Expr(:(=), entry, :(plain(dest)) in call.args ? :($call; dest) : call)
end

"""
The definitions without keywords that `definition` comes to. Julia makes two methods of one with
`; options...`, and each must be replaced by itself.
"""
function positional(definition::Expr)::Vector{Expr}
    head, body = definition.args
    Meta.isexpr(head.args[2], :parameters) || return [definition]
    f, _, parameters... = head.args
    return [
        :($f($(parameters...)) = (options = (;); $body)),
        :(Internals.kwcall(options::NamedTuple, callee::typeof($f), $(parameters...)) = $body),
    ]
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
Let each method that is ambiguous with `method` have the call. It was written for other arrays, as
StaticArrays' `SubArray` is, and must go on working for a stack of wrappers on the host.
"""
function give_way(method::Adopting)::Nothing
    isempty(method.defined) && return
    own = method.defined[1]
    # Julia lists here the methods that overlap this one and are not less specific.
    rivals = own.interferences
    for i in eachindex(rivals)
        isassigned(rivals, i) || continue
        rival = rivals[i]::Method
        (is_adopter(rival.module) || Internals.morespecific(rival.sig, own.sig)) && continue
        common = common_signature(own.sig, rival.sig)
        !Internals.has_bottom_parameter(common) && common <: rival.sig || continue
        # A third method may have settled it.
        own in overlapping(common) || continue
        define_forwarder(method.owner, common, Method[rival])
        note_newest!(method)
    end
    return
end

"Add the method that has just been evaluated to `method.defined`."
function note_newest!(method::Adopting)::Nothing
    own = filter!(candidate -> candidate.module === method.owner, overlapping(method.family))
    push!(method.defined, argmax(candidate -> candidate.primary_world, own))
    return
end
