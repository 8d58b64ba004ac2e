# How many work-items a launch has, and the one call that hands it to the runtime.

"What `groups=` and `items=` take: a count, or one for each of up to three dimensions."
const LaunchSize = Union{Integer, NTuple{1, Integer}, NTuple{2, Integer}, NTuple{3, Integer}}

three_dims(counts::LaunchSize)::Dims{3} = Base.fill_to_length(map(Int, (counts...,)), 1, Val(3))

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

"At least so many work-items, in groups of the runtime's choice."
struct Extent
    items::Dims{3}
end

"Launch `kernel` with the bytes of `block` as its arguments."
@inline function submit(stream::oneStream, kernel::NativeKernel, shape, block::B) where {B}
    memory = Ref(block)
    GC.@preserve memory submit(stream, kernel, shape, pointer_from_objref(memory), sizeof(B))
    return
end

@noinline function submit(
    stream::oneStream,
    kernel::NativeKernel,
    shape::Groups,
    block::Ptr,
    bytes::Int,
)
    return launch(stream, kernel, shape.groups, shape.items, block, bytes)
end

@noinline function submit(
    stream::oneStream,
    kernel::NativeKernel,
    shape::Extent,
    block::Ptr,
    bytes::Int,
)
    return launch_over(stream, kernel, shape.items, block, bytes)
end

# `queue=` is a stream, or `nothing` for the task's own.
chosen_stream(::Nothing)::oneStream = task_stream()
chosen_stream(queue::oneStream)::oneStream = queue

@noinline function chosen_stream(@nospecialize(queue))
    throw(ArgumentError("`queue` takes a oneStream or a ZeCommandQueue, not a $(typeof(queue))"))
end
