# Intel's GPU compiler accepts kernels that use every kind of instruction that we emit.

using oneAPIRs, Test
using oneAPIRs: GLOBAL_MEM_FENCE, LOCAL_MEM_FENCE

include("../support/kernels.jl")

const DRY_GPU = joinpath(pkgdir(oneAPIRs), "deps", "dry-gpu")
const TABLE = ntuple(i -> Int16(i^2), 100)

function integers!(a, wide)
    i = get_global_id()
    x, y = a[i], wide[i]
    bits = count_ones(x) + leading_zeros(x) + trailing_zeros(y) + bswap(x) + (x >> i)
    a[i] = Base.checked_mul(x, x ÷ a[1]) + mod(bits, 7) % eltype(a)
    wide[i] = y * y ÷ x + TABLE[i]
    return nothing
end

function maths!(a, z)
    i = get_global_id()
    x = a[i]
    a[i] = sin(x) + tanpi(x) + asinh(x) + exp10(x) + log1p(x) + cbrt(x) + hypot(x, a[1]) + x^x
    a[1] = max(round(x), mod(x, 3), fma(x, x, x), atan(x, a[2]), oftype(x, trunc(Int, x)))
    z[i] = sqrt(z[i]) / z[1]
    return nothing
end

function cooperate!(a)
    t, shared = get_local_id(), oneLocalArray(eltype(a), 64)
    shared[t] = a[t]
    for round in 1:get_num_groups(2)
        barrier(LOCAL_MEM_FENCE | GLOBAL_MEM_FENCE)
        oneAPIRs.@atomic shared[round] += sub_group_shuffle(a[t], get_sub_group_size())
        oneAPIRs.@atomic a[round] = max(a[round], shared[t])
        sub_group_barrier(LOCAL_MEM_FENCE)
    end
    return nothing
end

@noinline bump!(cell, x) = x > 0 ? (cell[] += x) : nothing

function values!(p, many)
    cell = Ref(unsafe_load(p))
    unsafe_store!(p, something(bump!(cell, many[get_group_id(3)]), rand(1:9)))
    oneAPIRs.@println("got ", cell[], " and ", randn(Float32))
    return nothing
end

function emulating!(a, r)
    i = get_global_id()
    a[i] = r[i] + last(a[1]:a[2]) + hash(a[i]) % Int8
    return nothing
end

kernel(f, types...) = Tuple{typeof(f), types...}

const KERNELS = [
    [kernel(integers!, DeviceVector{T}, DeviceVector{Int128}) for T in (Int8, UInt16, Int64)]
    [kernel(maths!, DeviceVector{T}, DeviceVector{Complex{T}}) for T in (Float16, Float32)]
    [kernel(cooperate!, DeviceVector{T}) for T in (Int8, Int32, UInt64, Float16, Float32)]
    kernel(emulating!, DeviceVector{Float32}, typeof(0.0f0:1.0f0))
    kernel(values!, Ptr{Int}, NTuple{100, Int32})
]

const FLOAT64_KERNELS = [
    kernel(maths!, DeviceVector{Float64}, DeviceVector{ComplexF64}),
    kernel(cooperate!, DeviceVector{Float64}),
]

"What ocloc says if it fails, or an empty string."
function complaint(gpu::String, spirv::Vector{UInt8})::String
    return mktempdir() do dir
        write(joinpath(dir, "kernel.spv"), spirv)
        command = Cmd(`$DRY_GPU $gpu ocloc compile -spirv_input -file kernel.spv`; dir)
        log = IOBuffer()
        return success(pipeline(command; stdout = log, stderr = log)) ?
            "" :
            "failed: $(String(take!(log)))"
    end
end

# Intel's compiler comes from Debian, for x86-64 only.
const HAVE_OCLOC = success(`$DRY_GPU tgllp ocloc --help`)

@testset "$gpu" for (gpu, float64) in ("tgllp" => false, "pvc" => true)
    for signature in (float64 ? [KERNELS; FLOAT64_KERNELS] : KERNELS)
        spirv = spirv_of(signature; float64)
        @test complaint(gpu, spirv) == "" skip = !HAVE_OCLOC
    end
end
