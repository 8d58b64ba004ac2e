# Timing and profiling by the device's clock.

"Time stamps around some work of this task's stream."
struct Stopwatch
    stream::oneStream
    stamps::Allocation
end

function start_stopwatch()::Stopwatch
    watch = Stopwatch(task_stream(), Allocation(HostBuffer, 2 * sizeof(UInt64), sizeof(UInt64)))
    stamp(watch, 0)
    return watch
end

stamp(watch::Stopwatch, offset::Int)::Nothing = @checked oneapi_memory_timestamp(
    watch.stream::Handle,
    watch.stamps::Handle,
    offset::UInt64,
)

function stop_stopwatch(watch::Stopwatch)::Float64
    stamp(watch, sizeof(UInt64))
    synchronize(watch.stream)
    start, stop = unsafe_load(Ptr{NTuple{2, UInt64}}(host_pointer(watch.stamps)))
    free!(watch.stamps)
    (; timestamp_bits, tick_ns) = watch.stream.device.info
    return ((stop - start) & (typemax(UInt64) >> (64 - timestamp_bits))) * tick_ns / 1.0e9
end

"""
    oneAPIRs.@elapsed expression

The seconds that this task's stream takes from the start of `expression` to the end of the work
that it queued, by the device's clock. It waits for that work.
"""
macro elapsed(expression)
    return quote
        watch = start_stopwatch()
        $(esc(expression))
        stop_stopwatch(watch)
    end
end

"""
    oneAPIRs.@time expression

Evaluate `expression`, print its [`@elapsed`](@ref) time, its launches and submissions, and what it
allocated on the device and on the host, and return its value. The counts are those of the whole
process.
"""
macro time(expression)
    return quote
        watch = start_stopwatch()
        before, host_before = stats(), Internals.gc_num()
        value = $(esc(expression))
        host = Internals.GC_Diff(Internals.gc_num(), host_before)
        flush!(watch.stream)
        counts = map(-, stats(), before)
        print_time(stdout, stop_stopwatch(watch), counts, host)
        value
    end
end

function print_time(io::IO, seconds::Float64, counts::Stats, host::Internals.GC_Diff)::Nothing
    describe(place, count, bytes) = "$count $place allocations: $(Internals.format_bytes(bytes))"
    work = "$(counts.launches) launches in $(counts.submissions) submissions"
    on_device = describe("device", counts.allocations, counts.allocated_bytes)
    on_host = describe("host", Internals.gc_alloc_count(host), host.allocd)
    return println(io, Internals.writefixed(seconds, 6), " seconds ($work; $on_device; $on_host)")
end

"""
    oneAPIRs.@profile [trace = path] expression

Evaluate `expression`, wait for the work that any task queued meanwhile on this task's device, and
print the device's time by kernel, the submissions by reason, and the waits. Return the value.

With `trace`, also write a file for Perfetto or `chrome://tracing`, which shows each stream's
operations and batches, the reason for each submission, and the waits.

Each operation gets a time stamp before and after it, so small kernels run slower than usual.
"""
macro profile(words...)
    options = isempty(words) ? () : Base.front(words)
    is_trace(option) = Meta.isexpr(option, :(=), 2) && option.args[1] === :trace
    length(words) in (1, 2) && all(is_trace, options) ||
        throw(ArgumentError("@profile takes an expression, perhaps after `trace = path`"))
    path = isempty(options) ? nothing : esc(options[1].args[2])
    return :(profile(() -> $(esc(last(words))), $path))
end

function profile(f, path::Union{Nothing, AbstractString})
    # Opened first, so that a bad path does not cost the run.
    trace = isnothing(path) ? nothing : open(path, "w")
    dev = device()
    try
        @checked oneapi_profile_begin(ordinal(dev)::UInt32)
        try
            return f()
        finally
            end_profile(dev, trace)
        end
    finally
        isnothing(trace) || close(trace)
    end
end

function end_profile(dev::oneDevice, trace::Union{Nothing, IO})::Nothing
    table, json = Ref{Cstring}(), Ref{Cstring}()
    @checked gc_safe oneapi_profile_end(
        ordinal(dev)::UInt32,
        table::Ptr{Cstring},
        (isnothing(trace) ? Ptr{Cstring}(0) : json)::Ptr{Cstring},
    )
    isnothing(trace) || write(trace, take_string(json[]))
    print(take_string(table[]))
    return
end
