# `AbstractGPUArray` and the setting for scalar indexing, with a stand-in for GPUArraysCore.jl.

using oneAPIRs, Test

include("../support/child.jl")

const STAND_IN = """
    module GPUArraysCore
    abstract type AbstractGPUArray{T, N} <: DenseArray{T, N} end
    abstract type AbstractGPUArrayStyle{N} <: Broadcast.AbstractArrayStyle{N} end
    @enum ScalarIndexing ScalarAllowed ScalarDisallowed
    const requested_scalar_indexing = Ref{Any}(nothing)
    allowscalar(yes::Bool) = (requested_scalar_indexing[] = yes ? ScalarAllowed : ScalarDisallowed; nothing)
    allowscalar(f) = task_local_storage(f, :ScalarIndexing, ScalarAllowed)
    end
    """

"Run `code` in a process that can load the stand-in, and that keeps what it precompiles to itself."
function with_stand_in(code::String, flags::String...)
    return mktempdir() do folder
        source = mkpath(joinpath(folder, "GPUArraysCore", "src"))
        write(joinpath(source, "GPUArraysCore.jl"), STAND_IN)
        write(
            joinpath(source, "..", "Project.toml"),
            "name = \"GPUArraysCore\"\nuuid = \"$(oneAPIRs.oneArrays.GPU_ARRAYS_CORE.uuid)\"",
        )
        setup = "pushfirst!(DEPOT_PATH, $(repr(mkpath(joinpath(folder, "depot"))))); push!(LOAD_PATH, $(repr(folder)))"
        return run_julia("$setup; $code"; flags = ["-O0", flags...])
    end
end

@testset "the supertypes are GPUArraysCore's if it is there" begin
    code = """
        using oneAPIRs, GPUArraysCore
        style = Broadcast.BroadcastStyle(oneVector{Int, oneL0.DeviceBuffer})
        print(oneArray <: GPUArraysCore.AbstractGPUArray, style isa GPUArraysCore.AbstractGPUArrayStyle)
        """
    result = with_stand_in(code, "--compiled-modules=no", "--compile=min")
    @test result.out == "truetrue" && !occursin("set_preferences!", result.err)
end

@testset "its setting holds for our arrays, and an image that lacks it is reported" begin
    result = with_stand_in(
        """
        using oneAPIRs, GPUArraysCore
        a = oneArray([7])
        read() = try a[1] catch; 0 end
        print(read(), GPUArraysCore.allowscalar(read))
        GPUArraysCore.allowscalar(true)
        print(read())
        oneAPIRs.allowscalar(false)
        print(read(), oneAPIRs.allowscalar(read))
        """,
    )
    @test startswith(result.out, "07707")
    is_stale = supertype(oneVector{Int, oneL0.DeviceBuffer}) === DenseVector{Int}
    @test occursin("set_preferences!(oneAPIRs, \"GPUArraysCore\" => true)", result.err) == is_stale
end
