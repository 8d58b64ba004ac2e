# Keeps this package's precompiled code in use, whatever else a process loads.
#
# Compiled code lists its calls as edges. Julia drops the code when a new method could be what one of
# those calls reaches, and then drops all its callers. Deep inside Base many calls have arguments of
# unknown type, so nearly any package can set this off. Most of our image is Julia's inference,
# specialised on `Interpreter`, which is one large cycle of calls and takes seconds to compile again.
#
# Code is sealed if no other package's value can pass through it, so that no other package's method
# can matter to it. Before the image is written, sealed code loses its edges to all but this
# package's own calls. It then goes on calling the old copy of a function that Julia has dropped,
# while every other caller gets a new one. Redefining a function of this package works as ever.
module Sealing

using ..Internals: CodeInstance, Internals, MethodInstance
using ..Compiler: Interpreter, mentions

is_our_module(owner::Module)::Bool = Base.moduleroot(owner) === parentmodule(@__MODULE__)

is_our_type(type::DataType)::Bool = is_our_module(type.name.module)
is_interpreter(type::DataType)::Bool = type === Interpreter

"Whether a call involves one of our types, and the type of each of its arguments is known."
function is_exact_call(@nospecialize(signature))::Bool
    signature isa DataType && mentions(is_our_type, signature) || return false
    for argument in signature.parameters
        isconcretetype(argument) || Internals.isType(argument) || return false
    end
    return true
end

"Whether a call is exact or is of one of our functions, so that only a method meant for it matches."
function is_own_call(@nospecialize(signature))::Bool
    callee = Internals.unwrap_unionall(signature).parameters[1]
    return callee isa DataType && is_our_type(callee) || is_exact_call(signature)
end

# Our methods that forgo specialisation are those that work on types and code by reflection.
function is_sealed(instance::CodeInstance)::Bool
    (; def, specTypes) = Internals.get_ci_mi(instance)
    instance.owner === nothing && def isa Method && isdefined(instance, :edges) || return false
    is_our_module(def.module) && def.nospecialize != 0 && return true
    return is_exact_call(specTypes) || mentions(is_interpreter, specTypes)
end

"""
The edges that sealed code keeps. In Julia's list, an edge is a binding; a callee; a signature and its
callee; or a count, a signature and that many callees.
"""
function own_edges(instance::CodeInstance)::Internals.SimpleVector
    # Julia never enables code that has no edge, so the first is one to its own method.
    method = Internals.get_ci_mi(instance).def::Method
    edges, kept, start = instance.edges, Any[method.sig, method], 1
    while start <= length(edges)
        head = edges[start]
        stop = start + (head isa Int ? 1 + abs(head) : head isa Type ? 1 : 0)
        call = head isa Int ?
            edges[start + 1] :
            head isa CodeInstance ? Internals.get_ci_mi(head) : head
        if call isa Internals.Binding ||
                is_own_call(call isa MethodInstance ? call.specTypes : call)
            for index in start:stop
                # An edge to code shares that code's fate. One to its method checks only dispatch.
                part = edges[index]
                push!(
                    kept,
                    part isa CodeInstance && !is_sealed(part) ? Internals.get_ci_mi(part) : part,
                )
            end
        end
        start = stop + 1
    end
    return Internals.svec(kept...)
end

function seal!(done::IdSet{CodeInstance}, instance::CodeInstance)::Nothing
    instance in done && return nothing
    push!(done, instance)
    edges = own_edges(instance)
    # Compressed code names a callee by its place among the edges, so it is compressed again.
    if isdefined(instance, :inferred) && instance.inferred isa String
        code = Internals._uncompressed_ir(instance, instance.inferred)
        code.edges = edges
        method = Internals.get_ci_mi(instance).def
        Base.@atomic instance.inferred = @ccall jl_compress_ir(method::Any, code::Any)::String
    end
    Base.@atomic instance.edges = edges
    # What Julia has inferred for constant arguments is in no cache, and is found only this way.
    for edge in edges
        edge isa CodeInstance && seal!(done, edge)
    end
    return nothing
end

"Cut the edges of all the sealed code that has been compiled. This is the last step of precompiling."
function seal_image()::Nothing
    done = IdSet{CodeInstance}()
    Internals.visit(Internals.methodtable) do method::Method
        for specialization in Internals.specializations(method)
            instance = isdefined(specialization, :cache) ? specialization.cache : nothing
            while instance !== nothing
                instance.max_world == typemax(UInt) && is_sealed(instance) && seal!(done, instance)
                instance = isdefined(instance, :next) ? instance.next : nothing
            end
        end
    end
    return nothing
end

end
