# What programs and packages that were written for oneAPI.jl expect.

using oneAPIRs, oneAPIRs.oneL0, Test
using oneAPIRs: clz, ctz, mad, popcount, rsqrt

include("../support/kernels.jl")

@testset "the names that the manual calls the same are public" begin
    page = read(joinpath(pkgdir(oneAPIRs), "docs", "from-oneapi.md"), String)
    table = match(r"## The same(.*?)##"s, page)[1]
    quoted = eachmatch(r"`(oneL0\.)?(@?[\w!]+)[^`]*`", table)
    is_public((prefix, name)) = Base.ispublic(isnothing(prefix) ? oneAPIRs : oneL0, Symbol(name))
    @test length(collect(quoted)) > 80
    @test [name.match for name in quoted if !is_public(name)] == []
end

@testset "properties" begin
    dev = device()
    @test dev isa ZeDevice && only(drivers()) isa ZeDriver && context() isa ZeContext
    @test dev in devices(only(drivers()))
    about, compute, code = properties(dev), compute_properties(dev), module_properties(dev)
    @test about.name == dev.name && about.subdeviceId === nothing
    @test (about.type == oneL0.ZE_DEVICE_TYPE_CPU) == dev.is_cpu
    @test is_integrated() == !iszero(about.flags & oneL0.ZE_DEVICE_PROPERTY_FLAG_INTEGRATED)
    @test is_integrated() || !dev.is_cpu
    @test about.numSlices * about.numSubslicesPerSlice == dev.compute_units
    @test (compute.maxTotalGroupSize, compute.maxSharedLocalMemory) ==
        (dev.max_items, dev.local_memory)
    @test (compute.maxGroupCountX, compute.maxGroupCountY, compute.maxGroupCountZ) == dev.max_groups
    @test maximum(compute.subGroupSizes) == dev.sub_group_size
    @test !iszero(code.flags & oneL0.ZE_DEVICE_MODULE_FLAG_FP64) == dev.has_float64
    @test !iszero(code.fp64flags) == dev.has_float64 && code.spirvVersionSupported >= v"1.2"
    @test sum(memory -> memory.totalSize, memory_properties(dev)) == dev.info.memory
    @test api_version(driver()) >= v"1.3" && properties(driver()).uuid != about.uuid
    @test_throws "has no field" oneAPIRs.Runtime.field(dev, :device, :colour)
end

@testset "the constants are those of Level Zero's header" begin
    prefix = readchomp(`$(joinpath(pkgdir(oneAPIRs), "deps", "setup")) headers`)
    header = read(joinpath(prefix, "include", "level_zero", "ze_api.h"), String)
    function stated(name)
        bit, number = match(Regex("\\b$name = (ZE_BIT\\()?(\\d+)"), header)
        return isnothing(bit) ? parse(Int, number) : 1 << parse(Int, number)
    end
    constants = filter(name -> getglobal(oneL0, name) isa Integer, names(oneL0))
    # An old header lacks the flag for in-order queues.
    filter!(name -> contains(header, "$name = "), constants)
    @test length(constants) >= 28
    @test getglobal.(Ref(oneL0), constants) == stated.(constants)
end

@testset "a queue takes Level Zero's flags" begin
    queue(arguments...; options...) = ZeCommandQueue(context(), device(), arguments...; options...)
    ordered = queue(;
        flags = oneL0.ZE_COMMAND_QUEUE_FLAG_IN_ORDER,
        priority = oneL0.ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH,
    )
    a = oneArray([0])
    @oneapi queue = ordered (a -> (a[1] = 5; nothing))(a)
    oneL0.synchronize(ordered)
    @test Array(a) == [5]
    @test_throws "not a combination" queue(; flags = 64)
    @test_throws "not a queue's priority" queue(; priority = 3)
    @test_throws "asynchronous" queue(; mode = oneL0.ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS)
    @test_throws "must be 1" queue(2)
end

@testset "OpenCL's arithmetic" begin
    function compute!(out, x, n)
        out[1] = (rsqrt(x), rsqrt(-x), rsqrt(Float16(x)), mad(x, x, x), clz(n), ctz(n), popcount(n))
        return nothing
    end
    T = Tuple{Float32, Float32, Float16, Float32, UInt8, UInt8, UInt8}
    root, negative, rest... = only(result_of(compute!, Vector{T}(undef, 1), 4.0f0, 0x1c))
    @test root ≈ 0.5 && isnan(negative) && rest == (0.5, 20, 3, 2, 3)
    @test (rsqrt(4.0), clz(0x1c)) === (0.5, 0x03)
end

@testset "powermod, for $T" for T in (Int8, UInt64, Int128)
    cases = [
        (x, p, m)
        for x in T[0, 7, typemin(T) + 1, typemax(T) - 2], p in [
            0,
            1,
            77,
            -3,
            typemax(Int),
            typemin(Int),
        ]
        for m in (T <: Signed ? T[1, 13, -13, typemax(T)] : T[1, 13, typemax(Int)])
        if p >= 0 || gcd(big(x), m) == 1
    ]
    expected = [powermod(big(x), big(p), abs(big(m))) for (x, p, m) in cases]
    @test Array(splat(powermod).(oneArray(cases))) == mod.(expected, last.(cases))
end

@testset "@show prints each expression once, and gives the last value" begin
    function describe!(out, x)
        out[1] = oneAPIRs.@show x (out[2] += 2)
        return nothing
    end
    out = oneArray([0, 1])
    @test printed_by(() -> run_kernel(describe!, out, 1.5f0)) == "x = 1.500000\nout[2] += 2 = 3\n"
    @test Array(out) == [3, 3]
end

"A module of LLVM's assembly, whose entry does `more` besides stating an assumption."
assembly(more) = """
    declare void @llvm.assume(i1)
    define void @hint(i8 %flag) alwaysinline {
        %holds = trunc i8 %flag to i1
        call void @llvm.assume(i1 %holds)
        $more
        ret void
    }"""

@eval assume(x::Bool) = Base.llvmcall(($(assembly("")), "hint"), Nothing, Tuple{Bool}, x)
@eval assume_and_order(x::Bool) = Base.llvmcall(
    $(assembly("fence seq_cst"), "hint"),
    Nothing,
    Tuple{Bool},
    x,
)
assume_directly(x::Bool) = ccall("llvm.assume", llvmcall, Cvoid, (Bool,), x)

@testset "a hint to LLVM is dropped, and nothing else of its assembly" begin
    halve!(a, hint) = (hint(a[1] > 0); a[1] ÷= 2; nothing)
    @test result_of(halve!, [6], assume) == result_of(halve!, [6], assume_directly) == [3]
    @test_throws oneAPIRs.InvalidIRError result_of(halve!, [6], assume_and_order)
    @test_throws "This is an `llvmcall`" result_of(halve!, [6], assume_and_order)
end

on_device() = 1
oneAPIRs.@device_override on_device() = oneAPIRs.Device.@intrinsic(get_sub_group_id()::UInt32)

@testset "reflection sees the device's methods" begin
    @test oneAPIRs.return_type(on_device, Tuple{}) === UInt32
    @test oneAPIRs.return_type(identity, Tuple{Union{Int, Char}}) === Union{Int, Char}
    @test last(only(oneAPIRs.code_typed(on_device, ()))) === UInt32
    @test contains(sprint(oneAPIRs.code_warntype, on_device, Tuple{}), "Body::UInt32")
    @test contains(sprint(oneAPIRs.code_spirv, sin, Tuple{Float32}), r"OpExtInst.* sin ")
end

@testset "reflection on launches" begin
    a = oneArray([0])
    store!(a, x) = (a[1] = x; nothing)
    @test contains(string(only(@device_code_lowered @oneapi store!(a, 1))), "setindex!")
    mktempdir() do dir
        @device_code dir = dir @oneapi store!(a, 2)
        @test readdir(dir) == "julia_store__1." .* ["lowered.jl", "spv", "spvasm", "typed.jl"]
    end
    @test Array(a) == [2]

    unstable!(a) = (x = Base.inferencebarrier(1); a[1] = x + 1; nothing)
    shown = IOBuffer()
    io = IOContext(shown, :color => true)
    @test_throws oneAPIRs.KernelError @device_code_warntype io = io @oneapi unstable!(a)
    @test contains(String(take!(shown)), "  x\e[91m\e[1m::Any")
end

# Intel's long-term compiler has given wrong sums for reductions that read far apart and then combine
# through local memory. docs/intel.md says why ours are held to be safe there.
@testset "an Intel GPU's reductions use no local memory, barrier or shuffle" begin
    arrays, a = oneAPIRs.oneArrays, oneArray(ones(Int32, 70, 300))
    text = Base.ScopedValues.with(arrays.TUNING => arrays.gpu_tuning(device(); trees = false)) do
        sprint(io -> @device_code_spirv io = io (sum(a; dims = 2), sum(transpose(a))))
    end
    @test contains(text, "OpIAdd") && !contains(text, r"\bWorkgroup\b|Barrier|Shuffle|OpGroup")
end
