# UnsafeAtomics.jl's operations inside kernels, on any pointer.
#
# An ordering beyond `monotonic` puts fences for the whole device around a relaxed operation.
module UnsafeAtomicsExt

using UnsafeAtomics: UnsafeAtomics, Ordering, acq_rel, acquire, release, seq_cst, singlethread
using oneAPIRs: @device_override, GLOBAL_MEM_FENCE, LOCAL_MEM_FENCE, atomic_cmpxchg!
using oneAPIRs: atomic_work_item_fence, atomic_xchg!, memory_order_seq_cst, memory_scope_device
using oneAPIRs.Device: AnyPointer, atomic_load, atomic_modify!

releases(order::Ordering)::Bool = order === release || order === acq_rel || order === seq_cst
acquires(order::Ordering)::Bool = order === acquire || order === acq_rel || order === seq_cst

@inline function fence_if(is_wanted::Bool, scope)
    is_wanted && scope !== singlethread || return nothing
    flags = LOCAL_MEM_FENCE | GLOBAL_MEM_FENCE
    return atomic_work_item_fence(flags, memory_order_seq_cst, memory_scope_device)
end

@inline function ordered(operation::F, scope, orders::Ordering...) where {F}
    fence_if(any(releases, orders), scope)
    result = operation()
    fence_if(any(acquires, orders), scope)
    return result
end

@device_override @inline function UnsafeAtomics.fence(order::Ordering, scope)
    return fence_if(releases(order) | acquires(order), scope)
end

@device_override @inline function UnsafeAtomics.load(p::AnyPointer, order, scope)
    return ordered(() -> atomic_load(p), scope, order)
end

@device_override @inline function UnsafeAtomics.store!(p::AnyPointer, value, order, scope)
    ordered(() -> atomic_xchg!(p, value), scope, order)
    return nothing
end

@device_override @inline function UnsafeAtomics.cas!(
    p::AnyPointer{T},
    expected,
    desired,
    on_success,
    on_failure,
    scope,
) where {T}
    wanted = convert(T, expected)
    old = ordered(() -> atomic_cmpxchg!(p, wanted, desired), scope, on_success, on_failure)
    return (; old, success = old === wanted)
end

@device_override @inline function UnsafeAtomics.modify!(
    p::AnyPointer{T},
    op::F,
    value,
    order,
    scope,
) where {T, F}
    operand = convert(T, value)
    old = ordered(scope, order) do
        op === UnsafeAtomics.right ? atomic_xchg!(p, operand) : atomic_modify!(p, op, operand)
    end
    return old => convert(T, op(old, operand))
end

end
