# The types that stand for "this wrapper, with such an array inside".

"The union of the variants of `W` in which some field is an `Inner`, or a tuple that starts with one."
function holding(@nospecialize(W), @nospecialize(Inner))::Type
    declaration, found = Internals.unwrap_unionall(W)::DataType, Union{}
    for i in 1:fieldcount(declaration)
        field = fieldtype(declaration, i)
        field isa TypeVar && field !== element_variable(declaration) || continue
        Allowed = Internals.rewrap_unionall(field.ub, W)
        if typeintersect(Allowed, oneArray) !== Union{}
            found = Union{found, with_bound(declaration, field, Inner)}
        elseif typeintersect(Allowed, starting_with(oneArray)) !== Union{}
            found = Union{found, with_bound(declaration, field, starting_with(Inner))}
        end
    end
    return found
end

function starting_with(@nospecialize(First))::Type
    Several = Tuple{First, Vararg{Any}}
    return Union{Several, NamedTuple{<:Any, <:Several}}
end

"The type that `declaration` declares, with `variable <: bound` and its other parameters free."
function with_bound(declaration::DataType, variable::TypeVar, @nospecialize(bound))::Type
    variables = Any[]
    for old in declaration.parameters
        push!(variables, TypeVar((old::TypeVar).name, Union{}, old === variable ? bound : Any))
    end
    type = declaration.name.wrapper{variables...}
    while !isempty(variables)
        type = UnionAll(pop!(variables)::TypeVar, type)
    end
    return type
end

function element_variable(@nospecialize(T::DataType))
    return T.name.wrapper === AbstractArray ? T.parameters[1] : element_variable(supertype(T))
end
