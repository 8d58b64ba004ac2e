# SIMD.jl's loads and stores inside kernels.

using oneAPIRs, Test

include("../support/optional.jl")

if has_packages("SIMD")
    using SIMD: Vec, vload, vloada, vstore

    function reverse_fours!(a)
        p = pointer(a, 4get_global_id() - 3)
        v = vloada(Vec{4, eltype(a)}, p)
        vstore(Vec(v[4], v[3], v[2], v[1]), p)
        return
    end

    # The last element of the vector lies past the end of `a`.
    function copy_some!(b, a)
        v = vload(Vec{4, eltype(a)}, pointer(a), Vec(true, false, true, false))
        vstore(v, b, 2, Vec(true, true, true, false))
        return
    end

    @testset "$T" for T in (Int8, Float32, Int64)
        a, b = oneArray(T.(1:8)), oneAPIRs.fill(T(9), 5)
        @oneapi items = 2 reverse_fours!(a)
        @test Array(a) == [4, 3, 2, 1, 8, 7, 6, 5]
        @oneapi copy_some!(b, oneArray(T[5, 6, 7]))
        @test Array(b) == [9, 5, 0, 7, 9]
    end

    double_first!(a) = (v = vload(Vec{2, Float32}, a, 1); a[1] = (v + v)[1]; nothing)
    @test_throws "This is an `llvmcall`" @oneapi double_first!(oneAPIRs.ones(Float32, 2))
end
