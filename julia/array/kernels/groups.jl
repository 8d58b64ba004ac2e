# What the kernels share whose work-items cooperate through local memory.
#
# Those are the GPU's forms of a kernel. Each has a plain form too, in which a work-item works alone.
# That serves a CPU, where barriers are dear, and any kernel that cannot have a full group. No group
# ever waits for another, since a device need not run the two at the same time.

const GROUP_ITEMS = 256

"""
Launch `count` groups of `GROUP_ITEMS` items, and return true. A kernel that spills registers may
take only smaller groups than its device does; then nothing is launched.
"""
@inline function launch_in_groups(kernel::F, count::Int, args::Vararg{Any, N})::Bool where {F, N}
    fits = launch_configuration(@oneapi launch = false kernel(args...)) >= GROUP_ITEMS
    fits && launch_kernel(kernel, Groups(count, GROUP_ITEMS), args...)
    return fits
end

"`(f(0), ..., f(N - 1))` with no loop, so that the results can stay in registers."
@generated function unrolled(f, ::Val{N}) where {N}
    calls = (hinted(:inline, :(f($j))) for j in 0:(N - 1))
    return :(@inline; ($(calls...),))
end

"""
Call `store(k, load(k))` for each `k` in `1:count`, with neighbouring items on neighbouring `k`. An item
makes `N` loads before it stores any, which a compiler cannot do for it unless it knows them apart.
"""
@inline function copy_together(store::S, load::L, count::Int, ::Val{N}) where {S, L, N}
    next = get_local_id()
    while next + (N - 1) * GROUP_ITEMS <= count
        k = next
        values = unrolled(j -> @inline(load(k + j * GROUP_ITEMS)), Val(N))
        unrolled(j -> @inline(store(k + j * GROUP_ITEMS, values[j + 1])), Val(N))
        next += N * GROUP_ITEMS
    end
    while next <= count
        @inline store(next, @inline load(next))
        next += GROUP_ITEMS
    end
    return
end

"No device has sub-groups of fewer items."
const NARROWEST = 8

"""
The `op` of the `x` of all earlier items of the group. Only the first `count` items have an `x`, and
only those but the first get a result. There must be a barrier between two calls from one place.
"""
@inline function total_before(op::Op, x::T, count::Int = GROUP_ITEMS)::T where {Op, T}
    totals = oneLocalArray(T, GROUP_ITEMS ÷ NARROWEST)
    lane, own, width = get_sub_group_local_id(), get_sub_group_id(), get_max_sub_group_size()
    takes_part, running, reach = get_local_id() <= count, x, 1
    while reach < width
        earlier = sub_group_shuffle(running, lane - reach)
        takes_part & (lane > reach) && (running = convert(T, op(earlier, running)))
        reach *= 2
    end
    lane == width && @inbounds totals[own] = running
    before = sub_group_shuffle(running, lane - 1)
    barrier(LOCAL_MEM_FENCE)
    takes_part & (own > 1) || return before
    total = @inbounds totals[1]
    for k in 2:(own - 1)
        total = convert(T, op(total, @inbounds totals[k]))
    end
    return lane > 1 ? op(total, before) : total
end

"`total_before` for counts, which is zero in the first item."
@inline function count_before(count::T)::T where {T <: Integer}
    before = total_before(+, count)
    return ifelse(get_local_id() == 1, zero(T), before)
end
