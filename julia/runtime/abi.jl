# The plain structs of the C ABI, laid out as in rust/capi/include/oneapirs.h.
# test/runtime/abi.jl checks them, and every call, against that header.

"""
Owns one of the runtime's objects through its field `handle`, and lets go in a finalizer. Its field
`process` starts as [`THIS_PROCESS`](@ref).
"""
abstract type Resource end

"""
Marks a `Resource` as made here. Julia stores every pointer as null, both in a package's image and
in `serialize`, so one that was made by another process has lost the mark.
"""
const THIS_PROCESS = Ptr{Cvoid}(1)

is_from_here(resource::Resource)::Bool = resource.process != C_NULL

@inline function checked(resource::R)::R where {R <: Resource}
    return is_from_here(resource) ? resource : throw_from_elsewhere(noun(resource))
end

@noinline throw_from_elsewhere(noun::String) = throw(ArgumentError(
    """
    this $noun was made by another process, and means nothing in this one. That happens to one \
    that a package makes during precompilation, as in `const TABLE = oneArray(...)`. Make it in the \
    package's `__init__`, or on first use with `OncePerProcess`.""",
))

"The type of a handle in a C call. The call keeps the `Resource` given for it from being finalized."
primitive type Handle 64 end

Base.cconvert(::Type{Handle}, resource::Resource) = checked(resource)
Base.unsafe_convert(::Type{Handle}, resource::Resource) = reinterpret(Handle, resource.handle)

"Names an allocation to the runtime. Zero names none."
struct MemoryHandle
    bits::UInt64
end

"The handle as an argument of a launch that writes every byte: `ONEAPI_MEMORY_OVERWRITTEN`."
overwritten(handle::MemoryHandle)::MemoryHandle = MemoryHandle(handle.bits | one(UInt64) << 63)

"How part of a launch's argument block becomes a kernel's argument."
struct Parameter
    kind::UInt32
    offset::UInt32
    size::UInt32
end

# Kinds of `Parameter`.
const BY_VALUE, POINTER, USES, LOCAL_BYTES = 0, 1, 2, 7

"A stretch of an allocation that a library's call uses."
struct Argument
    memory::MemoryHandle
    offset::UInt64
    size::UInt64
    access::UInt32
end

struct Point
    device::UInt32
    lane::UInt32
    number::UInt64
end

struct Progress
    opaque::NTuple{2, UInt64}
end

Progress() = Progress((0, 0))

struct DeviceInfo
    name::NTuple{256, UInt8}
    memory::UInt64
    tick_ns::UInt64
    timestamp_bits::UInt32
    vendor::UInt32
    api_version::NTuple{2, UInt32}
    driver_version::UInt32
    max_items::UInt32
    max_items_per_dim::NTuple{3, UInt32}
    max_groups::NTuple{3, UInt32}
    local_memory::UInt32
    compute_units::UInt32
    sub_group_size::UInt32
    is_cpu::Bool
    float16::Bool
    float64::Bool
    batching::Bool
    simd_width::UInt32
end

struct MemoryUsage
    used::UInt64
    reserved::UInt64
    limit::UInt64
end

struct KernelInfo
    max_items::UInt32
    local_memory::UInt32
    spill::UInt32
end

struct Settings
    batch_timeout_us::UInt64
    event_reuse::UInt32
    batching::Bool
    pool::Bool
    sync_each_submission::Bool
    scratch_hedge::Bool
end

const Stats = @NamedTuple begin
    launches::Int64
    submissions::Int64
    driver_allocations::Int64
    reserved_bytes::Int64
    used_bytes::Int64
    retained_kernels::Int64
    native_events::Int64
    native_lists::Int64
    compilations::Int64
    cache_hits::Int64
    allocations::Int64
    allocated_bytes::Int64
end

const NativeHandles = @NamedTuple begin
    driver::Ptr{Cvoid}
    device::Ptr{Cvoid}
    context::Ptr{Cvoid}
    list::Ptr{Cvoid}
    queue::Ptr{Cvoid}
end

"`oneapi_status_t`, from 1."
const STATUSES = (
    :would_block,
    :collect_quick,
    :collect_full,
    :invalid_argument,
    :invalid_handle,
    :build_failed,
    :invalid_state,
    :unsupported,
    :no_device,
    :internal,
    :out_of_memory,
    :driver_failed,
    :submission_failed,
    :kernel_fault,
    :device_lost,
    :library_failed,
)
