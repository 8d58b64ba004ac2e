# Operations that the items of a group or sub-group carry out together. All of them must reach the
# same call, unless one of them throws: the compiler then makes them leave together.

"""
    barrier(flags = LOCAL_MEM_FENCE | GLOBAL_MEM_FENCE)

Wait until every item of the group has reached this call. Earlier writes to local memory are then
visible to the whole group, whatever the flags; so are those to global memory, given
`GLOBAL_MEM_FENCE`.
"""
@inline barrier(flags::Integer = LOCAL_MEM_FENCE | GLOBAL_MEM_FENCE) = @intrinsic barrier(
    flags & GLOBAL_MEM_FENCE != 0,
)::Nothing

"""
    work_group_barrier(flags, scope = oneAPIRs.memory_scope_work_group)

A [`barrier`](@ref). With a wider `scope`, it is also an [`atomic_work_item_fence`](@ref) for that.
"""
@inline function work_group_barrier(flags::Integer, scope::MemoryScope = memory_scope_work_group)
    return fenced(() -> barrier(flags), flags, scope, memory_scope_work_group)
end

"""
    sub_group_barrier(flags = LOCAL_MEM_FENCE | GLOBAL_MEM_FENCE, [scope])

A [`work_group_barrier`](@ref) for the items of one sub-group.
"""
@inline function sub_group_barrier(
    flags::Integer = LOCAL_MEM_FENCE | GLOBAL_MEM_FENCE,
    scope::MemoryScope = memory_scope_sub_group,
)
    meet() = @intrinsic sub_group_barrier(flags & GLOBAL_MEM_FENCE != 0)::Nothing
    return fenced(meet, flags, scope, memory_scope_sub_group)
end

"Call `meet`, a barrier that orders memory within `own`, between fences if `scope` is wider."
@inline function fenced(meet::F, flags::Integer, scope::MemoryScope, own::MemoryScope) where {F}
    scope > own && atomic_work_item_fence(flags, memory_order_release, scope)
    meet()
    scope > own && atomic_work_item_fence(flags, memory_order_acquire, scope)
    return nothing
end

"""
    sub_group_shuffle(x, lane)

The value of `x` in the item whose [`get_sub_group_local_id`](@ref) is `lane`, or an arbitrary value
if there is no such item. `x` may be of any isbits type. Every item of the sub-group must make the
call.
"""
@inline sub_group_shuffle(x::T, lane::Integer) where {T} = @intrinsic sub_group_shuffle(
    x,
    (lane - 1) % UInt32,
)::T

"""
    sub_group_shuffle_xor(x, mask)

A [`sub_group_shuffle`](@ref) from the item whose index, counted from 0, differs from this item's in
the bits of `mask`.
"""
@inline sub_group_shuffle_xor(x, mask::Integer) = sub_group_shuffle(
    x,
    xor(get_sub_group_local_id() - 1, mask % Int) + 1,
)
