# Atomix.jl's `@atomic` family inside kernels, on arrays and their views. KernelAbstractions uses it.
#
# Every operation is indivisible and relaxed, whatever ordering it names.
module AtomixExt

using Atomix: Atomix, IndexableRef
using oneAPIRs: @device_override, atomic_cmpxchg!, atomic_xchg!
using oneAPIRs.Device: atomic_load, atomic_modify!, element_pointer

# Making the reference has checked its indices.
@inline target(ref::IndexableRef) = @inbounds element_pointer(ref.data, ref.indices...)

@device_override @inline Atomix.get(ref::IndexableRef, order) = atomic_load(target(ref))

@device_override @inline function Atomix.set!(ref::IndexableRef, value, order)
    atomic_xchg!(target(ref), value)
    return
end

@device_override @inline function Atomix.replace!(ref::IndexableRef, expected, desired, _, _)
    wanted = convert(eltype(ref), expected)
    old = atomic_cmpxchg!(target(ref), wanted, desired)
    return (; old, success = old === wanted)
end

@device_override @inline function Atomix.modify!(ref::IndexableRef, op::F, value, order) where {F}
    T = eltype(ref)
    operand, place = convert(T, value), target(ref)
    old = op === Atomix.right ? atomic_xchg!(place, operand) : atomic_modify!(place, op, operand)
    return old => convert(T, op(old, operand))
end

end
