# Launching a kernel. `launch_planned` is all the code that a new one needs.

const Size = Union{DynamicSize, StaticSize}

# Where a kernel is a closure, the type that `kernel(backend, 64)` makes of its size is known only at
# run time. Julia would inline KernelAbstractions' own method there, and find its type parameters by
# subtyping, which takes longer than the launch. This method costs one dispatch.
@noinline function KA.construct(backend::oneAPIBackend, items::Size, range::Size, f::F) where {F}
    return Kernel{oneAPIBackend, typeof(items), typeof(range), F}(backend, f)
end

KA.argconvert(::Kernel{oneAPIBackend}, argument) = kernel_convert(argument)

@inline function (kernel::Kernel{oneAPIBackend})(
    args::Vararg{Any, N};
    ndrange = nothing,
    workgroupsize = nothing,
) where {N}
    return launch(template(kernel), as_sizes(ndrange), as_sizes(workgroupsize), kernel.f, args...)
end

# Being generated, this is specialised on every argument, even a type or a function.
@generated function launch(kernel::Template, range, items, call...)
    converted = (:(kernel_convert(call[$i])) for i in eachindex(call))
    return quote
        @inline
        stream = oneAPIRs.Runtime.task_stream()
        plan = make_plan(kernel, range, items, stream.device, default_items(stream.device))
        GC.@preserve call launch_planned(stream, kernel, range, plan, $(converted...))
        return
    end
end

@generated function launch_planned(stream, kernel, range, plan::Plan{C}, f, args...) where {C}
    slots = KernelSlot(Tuple{f, C, args...}), KernelSlot(Tuple{f, flattened(C), args...})
    arguments = (:(args[$i]) for i in eachindex(args))
    return quote
        @inline
        native, plan = fit_plan(kernel, range, plan, stream.device, $(slots...))
        block = oneAPIRs.Compiler.argument_block(f, plan.context, $(arguments...))
        oneAPIRs.Launch.launch_block(stream, native, plan.shape, block)
    end
end

"The built kernel for a plan, and the plan with smaller groups if that kernel needs them."
@noinline function fit_plan(
    kernel::Template,
    range,
    plan::P,
    dev::oneDevice,
    shaped::KernelSlot,
    flat::KernelSlot,
)::Tuple{NativeKernel, P} where {P <: Plan}
    while true
        native = oneAPIRs.Launch.find_kernel(plan.is_flat ? flat : shaped, dev, nothing)
        plan.is_open && prod(plan.shape.items) > native.max_items || return native, plan
        plan = make_plan(kernel, range, nothing, dev, native.max_items)
    end
end
