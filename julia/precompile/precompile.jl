# Fills the package image, so that a new process compiles little but its own expressions.
#
# Nothing here runs on a device or loads the library. Host code is compiled from its types, and
# kernels are taken as far as their serialised IR. This comes after every method of the package,
# since a later one could invalidate what has been compiled.

include("kernels.jl")
include("programs.jl")
include("sealing.jl")

# Whatever is compiled stays in the image and is checked at every load, so this part is interpreted.
module Precompile

    using ..Internals: Internals

    Internals.Experimental.@compiler_options compile = min infer = false

    using ..oneAPIRs
    using ..oneAPIRs: AS, oneStream
    using ..oneAPIRs.Launch: Groups
    using ..oneAPIRs.Runtime: Allocation, NativeKernel, oneEvent
    using ..oneAPIRs.Compiler: precompile_kernel
    using ..oneAPIRs.Runtime: destroy
    using ..oneAPIRs.oneArrays: map_by_columns, map_by_strips, map_cartesian_fours
    using ..KernelWorkload: cooperating!, indexing!, maths!
    using ..Workload: Mat, Vec, expressions, launches

    array_type(T, N) = oneArray{T, N, oneL0.DeviceBuffer}

    function runtime()
        # Reached only through callbacks, finalizers, dynamic calls or the top level.
        precompile(oneAPIRs.Runtime.wake, (UInt,))
        precompile(oneAPIRs.Runtime.free!, (Allocation,))
        for resource in (oneStream, NativeKernel, oneEvent)
            precompile(destroy, (resource,))
        end
        for f in Any[
                device,
                flush!,
                synchronize,
                oneAPIRs.functional,
                oneAPIRs.Runtime.library,
                oneAPIRs.stats,
                Base.AsyncCondition,
            ]
            precompile(f, ())
        end
        precompile(synchronize, (oneStream,))
        precompile(oneAPIRs.Runtime.shut_down, (Cint,))
        precompile(oneAPIRs.Compiler.compile_kernel, (DataType, oneAPIRs.Compiler.Features, String))
        precompile(oneAPIRs.Compiler.print_record, (IOBuffer, Vector{Any}))
        precompile(oneAPIRs.Runtime.write_output, (IO, Vector{UInt8}))
        return
    end

    # At the top level each call is compiled by itself, so each part of a launch gets an entry point.
    function launching()
        precompile(oneAPIRs.Launch.expand_launch, (Vector{Any},))
        precompile(oneAPIRs.Launch.kernel_name, (Nothing, Bool))
        precompile(kernel_convert, (Function,))
        for groups in (Int, Dims{2}, Dims{3}), items in (Int, Dims{2}, Dims{3})
            precompile(Groups, (groups, items))
        end
        precompile(launches, (Vec, Mat))
        precompile(oneAPIRs.oneArrays.is_device_array, (DataType,))
        for count in 1:3, outlines in Iterators.product(ntuple(_ -> (Dims{1}, Dims{2}), count)...)
            precompile(oneAPIRs.oneArrays.common_axes, (Tuple{outlines...},))
        end
        return
    end

    function basics(T, N)
        A, sizes = array_type(T, N), Dims{N}.parameters
        precompile(oneArray, (Array{T, N},))
        precompile(oneArray{T}, (UndefInitializer, sizes...))
        precompile(oneAPIRs.zeros, (Type{T}, sizes...))
        precompile(oneAPIRs.ones, (Type{T}, sizes...))
        precompile(fill!, (A, T))
        precompile(kernel_convert, (T,))
        precompile(lastindex, (A, Int))
        foreach(
            S -> precompile(oneAPIRs.oneArrays.convert_destination, (array_type(S, N),)),
            (T, Bool),
        )
        precompile(oneAPIRs.oneArrays.unaliased_array, (A, A))
        precompile(getindex, (A, array_type(Bool, N)))
        for f in Any[Array, collect, copy, similar, kernel_convert, lastindex, length, size, sum]
            precompile(f, (A,))
        end
        return
    end

    function operations(T)
        V, M, Run = array_type(T, 1), array_type(T, 2), UnitRange{Int}
        for A in (V, M), reduction in (sum, maximum, minimum)
            precompile(reduction, (A,))
            precompile(reduction, (Function, A))
        end
        for A in (V, M)
            precompile(
                oneAPIRs.oneArrays.show_on_screen,
                (typeof(Internals.print_array), IOContext{IOBuffer}, A),
            )
        end
        precompile(Internals.kwcall, (@NamedTuple{dims::Int}, typeof(sum), M))
        # A broadcast at the top level begins with one such call for each innermost operation.
        for A in (V, M), f in (+, -, *, /), operands in Any[
                (A, A),
                (A, T),
                (T, A),
                (A, Int),
                (Int, A),
            ]
            precompile(Broadcast.broadcasted, (typeof(f), operands...))
        end
        precompile(getindex, (V, Run))
        for indices in ((Run, Colon), (Colon, Run), (Run, Run), (Int, Colon), (Colon, Int))
            precompile(getindex, (M, indices...))
        end
        return
    end

    # A long scan is reached by dynamic calls, once for the elements and once for their totals.
    function running_sums(T)
        precompile(cumsum, (array_type(T, 1),))
        for S in (T, oneAPIRs.oneArrays.scan_partial(+, T))
            V = array_type(S, 1)
            work = (V, Type{S}, oneAPIRs.oneArrays.FlatReader{V}, oneAPIRs.oneArrays.Lines, Nothing)
            precompile(oneAPIRs.oneArrays.scan_in_parallel!, (typeof(Internals.add_sum), work...))
        end
        return
    end

    # So is a long mask on a GPU.
    function long_masks(T)
        input, flags = oneAPIRs.oneArrays.FlatReader{array_type(T, 1)}, array_type(Bool, 1)
        for N in 1:2
            precompile(oneAPIRs.oneArrays.gather_tiles, (input, Type{T}, flags, array_type(T, N)))
        end
        return
    end

    function own_kernels(T)
        vector, matrix, cube = (oneDeviceArray{T, N, AS.CrossWorkgroup} for N in 1:3)
        precompile_kernel(Tuple{typeof(indexing!), vector, matrix, cube, Int32})
        precompile_kernel(Tuple{typeof(cooperating!), vector})
        T <: AbstractFloat && precompile_kernel(Tuple{typeof(maths!), vector})
        return
    end

    "The argument types with which `launcher` has been compiled, from its argument `first` on."
    function launched_types(launcher, first)
        found = Any[]
        for specialization in Internals.specializations(only(methods(launcher)))
            types = specialization.specTypes
            Base.isdispatchtuple(types) && push!(found, types.parameters[(first + 1):end])
        end
        return found
    end

    "Infer every kernel that the host code compiled so far can launch."
    function launched_kernels()
        for call in launched_types(oneAPIRs.Launch.launch_converted, 4)
            precompile_kernel(Tuple{call...})
        end
        for (kernels, Args) in launched_types(
                oneAPIRs.Launch.kernel_slots,
                1,
            ), kernel in kernels.parameters
            # These run only on large arrays, which a first result seldom has.
            kernel.instance in (map_by_columns, map_by_strips, map_cartesian_fours) && continue
            precompile_kernel(Tuple{kernel, Args.parameters...})
        end
        return
    end

    # Julia builds an image's code for the newest world, and again for the early world in which its own
    # compiler runs. Our interpreter does not exist there, so the second copy of inference would be dead
    # code, and a third of the work. This stands in for Julia's entry to inference while it writes the image.
    infer_for_image(request...) = Internals.typeinf_ext_toplevel(request...)
    function infer_for_image(methods::Vector{Any}, worlds::Vector{UInt}, trim::UInt8)
        return Internals.typeinf_ext_toplevel(methods, [maximum(worlds)], trim)
    end

    if Internals.generating_output(true)
        runtime()
        launching()
        for T in (Float32, Float64, Int32, Int64)
            foreach(N -> basics(T, N), 1:2)
            own_kernels(T)
        end
        foreach(operations, (Float32, Float64))
        foreach(A -> precompile(expressions, (A,)), (Vec, Mat))
        running_sums(Float32)
        long_masks(Float32)
        launched_kernels()
        oneAPIRs.Sealing.seal_image()
        @ccall jl_set_typeinf_func(infer_for_image::Any)::Cvoid
    end

end
