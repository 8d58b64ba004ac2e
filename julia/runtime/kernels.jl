# Kernels that are built for a device, and the one C call that launches one.

mutable struct NativeKernel <: Resource
    const handle::UInt64
    const max_items::Int
    const process::Ptr{Cvoid}
end

noun(::NativeKernel)::String = "kernel"

destroy(kernel::NativeKernel) = @release oneapi_kernel_destroy(kernel.handle)

function NativeKernel(
    dev::oneDevice,
    spirv::Vector{UInt8},
    entry::String,
    parameters::Vector{Parameter},
    indirect::Bool,
)::NativeKernel
    built = @query gc_safe oneapi_module_create(
        ordinal(dev)::UInt32,
        spirv::Ptr{UInt8},
        length(spirv)::Csize_t,
    )::UInt64
    handle = try
        @query gc_safe oneapi_kernel_create(
            built::UInt64,
            entry::Cstring,
            parameters::Ptr{Parameter},
            length(parameters)::Csize_t,
            indirect::Bool,
        )::UInt64
    finally
        @release oneapi_module_destroy(built)
    end
    info = @describe oneapi_kernel_info(handle::UInt64)::KernelInfo
    return finalizer(destroy, NativeKernel(handle, info.max_items, THIS_PROCESS))
end

"Launch `groups` of `items`, with the `bytes` at `block` as the argument block."
@inline function launch(
    stream::oneStream,
    kernel::NativeKernel,
    groups::Dims{3},
    items::Dims{3},
    block::Ptr{Cvoid},
    bytes::Int,
)::Nothing
    |(groups..., items...) < 0 && throw_negative_shape(groups, items)
    return send_launch(stream, kernel, Ref(groups), items, block, bytes)
end

"Launch at least `extent` items, in groups of the runtime's choice."
@inline function launch_over(
    stream::oneStream,
    kernel::NativeKernel,
    extent::Dims{3},
    block::Ptr{Cvoid},
    bytes::Int,
)::Nothing
    return send_launch(stream, kernel, Ptr{Dims{3}}(0), extent, block, bytes)
end

@inline function send_launch(stream, kernel, groups, items::Dims{3}, block::Ptr{Cvoid}, bytes::Int)
    @checked oneapi_kernel_launch(
        stream::Handle,
        kernel::Handle,
        groups::Ptr{Dims{3}},
        items::Ref{Dims{3}},
        block::Ptr{Cvoid},
        bytes::Csize_t,
    )
    stream.device.synchronous && finish_launch(stream)
    return
end

@noinline finish_launch(stream::oneStream) = is_capturing(stream) || synchronize(stream)

@noinline throw_negative_shape(groups::Dims{3}, items::Dims{3}) = throw(ArgumentError(
    "`groups` and `items` cannot be negative, but are $groups and $items",
))
