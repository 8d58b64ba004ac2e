# Launching SPIR-V that our compiler did not make.

using oneAPIRs, Test

# reverse_and_add(global int *a, int x, local int *scratch), for one group.
const SOURCE = """
    OpCapability Addresses
    OpCapability Kernel
    OpCapability Int64
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %main "reverse_and_add" %local_id %local_size
    OpDecorate %local_id BuiltIn LocalInvocationId
    OpDecorate %local_size BuiltIn WorkgroupSize
    %void = OpTypeVoid
    %int = OpTypeInt 32 0
    %long = OpTypeInt 64 0
    %long3 = OpTypeVector %long 3
    %input = OpTypePointer Input %long3
    %global = OpTypePointer CrossWorkgroup %int
    %local = OpTypePointer Workgroup %int
    %signature = OpTypeFunction %void %global %int %local
    %one = OpConstant %long 1
    %group = OpConstant %int 2
    %fence = OpConstant %int 272
    %local_id = OpVariable %input Input
    %local_size = OpVariable %input Input
    %main = OpFunction %void None %signature
    %a = OpFunctionParameter %global
    %x = OpFunctionParameter %int
    %scratch = OpFunctionParameter %local
    %entry = OpLabel
    %ids = OpLoad %long3 %local_id
    %i = OpCompositeExtract %long %ids 0
    %sizes = OpLoad %long3 %local_size
    %n = OpCompositeExtract %long %sizes 0
    %last = OpISub %long %n %one
    %mirror = OpISub %long %last %i
    %own = OpInBoundsPtrAccessChain %global %a %i
    %there = OpInBoundsPtrAccessChain %local %scratch %mirror
    %here = OpInBoundsPtrAccessChain %local %scratch %i
    %old = OpLoad %int %own
    OpStore %there %old
    OpControlBarrier %group %group %fence
    %swapped = OpLoad %int %here
    %new = OpIAdd %int %swapped %x
    OpStore %own %new
    OpReturn
    OpFunctionEnd
    """

const Scratch = oneDeviceArray{Int32, 1, oneAPIRs.AS.Workgroup}
const Parameters = Tuple{oneArray{Int32}, Int32, Scratch}

mktempdir() do folder
    tools = readchomp(`$(joinpath(pkgdir(oneAPIRs), "deps", "setup")) spirv-tools`)
    path = joinpath(folder, "kernel.spv")
    assembler = `$(joinpath(tools, "bin", "spirv-as")) --target-env spv1.0 -o $path -`
    run(pipeline(assembler; stdin = IOBuffer(SOURCE)))

    @testset "arrays, values and local memory arrive" begin
        a = oneArray(Int32.(1:6))
        kernel = zefunction(path, "reverse_and_add", Parameters)
        kernel(view(a, 2:5), 10, 4; items = 4)
        @test Array(a) == [1, 15, 14, 13, 12, 6]
        @test oneAPIRs.launch_configuration(kernel) >= 4
        @test_throws TypeError kernel(oneArray([1]), 10, 1)
        @test_throws "takes 3 arguments" kernel(a)

        raw = zefunction(read(path), "reverse_and_add", Tuple{oneL0.ZePtr{Int32}, Int32, Scratch})
        GC.@preserve a raw(pointer(a), 0, 2; items = 2)
        @test Array(a)[1:2] == [15, 1]
    end

    @testset "what cannot be loaded is refused" begin
        @test_throws "absent" zefunction(path, "absent", Parameters)
        @test_throws "String" zefunction(path, "reverse_and_add", Tuple{String})
        @test_throws SystemError zefunction(joinpath(folder, "none.spv"), "k", Parameters)
        @test_throws r"SPIR-V|module"i zefunction(read(path)[1:50], "reverse_and_add", Parameters)
    end
end
