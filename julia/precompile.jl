# A workload that fills the package image, so that a new process compiles little but its own kernel.
#
# Nothing here runs on a device or loads the library. Host code is compiled from its types, and
# kernels are taken as far as their serialised IR.

module Workload

    using ..oneAPIRs

    const Vec = oneVector{Float32, oneL0.DeviceBuffer}
    const Mat = oneMatrix{Float32, oneL0.DeviceBuffer}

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

end

# Whatever is compiled stays in the image and is checked at every load, so this part is interpreted.
module Precompile

    Base.Experimental.@compiler_options compile = min infer = false

    using Base.Broadcast: Broadcasted
    using ..oneAPIRs
    using ..oneAPIRs: AS, Allocation, FlatReader, Groups, NativeKernel, Pass, oneEvent, oneStream
    using ..oneAPIRs: destroy, map_flat, precompile_kernel, reduce_pass
    using ..Workload: Mat, Vec, arithmetic, launches, scale!, smooth!

    if Base.generating_output()
        # Reached only through callbacks, finalizers or the top level.
        precompile(oneAPIRs.wake, (UInt,))
        precompile(oneAPIRs.free!, (Allocation,))
        for resource in (oneStream, NativeKernel, oneEvent)
            precompile(destroy, (resource,))
        end
        for f in Any[
                device,
                flush!,
                synchronize,
                oneAPIRs.functional,
                oneAPIRs.library,
                oneAPIRs.shut_down,
                oneAPIRs.stats,
                Base.AsyncCondition,
            ]
            precompile(f, ())
        end
        precompile(synchronize, (oneStream,))

        # At the top level each call is compiled by itself, so each part of a launch gets an entry point.
        precompile(oneAPIRs.expand_launch, (Vector{Any},))
        precompile(oneAPIRs.kernel_name, (Nothing, Bool))
        precompile(kernel_convert, (Function,))
        for groups in (Int, Dims{2}, Dims{3}), items in (Int, Dims{2}, Dims{3})
            precompile(Groups, (groups, items))
        end

        for T in (Float32, Float64, Int32, Int64), N in 1:2
            A, sizes = oneArray{T, N, oneL0.DeviceBuffer}, Dims{N}.parameters
            precompile(oneArray, (Array{T, N},))
            precompile(oneArray{T}, (UndefInitializer, sizes...))
            precompile(oneAPIRs.zeros, (Type{T}, sizes...))
            precompile(oneAPIRs.ones, (Type{T}, sizes...))
            precompile(fill!, (A, T))
            precompile(kernel_convert, (T,))
            for f in Any[Array, collect, copy, similar, kernel_convert, length, size, sum]
                precompile(f, (A,))
            end
        end
        precompile(launches, (Vec, Mat))
        precompile(arithmetic, (Vec,))
        precompile(arithmetic, (Mat,))

        Line = oneDeviceVector{Float32, AS.CrossWorkgroup}
        Sheet = oneDeviceMatrix{Float32, AS.CrossWorkgroup}
        precompile_kernel(Tuple{typeof(scale!), Line, Line, Float32})
        precompile_kernel(Tuple{typeof(smooth!), Sheet, Sheet})
        precompile_kernel(Tuple{
            typeof(reduce_pass),
            typeof(Base.add_sum),
            Line,
            FlatReader{Line},
            Pass,
        })
        for A in (Line, Sheet)
            Style, Axes = Broadcast.DefaultArrayStyle{ndims(A)}, NTuple{ndims(A), Base.OneTo{Int}}
            Scaled = Broadcasted{Style, Nothing, typeof(*), Tuple{Float32, A}}
            Source = Broadcasted{Style, Axes, typeof(+), Tuple{A, Scaled}}
            precompile_kernel(Tuple{typeof(map_flat), A, Source})
        end
    end

end
