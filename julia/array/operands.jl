# The operands of a broadcast, as one flat tuple.
#
# Each new expression is a new type, so Julia compiles anew every method that takes a whole tree or
# a branch of it. What is asked of the operands alone is compiled once for all expressions over them.

"The broadcasts inside another whose shape is that of their own operands."
const Nested = Broadcasted{<:Union{oneArrayStyle, Broadcast.DefaultArrayStyle}, Nothing}

function add_operands!(found::Expr, @nospecialize(Args::DataType), @nospecialize(args))::Expr
    for i in 1:fieldcount(Args)
        Arg, arg = fieldtype(Args, i), :(getfield($args, $i))
        if Arg <: Nested && isconcretetype(Arg)
            add_operands!(found, fieldtype(Arg, :args), :(getfield($arg, :args)))
        elseif !(Arg <: Union{Number, Ref})
            push!(found.args, arg)
        end
    end
    return found
end

"The leaves of the tree with the arguments `args`, from left to right, less its numbers and `Ref`s."
@generated function operands(args::Tuple)
    return Expr(:block, Expr(:meta, :inline), add_operands!(Expr(:tuple), args, :args))
end

@inline function Broadcast.instantiate(bc::Broadcasted{<:oneArrayStyle})
    return Broadcasted(bc.style, bc.f, bc.args, broadcast_axes(bc.axes, operands(bc.args)))
end
Broadcast.instantiate(bc::Broadcasted{<:oneArrayStyle{0}}) = bc

"The axes of a broadcast of `sources`, which are the `given` ones unless that is `nothing`."
@inline broadcast_axes(::Nothing, sources::Tuple) = common_axes(map(outline, sources))
@inline function broadcast_axes(given::Tuple, sources::Tuple)
    map(source -> check_axes(given, axes(source)), sources)
    return given
end

"The axes of an operand, or its size where that says as much and takes less code."
outline(source) = axes(source)
outline(source::oneArray) = size(source)

as_axes(sizes::Dims) = map(Base.OneTo, sizes)
as_axes(given::Tuple) = given

@noinline common_axes(outlines::Tuple) = Internals.broadcast_shape((), map(as_axes, outlines)...)

# Equal axes are the usual case. The others take a call, which keeps each expression's code small.
@inline function check_axes(given::Tuple, own::Tuple)::Nothing
    given === own || @noinline Internals.check_broadcast_shape(given, own)
    return nothing
end
