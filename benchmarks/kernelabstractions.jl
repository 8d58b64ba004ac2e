# What a launch through KernelAbstractions costs beside one through `@oneapi`. The null device runs
# nothing, so there the figures are the software's alone.
#
#     ONEAPI_DEVICE=null deps/julia --project=ENVIRONMENT benchmarks/kernelabstractions.jl

using KernelAbstractions: @index, @kernel
using oneAPIRs

include("launch/sampling.jl")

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

function launch_time(launch::F, a::oneArray)::Float64 where {F}
    time = nanoseconds(count -> foreach(_ -> launch(a), 1:count), LAUNCHES)
    synchronize()
    return time
end

function main()
    backend = oneAPIBackend()
    vector, cube = oneAPIRs.zeros(Int32, 256), oneAPIRs.zeros(Int32, 8, 8, 4)
    static, grouped = portable!(backend, 256, 256), portable!(backend, 256)
    cases = [
        ("@oneapi", a -> @oneapi(items = 256, plain!(a)), vector),
        ("static sizes", a -> static(a), vector),
        ("static group", a -> grouped(a; ndrange = size(a)), vector),
        ("open group", a -> portable!(backend)(a; ndrange = size(a)), vector),
        ("open group, 3-D", a -> portable!(backend)(a; ndrange = size(a)), cube),
    ]
    # The cases take turns, so that a busy moment does not fall on one alone.
    times = [launch_time(launch, a) for (_, launch, a) in cases, _ in 1:ROUNDS]
    row(i) = Row(device().name, first(cases[i]), times[i, :], "@oneapi", times[1, :])
    return print_table(stdout, row.(2:length(cases)))
end

main()
