# How many work-items a launch has, and the one call that hands it to the runtime.

"What `groups=` and `items=` take: a count, or one for each of up to three dimensions."
const LaunchSize = Union{Integer, NTuple{1, Integer}, NTuple{2, Integer}, NTuple{3, Integer}}

three_dims(counts::LaunchSize)::Dims{3} = Internals.fill_to_length(
    map(Int, (counts...,)),
    1,
    Val(3),
)

@noinline function three_dims(@nospecialize(counts))
    throw(ArgumentError(
        "`groups` and `items` take an integer or a tuple of up to three, not $counts",
    ))
end

"So many groups of so many work-items."
struct Groups
    groups::Dims{3}
    items::Dims{3}

    Groups(groups, items) = new(three_dims(groups), three_dims(items))
end

"At least so many work-items, in any groups, each of which handles about `work` elements."
struct Extent
    items::Dims{3}
    work::Int
end

# The runtime's groups suit light work-items. A CPU's core takes a whole group, so heavy ones need
# smaller groups to reach every core.
const LIGHT_WORK = 16
const CPU_GROUP_WORK = 1 << 16

function cpu_groups(shape::Extent, max_items::Int)::Groups
    budget = prevpow(2, clamp(CPU_GROUP_WORK ÷ shape.work, min(16, max_items), max_items))
    rows = min(shape.items[1], budget)
    items = (rows, min(shape.items[2], budget ÷ rows), 1)
    return Groups(map(cld, shape.items, items), items)
end

"Launch `kernel` with the bytes of `block` as its arguments."
@inline function launch_block(stream::oneStream, kernel::NativeKernel, shape, block::B) where {B}
    # This is compiled for every new kernel, so it skips the layers of `Ref` and `unsafe_convert`.
    memory = Base.RefValue{B}(block)
    start = @ccall jl_value_ptr(memory::Any)::Ptr{Cvoid}
    GC.@preserve memory launch_block(stream, kernel, shape, start, Core.sizeof(B))
    return
end

@noinline function launch_block(
    stream::oneStream,
    kernel::NativeKernel,
    shape::Groups,
    block::Ptr,
    bytes::Int,
)
    return launch(stream, kernel, shape.groups, shape.items, block, bytes)
end

@noinline function launch_block(
    stream::oneStream,
    kernel::NativeKernel,
    shape::Extent,
    block::Ptr,
    bytes::Int,
)
    if shape.work > LIGHT_WORK && stream.device.is_cpu
        return launch_block(stream, kernel, cpu_groups(shape, kernel.max_items), block, bytes)
    end
    return launch_over(stream, kernel, shape.items, block, bytes)
end

# `queue=` is a stream, or `nothing` for the task's own.
@noinline chosen_stream(::Nothing)::oneStream = task_stream()
chosen_stream(queue::oneStream)::oneStream = queue

@noinline function chosen_stream(@nospecialize(queue))
    throw(ArgumentError("`queue` takes a oneStream or a ZeCommandQueue, not a $(typeof(queue))"))
end
