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
    calls = (:(@inline f($j)) for j in 0:(N - 1))
    return :(@inline; ($(calls...),))
end
