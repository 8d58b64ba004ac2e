# Reducing a whole array to one value, with as few launches as will do.
#
# A value for the host comes with no copy: the last pass writes its partial results to host memory,
# and the host folds them. On a GPU a small pass lasts as long as its longest chain of loads, so there
# each work-item reads little, and each group combines its items' results in a *tree*.

"The most partial results that the host folds. More take it longer than another launch would."
const HOST_PARTIALS = 2048
"The items of a full tree, which has four branches at each level, and the bytes of its largest result."
const TREE_LEVELS, TREE_ITEMS, TREE_BYTES = 4, 4^4, 64

# Only Base's own operators run on the host. Any other may need the device.
host_share(op, ::Type{T}) where {T} = is_commutative(op, T) ? HOST_PARTIALS : 1

"Fold `n > 0` elements, and bring the result to the host."
@inline function fold_all(input::R, op::Op, ::Type{T}, n::Int)::T where {R, Op, T}
    pass = plan_total(n, is_commutative(op, T), sizeof(T), true)
    return take_total(op, total_pass!(op, total_results(T, pass, host_share(op, T)), input, pass))
end

@noinline function plan_total(n::Int, commutes::Bool, bytes::Int, is_first::Bool)::Pass
    tune = tuning()
    commutes && tune.trees && bytes <= TREE_BYTES ||
        return plan_pass(Lines(1, n, 1), commutes, is_first)
    width = min(n, TREE_ITEMS)
    rows, leftover = divrem(n, width)
    is_last = !is_first && n <= HOST_PARTIALS
    depth = is_last ? rows : clamp(cld(n, tune.items), 1, tune.depth)
    parts = cld(rows, depth)
    return Pass(width, depth, rows, leftover, parts, n, parts, Lines(1, parts, 1))
end

@inline function total_pass!(op::Op, results::AbstractVector, input::R, pass::Pass) where {Op, R}
    GC.@preserve op results input begin
        block = kernel_convert((op, results, input, pass))
        stream, kernel = pass_kernel(kernel_slots((reduce_pass, reduce_in_trees), block), pass)
        if has_trees(pass)
            launch_block(stream, kernel, Groups(pass.parts, pass.width), block)
        else
            launch_block(stream, kernel, covering(pass), block)
        end
    end
    return results
end

has_trees(pass::Pass)::Bool = pass.result_slab < pass.parts * pass.width

@noinline function pass_kernel((plain, in_trees)::NTuple{2, KernelSlot}, pass::Pass)
    stream = task_stream()
    return stream, find_kernel(has_trees(pass) ? in_trees : plain, stream.device, nothing)
end

function reduce_in_trees(op, results::AbstractVector{T}, input, pass::Pass) where {T}
    totals, lane, part = oneLocalArray(T, TREE_ITEMS), get_local_id(1), get_group_id(1)
    total::T = fold_part(op, T, input, pass, lane, part - 1, 0)
    @inbounds for level in 1:TREE_LEVELS
        step = TREE_ITEMS >> 2level
        lane <= 4step && (totals[lane] = total)
        barrier(LOCAL_MEM_FENCE)
        for branch in 1:3
            other = lane + branch * step
            lane <= step && other <= pass.width && (total = op(total, totals[other]))
        end
    end
    lane == 1 && @inbounds results[part] = total
    return
end

"Room for the results of `pass`: in host memory if there are at most `share`, and else on the device."
@noinline function total_results(::Type{T}, pass::Pass, share::Int) where {T}
    dims = (pass.result_slab,)
    memory = pass.result_slab <= share ?
        allocate_elements(HostBuffer, T, dims) :
        allocate_elements(DeviceBuffer, T, dims)
    return oneVector{T, AbstractBuffer}(whole_window(memory), dims)
end

# Apart from `fold_all`, so that it is compiled once for all that is read.
@noinline function take_total(op::Op, results::oneVector{T})::T where {Op, T}
    while length(results) > host_share(op, T)
        pass, partial = plan_total(length(results), is_commutative(op, T), sizeof(T), false),
            results
        results = total_pass!(op, total_results(T, pass, host_share(op, T)), reader(partial), pass)
        unsafe_free!(partial)
    end
    start = Ptr{T}(host_read_pointer(allocation(results)))
    total = GC.@preserve results begin
        is_commutative(op, T) ? fold_on_host(op, start, 1, length(results)) : unsafe_load(start)
    end
    unsafe_free!(results)
    return total
end

# Base's `reduce` lets the compiler regroup a sum, so its bits would depend on Julia's options.
function fold_on_host(op::Op, start::Ptr{T}, first::Int, last::Int)::T where {Op, T}
    if last - first >= SHALLOW
        middle = (first + last) >> 1
        left = fold_on_host(op, start, first, middle)
        return op(left, fold_on_host(op, start, middle + 1, last))
    end
    total::T = unsafe_load(start, first)
    for i in (first + 1):last
        total = op(total, unsafe_load(start, i))
    end
    return total
end

"Stands for the results of a last pass, and stores `finish` of the only one in `dest`."
struct Finishing{T, F, A <: AbstractVector} <: AbstractVector{T}
    finish::F
    dest::A
end

Finishing{T}(finish::F, dest::A) where {T, F, A} = Finishing{T, F, A}(finish, dest)

Base.size(::Finishing) = (1,)
Base.setindex!(last::Finishing, total, ::Int) = @inbounds last.dest[1] = last.finish(total)

"Fold `n > 0` elements, and store `finish` of the result in `dest`."
function fold_into!(
    finish::F,
    dest::oneArray,
    input,
    op::Op,
    ::Type{T},
    n::Int,
    is_first::Bool = true,
) where {F, Op, T}
    pass = plan_total(n, is_commutative(op, T), sizeof(T), is_first)
    if pass.result_slab == 1
        parts = (kernel_convert(finish), convert_destination(flat(dest)))
        GC.@preserve finish dest total_pass!(op, Finishing{T}(parts...), input, pass)
    else
        results = total_pass!(op, pass_results(T, DeviceBuffer, pass), input, pass)
        fold_into!(finish, dest, reader(results), op, T, length(results), false)
        unsafe_free!(results)
    end
    return dest
end
