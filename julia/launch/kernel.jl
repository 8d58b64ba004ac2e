# Julia functions as kernels. `launch_converted` is all the code that a new signature needs.

"What [`zefunction`](@ref) returns. Calling one launches it."
abstract type AbstractKernel end

"A function to run on the device with arguments of the types `Arguments`."
struct HostKernel{F, Arguments <: Tuple} <: AbstractKernel
    # Not converted, so that it keeps alive the arrays that it has captured.
    f::F
    name::KernelName
end

"Launch `f(args...)`, which are converted already. The caller keeps their arrays alive."
@generated function launch_converted(queue, shape, name::KernelName, f, args...)
    slot = KernelSlot(Tuple{f, args...})
    block = add_to_block!(Expr(:tuple, f <: Type ? nothing : :f), :args, args)
    return quote
        @inline
        stream = chosen_stream(queue)
        launch_block(stream, find_kernel($slot, stream.device, name), shape, $block)
        isnothing(queue) || note_launch(stream)
        return Tuple{$(args...)}
    end
end

"Launch `f(args...)` on the task's stream, for the package's own kernels."
@inline function launch_kernel(f::F, shape, args::Vararg{Any, N}) where {F, N}
    GC.@preserve args launch_converted(nothing, shape, nothing, f, kernel_convert(args)...)
    return
end

"""
    zefunction(f, types = Tuple{}; name = nothing, always_inline = false)

Compile `f` as a kernel for the current device. `types` is a tuple type of the arguments as the
kernel receives them; see [`kernel_convert`](@ref). `@oneapi launch=false f(args...)` works them
out from values.

Launch the result by calling it: `kernel(args...; groups = 1, items = 1, queue)`. The arguments
are converted to `types`. Like [`@oneapi`](@ref), a call runs the latest definition of `f`.
"""
function zefunction(
    f::F,
    ::Type{Arguments} = Tuple{};
    name::Union{Nothing, AbstractString} = nothing,
    always_inline::Bool = false,
) where {F, Arguments <: Tuple}
    kernel = HostKernel{F, Arguments}(f, kernel_name(name, always_inline))
    native_kernel(kernel)
    return kernel
end

# The compiler inlines every call, so `always_inline` has nothing left to ask for.
function kernel_name(name::Union{Nothing, AbstractString}, always_inline::Bool)::KernelName
    return isnothing(name) ? nothing : String(name)
end

function native_kernel(kernel::HostKernel{F, Arguments})::NativeKernel where {F, Arguments}
    signature = Tuple{Internals.Typeof(kernel_convert(kernel.f)), Arguments.parameters...}
    return find_kernel(kernel_slot(signature), device(), kernel.name)
end

@inline function (kernel::AbstractKernel)(
    args::Vararg{Any, N};
    groups = 1,
    items = 1,
    queue = nothing,
) where {N}
    return call_kernel(kernel, queue, Groups(groups, items), args...)
end

@generated function call_kernel(
    kernel::HostKernel{F, Arguments},
    queue,
    shape::Groups,
    args...,
) where {F, Arguments}
    types = Arguments.parameters
    length(args) == length(types) || return :(throw_argument_count($(length(types)), length(args)))
    converted = (:(convert($T, kernel_convert(args[$i]))) for (i, T) in enumerate(types))
    return quote
        @inline
        f = kernel_convert(kernel.f)
        GC.@preserve kernel args launch_converted(queue, shape, kernel.name, f, $(converted...))
        return
    end
end

@noinline function throw_argument_count(expected::Int, given::Int)
    throw(ArgumentError("the kernel takes $expected arguments, but was given $given"))
end

function Base.show(io::IO, kernel::HostKernel{F, Arguments}) where {F, Arguments}
    name = something(kernel.name, kernel.f)
    return print(io, "kernel ", name, "(", join(Arguments.parameters, ", "), ")")
end

"""
    launch_configuration(kernel) -> Int

The most work-items that one group of `kernel` may have on the current device.

```julia
kernel = @oneapi launch=false scale!(a)
items = min(length(a), oneAPIRs.launch_configuration(kernel))
kernel(a; items, groups = cld(length(a), items))
```
"""
launch_configuration(kernel::AbstractKernel)::Int = native_kernel(kernel).max_items
