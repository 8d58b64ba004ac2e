# Reducing a whole array to one value, with as few launches as will do.
#
# A value for the host comes with no copy: the last pass writes its partial results to host memory,
# and the host folds them. A value that stays on the device is finished by one group.

"The most partial results that the host folds. More take it longer than another launch would."
const HOST_PARTIALS = 1024
"A GPU folds this many rows in about the time that a further launch takes."
const GPU_SHALLOW = 128

# Only Base's own operators run on the host. Any other may need the device.
host_share(op, ::Type{T}) where {T} = is_commutative(op, T) ? HOST_PARTIALS : 1

"Fold `n > 0` elements, and bring the result to the host."
@inline function fold_all(input::R, op::Op, ::Type{T}, n::Int)::T where {R, Op, T}
    pass = plan_total(n, is_commutative(op, T), true)
    return take_total(op, fold_pass!(op, total_results(T, pass, host_share(op, T)), input, pass))
end

@noinline function plan_total(n::Int, interleave::Bool, is_first::Bool)::Pass
    rows = cld(n, HOST_PARTIALS)
    least = interleave && SHALLOW < rows <= GPU_SHALLOW ? rows : SHALLOW
    return plan_pass(Lines(1, n, 1), interleave, is_first, least)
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
        pass, partial = plan_total(length(results), is_commutative(op, T), false), results
        results = fold_pass!(op, total_results(T, pass, host_share(op, T)), reader(partial), pass)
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

"The most items in the group that finishes a reduction."
const LAST_GROUP = 256

"Fold `n > 0` elements with the commutative `op`, and store `finish` of the result in `dest`."
function fold_into!(finish::F, dest::oneArray, input, op::Op, ::Type{T}, n::Int) where {F, Op, T}
    # The group never reads `input` itself: Intel's LTS compiler gets a tree after strided reads wrong.
    pass, tune = plan_pass(Lines(1, n, 1), true, true), tuning()
    results = fold_pass!(op, pass_results(T, DeviceBuffer, pass), input, pass)
    count = length(results)
    if count > tune.width * 2SHALLOW
        fold_into!(finish, dest, reader(results), op, T, count)
    else
        GC.@preserve finish dest results begin
            block = (convert_destination(flat(dest)), kernel_convert((finish, op, results))...)
            stream, (slot,) = task_stream(), kernel_slots((fold_in_group,), block)
            kernel = find_kernel(slot, stream.device, nothing)
            items = min(count, tune.width, LAST_GROUP, kernel.max_items)
            submit(stream, kernel, Groups(1, items), block)
        end
    end
    unsafe_free!(results)
    return dest
end

function fold_in_group(dest, finish, op, results::AbstractVector{T}) where {T}
    totals, lane, width = oneLocalArray(T, LAST_GROUP), get_local_id(1), get_local_size(1)
    rows, leftover = quotient_remainder(length(results), width)
    at(row) = @inbounds results[row * width + lane]
    @inbounds totals[lane] = fold_rows(op, T, at, 0, rows, rows + (lane <= leftover))
    for level in 1:trailing_zeros(LAST_GROUP)
        barrier(LOCAL_MEM_FENCE)
        half = LAST_GROUP >> level
        if lane <= half && lane + half <= width
            @inbounds totals[lane] = op(totals[lane], totals[lane + half])
        end
    end
    lane == 1 && @inbounds dest[1] = finish(totals[1])
    return
end
