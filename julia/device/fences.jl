# Fences, which order one item's accesses as other items see them, and wait for nobody.

"The flag by which a [`barrier`](@ref) or a fence orders accesses to local memory."
const LOCAL_MEM_FENCE = UInt32(1)

"The flag by which a [`barrier`](@ref) or a fence orders accesses to global memory."
const GLOBAL_MEM_FENCE = UInt32(2)

@enum MemoryScope begin
    memory_scope_work_item
    memory_scope_sub_group
    memory_scope_work_group
    memory_scope_device
    memory_scope_all_svm_devices
    memory_scope_all_devices
end

@enum MemoryOrder begin
    memory_order_relaxed
    memory_order_acquire
    memory_order_release
    memory_order_acq_rel
    memory_order_seq_cst
end

for name in Symbol.((instances(MemoryScope)..., instances(MemoryOrder)...))
    @eval @doc "An argument of [`atomic_work_item_fence`](@ref), with OpenCL's meaning." $name
    eval(Expr(:public, name))
end

"""
    atomic_work_item_fence(flags, order, scope)

Make this item's earlier accesses take effect before its later ones, as the items in `scope` see
them. An item that writes a result, passes a fence and sets a flag atomically can so hand the result
to one that reads the flag atomically and then passes a fence.

`flags` are those of [`barrier`](@ref). `scope` is `oneAPIRs.memory_scope_work_group`,
`memory_scope_device` or another of OpenCL's. Every `order` but `oneAPIRs.memory_order_relaxed`,
which orders nothing, counts as `memory_order_seq_cst`.
"""
@inline function atomic_work_item_fence(flags::Integer, order::MemoryOrder, scope::MemoryScope)
    (order === memory_order_relaxed) | (scope === memory_scope_work_item) && return nothing
    is_global = flags & GLOBAL_MEM_FENCE != 0
    scope <= memory_scope_work_group && return @intrinsic group_fence(is_global)::Nothing
    scope === memory_scope_device && return @intrinsic device_fence(is_global)::Nothing
    return @intrinsic system_fence(is_global)::Nothing
end

for (name, order) in (
        :mem_fence => memory_order_acq_rel,
        :read_mem_fence => memory_order_acquire,
        :write_mem_fence => memory_order_release,
    )
    doc = "    $name(flags)\n\nAn [`atomic_work_item_fence`](@ref) for the group, with `$order`."
    @eval @doc $doc @inline function $name(flags::Integer)
        return atomic_work_item_fence(flags, $order, memory_scope_work_group)
    end
end
