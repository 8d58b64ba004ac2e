# What a launch through KernelAbstractions costs beside one through `@oneapi`. The null device runs
# nothing, so there the figures are the software's alone.
#
#     ONEAPI_DEVICE=null deps/julia --project=ENVIRONMENT benchmarks/kernelabstractions.jl

using KernelAbstractions: @index, @kernel
using oneAPIRs

const LAUNCHES = 1024
const ROUNDS = 500

function plain!(a)
    @inbounds a[get_global_id()] += 1
    return
end

@kernel function portable!(a)
    i = @index(Global, Cartesian)
    @inbounds a[i] += 1
end

function nanoseconds(launch::F, a::oneArray) where {F}
    start = time_ns()
    foreach(_ -> launch(a), 1:LAUNCHES)
    elapsed = time_ns() - start
    synchronize()
    return elapsed / LAUNCHES
end

function main()
    backend, vector, cube = oneAPIBackend(),
        oneAPIRs.zeros(Int32, 256),
        oneAPIRs.zeros(Int32, 8, 8, 4)
    static, grouped = portable!(backend, 256, 256), portable!(backend, 256)
    cases = [
        ("@oneapi", a -> @oneapi(items = 256, plain!(a)), vector),
        ("static sizes", a -> static(a), vector),
        ("static group", a -> grouped(a; ndrange = size(a)), vector),
        ("open group", a -> portable!(backend)(a; ndrange = size(a)), vector),
        ("open group, 3-D", a -> portable!(backend)(a; ndrange = size(a)), cube),
    ]
    # The cases take turns, so that a busy moment does not fall on one alone.
    times = [nanoseconds(launch, a) for (_, launch, a) in cases, _ in 1:ROUNDS]
    best = round.(Int, minimum(times; dims = 2))
    println("device: ", device().name)
    for ((name, _, _), time) in zip(cases, best)
        println(rpad(name, 18), lpad(time, 6), " ns a launch, ", time - best[1], " ns more")
    end
    return
end

main()
