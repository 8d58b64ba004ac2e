# Operations that the items of a group or sub-group carry out together. All of them must reach the
# same call, unless one of them throws: the compiler then makes them leave together.

"The flag by which a [`barrier`](@ref) orders accesses to local memory."
const LOCAL_MEM_FENCE = UInt32(1)

"The flag by which a [`barrier`](@ref) orders accesses to global memory."
const GLOBAL_MEM_FENCE = UInt32(2)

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
    sub_group_barrier(flags = LOCAL_MEM_FENCE | GLOBAL_MEM_FENCE)

A [`barrier`](@ref) for the items of one sub-group.
"""
@inline sub_group_barrier(
    flags::Integer = LOCAL_MEM_FENCE | GLOBAL_MEM_FENCE,
) = @intrinsic sub_group_barrier(flags & GLOBAL_MEM_FENCE != 0)::Nothing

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
