# A workload that fills the package image, so that a new process compiles little but its own kernel.
#
# Nothing here runs on a device or loads the library. Host code is compiled from its types, and
# kernels are taken as far as their serialised IR.

module Workload

using Base.Broadcast: broadcasted, instantiate
using ..oneAPIRs
using ..oneAPIRs: AS, FlatReader, Pass, map_flat, precompile_kernel, reduce_pass

const Vec = oneVector{Float32, oneL0.DeviceBuffer}
const Mat = oneMatrix{Float32, oneL0.DeviceBuffer}

on_device(::Type{<:oneArray{T, N}}) where {T, N} = oneDeviceArray{T, N, AS.CrossWorkgroup}

function scale!(y, x, factor)
    i = get_global_id()
    if i <= length(y)
        @inbounds y[i] += factor * x[i]
    end
    return
end

function smooth!(new, old)
    i, j = get_global_id(1), get_global_id(2)
    m, n = size(old)
    if 1 < i < m && j <= n
        beside = old[i, max(j - 1, 1)] + old[i, min(j + 1, n)]
        new[i, j] = (old[i - 1, j] + old[i + 1, j] + beside) / 4
    end
    return
end

function launches(x::Vec, u::Mat)
    @oneapi items = 64 groups = cld(length(x), 64) scale!(similar(x), x, 2.0f0)
    kernel = @oneapi launch = false smooth!(u, u)
    kernel(similar(u), u; items = (16, 16), groups = cld.(size(u), 16))
    return oneAPIRs.launch_configuration(kernel)
end

function arithmetic(a::oneArray)
    b = a .* 2.0f0 .+ a
    b .+= 0.5f0 .* a
    return sum(b), sum(abs2, b), maximum(b)
end

# At the top level each call is compiled by itself, so each gets an entry point.
function precompile_transfers(::Type{T}, N::Int) where {T}
    A, indices = oneArray{T, N, oneL0.DeviceBuffer}, ntuple(_ -> Int, N)
    precompile(oneArray, (Array{T, N},))
    precompile(oneArray{T}, (UndefInitializer, indices...))
    foreach(f -> precompile(f, (Type{T}, indices...)), (oneAPIRs.zeros, oneAPIRs.ones))
    foreach(
        f -> precompile(f, (A,)),
        (Array, collect, copy, similar, kernel_convert, length, size, sum),
    )
    precompile(fill!, (A, T))
    precompile(kernel_convert, (T,))
    return
end

function precompile_launch_parts()
    precompile(oneAPIRs.expand_launch, (Vector{Any},))
    for groups in (Int, Dims{2}, Dims{3}), items in (Int, Dims{2}, Dims{3})
        precompile(oneAPIRs.Groups, (groups, items))
    end
    precompile(kernel_convert, (Function,))
    precompile(oneAPIRs.kernel_name, (Nothing, Bool))
    precompile(synchronize, ())
    return
end

function precompile_kernels()
    vector, matrix = on_device(Vec), on_device(Mat)
    precompile_kernel(Tuple{typeof(scale!), vector, vector, Float32})
    precompile_kernel(Tuple{typeof(smooth!), matrix, matrix})
    precompile_kernel(Tuple{
        typeof(reduce_pass),
        typeof(Base.add_sum),
        vector,
        FlatReader{vector},
        Pass,
    })
    for A in (Vec, Mat)
        a = on_device(A)(ntuple(zero, ndims(A)), UInt(0))
        source = instantiate(broadcasted(+, a, broadcasted(*, 1.0f0, a)))
        precompile_kernel(Tuple{typeof(map_flat), typeof(a), typeof(source)})
    end
    return
end

if Base.generating_output()
    precompile_launch_parts()
    for T in (Float32, Float64, Int32, Int64), N in 1:2
        precompile_transfers(T, N)
    end
    precompile(launches, (Vec, Mat))
    precompile(arithmetic, (Vec,))
    precompile(arithmetic, (Mat,))
    precompile_kernels()
end

end
