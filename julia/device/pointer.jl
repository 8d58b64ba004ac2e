# Pointers inside kernels. `LLVMPtr` belongs to Core, so its methods here are overrides, which the
# host never sees.

"The address spaces of `oneDeviceArray`s and their pointers, numbered as in oneAPI.jl."
module AS
"An item's own memory."
const Function = 0
"The device's global memory, where every `oneArray` lies."
const CrossWorkgroup = 1
"The local memory that the items of one group share."
const Workgroup = 3
end

const DevicePointer{T} = Union{LLVMPtr{T}, ZePtr{T}}

@inline function load_element(p::DevicePointer{T}, index::Int) where {T}
    return @intrinsic pointerref(p, index, Internals.datatype_alignment(T))::T
end

@inline function store_element!(p::DevicePointer{T}, value::T, index::Int) where {T}
    return @intrinsic pointerset(p, value, index, Internals.datatype_alignment(T))::typeof(p)
end

@inline advance(p::P, bytes::Integer) where {P} = @intrinsic add_ptr(p, bytes % UInt)::P

@inline retype(::Type{T}, p::LLVMPtr{<:Any, A}) where {T, A} = Internals.bitcast(LLVMPtr{T, A}, p)
@inline retype(::Type{T}, p::Ptr) where {T} = Ptr{T}(p)
@inline retype(::Type{T}, p::ZePtr) where {T} = ZePtr{T}(p)

address(p::LLVMPtr) = Internals.bitcast(UInt, p)

@device_override Base.unsafe_load(p::DevicePointer, index::Integer = 1) = load_element(
    p,
    Int(index),
)
@device_override Base.unsafe_store!(
    p::DevicePointer{T},
    value,
    index::Integer = 1,
) where {T} = store_element!(p, convert(T, value), Int(index))

for Pointer in (LLVMPtr, ZePtr)
    @eval @device_override Base.:+(p::$Pointer, bytes::Integer) = advance(p, bytes)
    @eval @device_override Base.:+(bytes::Integer, p::$Pointer) = advance(p, bytes)
    @eval @device_override Base.:-(p::$Pointer, bytes::Integer) = advance(p, -(bytes % UInt))
end

@device_override Base.:-(p::LLVMPtr, q::LLVMPtr) = address(p) - address(q)
@device_override Base.:(==)(p::LLVMPtr, q::LLVMPtr) = address(p) == address(q)
@device_override Base.isless(p::LLVMPtr, q::LLVMPtr) = address(p) < address(q)
@device_override Base.UInt(p::LLVMPtr) = address(p)
@device_override Base.Int(p::LLVMPtr) = address(p) % Int
@device_override Base.eltype(::Type{<:LLVMPtr{T}}) where {T} = T
@device_override Base.convert(::Type{LLVMPtr{T, A}}, p::LLVMPtr{<:Any, A}) where {T, A} = retype(
    T,
    p,
)
