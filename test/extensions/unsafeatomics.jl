using oneAPIRs, Test

include("../support/kernels.jl")
include("../support/optional.jl")

if has_packages("UnsafeAtomics")
    using UnsafeAtomics: UnsafeAtomics as UA

    function update!(a)
        T, i = eltype(a), get_global_id()
        UA.add!(pointer(a, 1), T(1))
        UA.max!(pointer(a, 2), T(i), UA.monotonic)
        UA.cas!(pointer(a, 3), T(0), T(9)).success && UA.sub!(pointer(a, 4), T(1), UA.acq_rel)
        if i == 1
            UA.store!(pointer(a, 5), T(5), UA.release)
            UA.fence()
            a[6] = UA.load(pointer(a, 5), UA.acquire) + UA.xchg!(pointer(a, 5), T(7))
            a[7] = last(UA.modify!(pointer(a, 8), (old, x) -> old + 2x, T(3)))
        end
        return nothing
    end

    @testset "on a device pointer to $T" for T in (Int8, Int32, Float32)
        @test result_of(update!, zeros(T, 8); items = 100) == [100, 100, 9, -1, 7, 10, 6, 6]
    end

    @testset "only an ordering beyond monotonic costs fences" begin
        add!(a, order) = (UA.add!(pointer(a), 1, order); nothing)
        fences(order) = count(
            "OpMemoryBarrier",
            sprint(io -> @device_code_spirv io = io result_of(add!, [0], order)),
        )
        @test fences.((UA.monotonic, UA.acquire, UA.release, UA.seq_cst)) == (0, 1, 1, 2)
    end
end
