# Kernels from SPIR-V that another compiler made. The caller's types stand in for a compiler's
# table of parameters.

"An entry point of a SPIR-V module, with parameters of the types `Arguments`."
struct SPIRVKernel{Arguments <: Tuple} <: AbstractKernel
    entry::String
    native::NativeKernel
end

"A pointer parameter's place in the argument block."
struct GlobalArgument
    address::UInt
    memory::MemoryHandle
end

const LocalArrayOf{T} = oneDeviceArray{T, <:Any, AS.Workgroup}

"""
    zefunction(spirv, entry, types)

Load the kernel called `entry` from an OpenCL-flavoured SPIR-V module, for the current device.
`spirv` is the path of a file, or its bytes. `types` is a tuple type with one member for each of
the kernel's parameters:

| type | parameter | launch it with |
|:--|:--|:--|
| `oneArray{T}` | a global pointer | a `oneArray{T}` |
| `ZePtr{T}` | a global pointer | a `ZePtr`, whose memory you keep alive and ordered |
| `oneDeviceArray{T, 1, AS.Workgroup}` | a local pointer | the number of elements |
| any other isbits type | a value | a value |

```julia
saxpy = zefunction("saxpy.spv", "saxpy", Tuple{oneArray{Float32}, oneArray{Float32}, Float32})
saxpy(y, x, 2; items = 64, groups = length(y) ÷ 64)
```
"""
function zefunction(
    spirv::AbstractVector{UInt8},
    entry::AbstractString,
    ::Type{Arguments},
) where {Arguments <: Tuple}
    types = fieldtypes(Arguments)
    block = Tuple{map(block_type, types)...}
    parameters = Parameter[]
    for (i, T) in enumerate(types)
        describe_parameter!(parameters, T, fieldoffset(block, i))
    end
    indirect = any(T -> T <: ZePtr, types)
    native = NativeKernel(device(), Vector{UInt8}(spirv), String(entry), parameters, indirect)
    return SPIRVKernel{Arguments}(entry, native)
end

function zefunction(path::AbstractString, entry::AbstractString, types::Type{<:Tuple})
    return zefunction(read(path), entry, types)
end

"Whether a `T` is passed as a global pointer, which `GlobalArgument(::T)` then gives."
is_global_pointer(T::Type)::Bool = T <: ZePtr

function block_type(T::Type)::DataType
    is_global_pointer(T) && return GlobalArgument
    T <: LocalArrayOf && return UInt64
    isbitstype(T) && sizeof(T) > 0 && return T
    throw(ArgumentError("a SPIR-V kernel cannot have a parameter of type $T"))
end

function describe_parameter!(parameters::Vector{Parameter}, T::Type, offset::Integer)
    add!(kind, at, bytes) = push!(parameters, Parameter(kind, at, bytes))
    if block_type(T) === GlobalArgument
        add!(POINTER, offset, sizeof(UInt))
        add!(USES, offset + fieldoffset(GlobalArgument, 2), sizeof(MemoryHandle))
    else
        add!(T <: LocalArrayOf ? LOCAL_BYTES : BY_VALUE, offset, sizeof(block_type(T)))
    end
    return
end

@inline function block_value(::Type{T}, x) where {T}
    T <: ZePtr && return GlobalArgument(UInt(convert(T, x)), MemoryHandle(0))
    is_global_pointer(T) && return GlobalArgument(x::T)
    T <: LocalArrayOf && return UInt64(Base.checked_mul(x, Internals.aligned_sizeof(eltype(T))))
    return convert(T, x)
end

@generated function call_kernel(
    kernel::SPIRVKernel{Arguments},
    queue,
    shape::Groups,
    args...,
) where {Arguments}
    types = Arguments.parameters
    length(args) == length(types) || return :(throw_argument_count($(length(types)), length(args)))
    values = (:(block_value($T, args[$i])) for (i, T) in enumerate(types))
    return quote
        stream = chosen_stream(queue)
        GC.@preserve args launch_block(stream, kernel.native, shape, ($(values...),))
        isnothing(queue) || note_launch(stream)
        return
    end
end

native_kernel(kernel::SPIRVKernel)::NativeKernel = kernel.native

function Base.show(io::IO, kernel::SPIRVKernel{Arguments}) where {Arguments}
    return print(io, "SPIR-V kernel ", kernel.entry, "(", join(Arguments.parameters, ", "), ")")
end
