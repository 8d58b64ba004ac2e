# The kernels built so far, by signature, device and name.
#
# Launch code holds its signature's `KernelSlot` as a constant, so finding a kernel takes no lock
# and no hashing, however many there are. A kernel is good for the world in which it was last
# checked; in a later one it is checked again, and rebuilt only if something it calls has changed.

"The `name=` of a kernel. `nothing` stands for the name of its function."
const KernelName = Union{Nothing, String}

mutable struct CachedKernel
    const device::oneDevice
    const name::KernelName
    const compiled::CompiledKernel
    const native::NativeKernel
    Base.@atomic world::UInt
end

mutable struct KernelSlot
    const signature::DataType
    # Replaced, never changed, so that readers need no lock.
    Base.@atomic kernels::Vector{CachedKernel}
end

KernelSlot(signature::DataType) = KernelSlot(signature, CachedKernel[])

# Julia may generate launch code more than once, each time with a new slot. The first slot to miss
# is recorded here and holds the signature's kernels; the others copy from it.
const FIRST_SLOTS = IdDict{DataType, KernelSlot}()
const BUILD_LOCK = ReentrantLock()

@generated kernel_slot(::Type{Signature}) where {Signature} = KernelSlot(Signature)

"A slot for each of `kernels`, which capture nothing, with the converted arguments `args`."
@generated function kernel_slots(kernels::Tuple, args::Tuple)
    slots = Any[]
    for kernel in kernels.parameters
        push!(slots, KernelSlot(Tuple{kernel, args.parameters...}))
    end
    return (slots...,)
end

function serves(kernel::CachedKernel, dev::oneDevice, name::KernelName)
    return kernel.device === dev && kernel.name === name
end

"The current kernel of `slot` for a device, which is built if there is none."
@noinline function find_kernel(slot::KernelSlot, dev::oneDevice, name::KernelName)::NativeKernel
    is_reflecting() && reflect(slot.signature, dev, name)
    world = Internals.get_world_counter()
    for kernel in Base.@atomic :acquire slot.kernels
        serves(kernel, dev, name) &&
            (Base.@atomic :monotonic kernel.world) == world &&
            return kernel.native
    end
    return refresh!(slot, dev, name).native
end

@noinline function refresh!(slot::KernelSlot, dev::oneDevice, name::KernelName)::CachedKernel
    @lock BUILD_LOCK begin
        world = Internals.get_world_counter()
        holder = get!(FIRST_SLOTS, slot.signature, slot)
        kernels = holder.kernels
        position = findfirst(kernel -> serves(kernel, dev, name), kernels)
        if !isnothing(position) && is_current(kernels[position].compiled)
            kernel = kernels[position]
            Base.@atomic :monotonic kernel.world = world
        else
            kernel = build_kernel(slot.signature, dev, name, world)
            kernels = push!(filter(other -> !serves(other, dev, name), kernels), kernel)
            Base.@atomic :release holder.kernels = kernels
        end
        Base.@atomic :release slot.kernels = kernels
        return kernel
    end
end

function build_kernel(signature::DataType, dev::oneDevice, name::KernelName, world::UInt)
    compiled = compile(signature, dev; name)
    (; spirv, parameters, indirect) = compiled
    native = NativeKernel(dev, spirv, compiled.name, parameters, indirect)
    return CachedKernel(dev, name, compiled, native, world)
end
