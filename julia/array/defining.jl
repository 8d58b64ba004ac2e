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
    const is_mixed::Bool
    # The union for which the code last ran and the method that it made, while that is in force.
    current::Union{Pair{Any, Method}, Nothing}
end

"What `W` stands for when that code runs."
const ADOPTEE = Ref{Any}()

function Adopting(owner::Module, definition::Expr, is_mixed::Bool)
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
        is_mixed,
        nothing,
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
function adopting(owner::Module, block::Expr; is_mixed::Bool = false)::Vector{Adopting}
    return [
        Adopting(owner, definition, is_mixed)
        for definition in block.args
        if definition isa Expr
    ]
end

"An extension adds to these with [`adopt_with`](@ref)."
const ADOPTING = [
    adopting(@__MODULE__, MIXED_METHODS; is_mixed = true)
    adopting(@__MODULE__, ADOPTING_METHODS)
]

is_adopter(owner::Module)::Bool = any(method -> method.owner === owner, ADOPTING)
