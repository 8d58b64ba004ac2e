# The software's own cost, on the null device. Nothing runs there, so the check is on the counts.

using oneAPIRs
using oneAPIRs.Runtime: @checked, @resumable, Handle, Progress

include("sampling.jl")

const COUNT = 20_000

add_number(a, x) = (@inbounds a[get_global_id()] += x; nothing)
add_checked(a, x) = (a[get_global_id()] += x; nothing)
add_array(a, b) = (@inbounds a[get_global_id()] += b[get_global_id()]; nothing)

vector() = oneAPIRs.zeros(Float32, 64)

with_number(a, count::Int) = foreach(i -> @oneapi(items = 64, add_number(a, Float32(i))), 1:count)

with_checks(a, count::Int) = foreach(i -> @oneapi(items = 64, add_checked(a, Float32(i))), 1:count)

function with_array(a, b, count::Int)
    for _ in 1:count
        @oneapi items = 64 add_array(a, b)
        a, b = b, a
    end
end

broadcasts(a, count::Int) = foreach(i -> a .+= Float32(i), 1:count)

function lock_pairs(mutex::ReentrantLock, count::Int)
    for _ in 1:(10 * count)
        lock(mutex)
        unlock(mutex)
    end
end

function allocations(stream, count::Int)
    memory = Ref{UInt64}()
    for _ in 1:count
        @resumable oneapi_memory_allocate(
            stream::Handle,
            0::UInt32,
            1024::UInt64,
            8::UInt64,
            memory::Ref{UInt64},
            C_NULL::Ptr{UInt64},
        )
        @checked oneapi_memory_free(memory[]::UInt64)
    end
end

function single_costs(a, b)
    mutex, stream, before = ReentrantLock(), global_stream(), oneAPIRs.stats()
    interleave(
        "ten lock/unlock pairs" => count -> lock_pairs(mutex, count),
        "@oneapi k(a, x)" => count -> with_number(a, count),
        "the same with bounds checks" => count -> with_checks(a, count),
        "@oneapi k(a, b)" => count -> with_array(a, b, count),
        "a .+= x" => count -> broadcasts(a, count),
        "allocate and free, C ABI" => count -> allocations(stream, count);
        rounds = 100,
        count = COUNT,
    )
    counts = map(-, oneAPIRs.stats(), before)
    counts.launches == 4 * 101 * COUNT && counts.driver_allocations <= 1 ||
        error("wrong counts: $counts")
    heap = @allocated (
        with_checks(a, COUNT);
        with_number(a, COUNT);
        with_array(a, b, COUNT);
        broadcasts(a, COUNT)
    )
    heap == 0 || error("launches allocated $heap bytes")
end

function many_streams(count::Int)
    return map(1:count) do _
        stream, a = oneAPIRs.oneStream(), vector()
        @oneapi queue = stream add_number(a, 1.0f0)
        stream
    end
end

function many_kernels(a, count::Int)
    signature = Tuple{typeof(add_number), typeof(kernel_convert(a)), Float32}
    (; spirv, name, parameters, indirect) = oneAPIRs.Compiler.compile(signature, true)
    block = oneAPIRs.Compiler.argument_block(add_number, kernel_convert(a), 1.0f0)
    return map(1:count) do _
        kernel = oneAPIRs.Runtime.NativeKernel(device(), spirv, name, parameters, indirect)
        oneAPIRs.Launch.launch_block(global_stream(), kernel, oneAPIRs.Launch.Groups(1, 1), block)
        kernel
    end
end

function costs_in_a_crowd(a)
    crowds = [
        "launch alone" => () -> [],
        "launch among 10,000 arrays" => () -> [fill!(vector(), 1) for _ in 1:10_000],
        "launch among 1,000 streams" => () -> many_streams(1000),
        "launch among 10,000 kernels" => () -> many_kernels(a, 10_000),
    ]
    samples = [Float64[] for _ in crowds]
    for _ in 1:5, (taken, (_, gather)) in zip(samples, crowds)
        GC.gc()
        crowd = gather()
        GC.@preserve crowd append!(
            taken,
            [nanoseconds(n -> with_number(a, n), COUNT) for _ in 1:20],
        )
    end
    foreach(report, first.(crowds), samples)
end

"Work that shares nothing. It shows what a second thread can gain while both may be on one core."
function private_work(count::Int)
    table = Dict(key => 0 for key in 1:16)
    foreach(i -> table[1 + i % 16] += 1, 1:(16 * count))
    all(==(count), values(table)) || error("wrong counts: $table")
end

function costs_on_threads(arrays)
    on_threads(work, threads) = count -> Threads.@threads :static for thread in 1:2
        thread <= threads && work(thread, count ÷ threads)
    end
    launches(thread, count) = with_number(arrays[thread], count)
    control(_, count) = private_work(count)
    interleave(
        "launch, one thread" => on_threads(launches, 1),
        "launch, two threads at once" => on_threads(launches, 2),
        "plain Julia, one thread" => on_threads(control, 1),
        "plain Julia, two threads" => on_threads(control, 2);
        rounds = 30,
        count = 20 * COUNT,
    )
end

single_costs(vector(), vector())
costs_on_threads([vector(), vector()])
costs_in_a_crowd(vector())
