# The code of one call at each stage of compiling it, as the device sees it.

function typed_code(signature::DataType, optimize::Bool)::Pair{CodeInfo, Any}
    writer = kernel_writer(signature)
    method = kernel_instance(writer)
    result = infer(writer.interpreter, method).rettype
    return Pair{CodeInfo, Any}(Internals.typeinf_code(writer.interpreter, method, optimize), result)
end

function lowered_code(signature::DataType)::CodeInfo
    method = kernel_instance(kernel_writer(signature))
    definition = method.def::Method
    isdefined(definition, :source) && return Internals.uncompressed_ir(definition)
    return Internals.call_get_staged(method, Internals.get_world_counter(), nothing)
end

"Print a type in red if a device cannot hold its values, and in yellow if it is a union that it can."
function print_type(io::IO; @nospecialize(type), used::Bool = true, show_type::Bool = true, _...)
    used && show_type || return nothing
    wide = Internals.widenconst(type)
    is_held = wide === Union{} || !is_opaque(TypeTable(), wide)
    color = !is_held ? :light_red : wide isa Union ? :yellow : :cyan
    return printstyled(io, "::", wide; color, bold = !is_held)
end

function print_warntype(io::IO, signature::DataType; optimize::Bool = false)
    code, result = as_precompiled(typed_code, signature, optimize)
    println(io, kernel_instance(kernel_writer(signature)))
    names = [name === Symbol() ? "@_$slot" : string(name) for (slot, name) in pairs(code.slotnames)]
    for (slot, (name, type)) in enumerate(zip(names, something(code.slottypes, ())))
        slot in (1, code.nargs + 1) && println(io, slot == 1 ? "Arguments" : "Locals")
        print(io, "  ", name)
        print_type(io; type)
        println(io)
    end
    print(io, "Body")
    print_type(io; type = result)
    println(io)
    # Before optimisation no call has been resolved, so all would be labelled as dynamic.
    style = Internals.IRShowConfig(
        Internals.lineinfo_disabled,
        print_type;
        label_dynamic_calls = optimize,
    )
    Internals.show_ir(IOContext(io, :SOURCE_SLOTNAMES => names), code, style)
    return println(io)
end

function disassemble(spirv::Vector{UInt8})::String
    reply = Ref{Cstring}()
    @checked oneapi_private_disassemble(
        spirv::Ptr{UInt8},
        length(spirv)::Csize_t,
        reply::Ref{Cstring},
    )
    return take_string(reply[])
end

"""
    oneAPIRs.code_typed(f, types; optimize = true)

As `Base.code_typed`, with the methods that a kernel calls.
"""
function code_typed(
    @nospecialize(f),
    @nospecialize(types);
    optimize::Bool = true,
    kernel::Bool = false,
)
    return [as_precompiled(typed_code, Internals.signature_type(f, types), optimize)]
end

"""
    oneAPIRs.code_warntype([io], f, types; optimize = false)

Print the types that are inferred for a call in a kernel. Those in red have no form on a device.
"""
function code_warntype(
    io::IO,
    @nospecialize(f),
    @nospecialize(types);
    optimize::Bool = false,
    kernel::Bool = false,
)
    return print_warntype(io, Internals.signature_type(f, types); optimize)
end

code_warntype(f, types; options...) = code_warntype(stdout, f, types; options...)

"The kernel that shows the code of a function with a result."
store_result(result::Ptr, f, arguments...) = (unsafe_store!(result, f(arguments...)); nothing)

"""
    oneAPIRs.code_spirv([io], f, types; kernel = false)

Print the SPIR-V of a call, for this task's device. Unless `kernel` is true, `f` may return a value;
it is then shown inside a kernel that stores the value.
"""
function code_spirv(io::IO, @nospecialize(f), @nospecialize(types); kernel::Bool = false)
    signature, result = Internals.signature_type(f, types), return_type(f, types)
    if !kernel && !(result <: Nothing)
        signature = Tuple{typeof(store_result), Ptr{result}, signature.parameters...}
    end
    return println(io, disassemble(compile(signature, device(); name = string(f)).spirv))
end

code_spirv(f, types; options...) = code_spirv(stdout, f, types; options...)

"""
    oneAPIRs.return_type(f, types) -> Type

The type that `f` returns inside a kernel, for arguments of those types.
"""
function return_type(@nospecialize(f), @nospecialize(types))
    world = Internals.get_world_counter()
    return Internals.infer_return_type(f, types; world, interp = Interpreter(world))
end
