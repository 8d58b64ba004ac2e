# The argument block: which values may be in it, and where each lies.

"Extend the code of an argument block by the elements of the tuple `name`, which have `types`."
function add_to_block!(block::Expr, name::Symbol, @nospecialize(types::Tuple))::Expr
    for i in 1:nfields(types)
        push!(block.args, getfield(types, i) <: Type ? nothing : :(getfield($name, $i)))
    end
    return block
end

"""
    argument_block(f, args...)

The value whose bytes a launch hands to the runtime. A type is known from the kernel's signature, so
it takes no room.
"""
@generated function argument_block(values...)
    return Expr(:block, Expr(:meta, :inline), add_to_block!(Expr(:tuple), :values, values))
end

function write_arguments(text::IOBuffer, table::TypeTable, signature::DataType)
    slots = Any[type <: Type ? Nothing : type for type in signature.parameters]
    block = Tuple{slots...}::DataType
    for (index, type) in enumerate(signature.parameters)
        write_line(text, ["argument", type_label(table, type), string(fieldoffset(block, index))])
    end
    return nothing
end

"The path to a part of `type` that cannot be copied to a device, and its type; or `nothing`."
function unpassable_part(@nospecialize(type), path::String = "")::Union{Pair{String, Any}, Nothing}
    (isbitstype(type) || Internals.isbitsunion(type) || Internals.isconstType(type)) &&
        return nothing
    if isconcretetype(type) && !ismutabletype(type) && !(type <: HostOnly)
        for index in 1:fieldcount(type)
            part = unpassable_part(
                fieldtype(type, index),
                string(path, ".", fieldname(type, index)),
            )
            part === nothing || return part
        end
        Internals.allocatedinline(type) && return nothing
    end
    return Pair{String, Any}(path, type)
end

"Why the arguments cannot be passed, or `nothing` if they can."
function argument_problem(signature::DataType)::Union{String, Nothing}
    for (index, type) in enumerate(signature.parameters)
        part = unpassable_part(type)
        part === nothing || return Base.invokelatest(explain_argument, index - 1, type, part...)
    end
    return nothing
end
