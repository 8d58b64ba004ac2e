using KernelAbstractions: KernelAbstractions as KA, @groupsize, @index, @kernel, @ndrange, CPU
using KernelAbstractions.NDIteration: DynamicSize, StaticSize

include("../../support/child.jl")

const BACKEND = oneAPIBackend()

@kernel function locate!(places)
    linear = @index(Global, Linear)
    group = @index(Group, Linear)
    item = @index(Local, Linear)
    place = @index(Global, NTuple)
    group_place = @index(Group, NTuple)
    item_place = @index(Local, NTuple)
    sizes = (@groupsize()..., @ndrange()...)
    places[place...] = (linear, group, item, place..., group_place..., item_place..., sizes...)
end

"Every index of every item, when `sizes` are given to the kernel and `options` to its call."
function located(backend, range::Dims{N}, sizes...; options...) where {N}
    places = KA.allocate(backend, NTuple{3 + 5N, Int}, range)
    locate!(backend, sizes...)(places; options...)
    return Array(places)
end

"The same, from the definition of the indices."
function expected_places(range::Dims{N}, items::Dims{N}) where {N}
    return map(CartesianIndices(range)) do index
        group, item = fld1.(Tuple(index), items), mod1.(Tuple(index), items)
        groups = LinearIndices(cld.(range, items))
        linear = LinearIndices(range)[index], groups[group...], LinearIndices(items)[item...]
        return (linear..., Tuple(index)..., group..., item..., items..., range...)
    end
end

@kernel function add!(a, ::Type{T}, f) where {T}
    i = @index(Global)
    a[i] += f(one(T))
end

add_now!(kernel, a) = kernel(a, Int32, abs; ndrange = length(a))

@testset "indices of $ndrange in groups of $workgroupsize" for (ndrange, workgroupsize) in (
        ((70,), (32,)),
        ((7, 9), (4, 2)),
        ((5, 4, 7), (2, 4, 3)),
        ((3, 2, 5, 3), (2, 1, 2, 2)),
    )
    @test located(BACKEND, ndrange; ndrange, workgroupsize) ==
        expected_places(ndrange, workgroupsize)
end

@testset "sizes may be static, dynamic or left open" begin
    ndrange, expected = (7, 9), expected_places((7, 9), (4, 1))
    @test located(BACKEND, ndrange, 4; ndrange) == expected
    @test located(BACKEND, ndrange, 4, ndrange) == expected
    @test located(BACKEND, ndrange, DynamicSize(), StaticSize(ndrange); workgroupsize = 4) ==
        expected
    @test located(BACKEND, ndrange; ndrange = Int32.(ndrange)) == expected_places(ndrange, ndrange)

    group(backend) = located(backend, (500,); ndrange = 500)[1][7]
    @test device().compute_units == 1 || group(oneAPIBackend(prefer_blocks = true)) < group(BACKEND)
end

@testset "a range that the device's axes cannot hold is launched flat" begin
    real, ndrange, items = device(), (5, 4, 7), (2, 4, 3)
    narrowed(name) = name === :max_groups ? (1000, 2, 2) : getfield(real, name)
    narrow = typeof(real)(map(narrowed, fieldnames(typeof(real)))...)
    stream = oneAPIRs.oneStream(narrow, :in_order, :normal, true)
    state = oneAPIRs.Runtime.task_state()
    places, own = oneArray{NTuple{18, Int}}(undef, ndrange), oneAPIRs.Runtime.task_stream()
    code = try
        state.stream = stream
        @device_code_typed locate!(BACKEND)(places; ndrange, workgroupsize = items)
    finally
        state.stream = own
    end
    @test occursin("Flat", string(only(code).first.parent))
    @test Array(places) == expected_places(ndrange, items)
end

@testset "an empty range runs nothing, and bad sizes are refused" begin
    a = KA.zeros(BACKEND, Int32, 4)
    launch(sizes...; options...) = add!(BACKEND, sizes...)(a, Int32, abs; options...)
    launch(ndrange = 0)
    launch(ndrange = (3, 0))
    @test_throws "needs an `ndrange`" launch()
    @test_throws "cannot be negative" launch(ndrange = -1)
    @test_throws "cannot be empty" launch(ndrange = 4, workgroupsize = 0)
    @test_throws "more dimensions" launch(ndrange = 4, workgroupsize = (2, 2))
    @test_throws "another group" launch(2; ndrange = 4, workgroupsize = 4)
    @test_throws "another `ndrange`" launch(2, 4; ndrange = 2)
    @test_throws "an integer or a tuple" launch(ndrange = 1:4)
    @test_throws "too large" launch(ndrange = 4, workgroupsize = 2 * device().max_items)
    @test Array(a) == zeros(4)
end

@testset "a kernel can be made with sizes that are known only at run time" begin
    made = [add!(BACKEND, sizes...) for sizes in Any[(), (64,), ((8, 4), (16, 12))]]
    @test KA.workgroupsize.(made) == [DynamicSize, StaticSize{(64,)}, StaticSize{(8, 4)}]
    @test KA.ndrange.(made) == [DynamicSize, DynamicSize, StaticSize{(16, 12)}]
    @test all(kernel -> isconcretetype(fieldtype(typeof(kernel), :f)), made)
end

@testset "a launch allocates nothing" begin
    a = KA.zeros(BACKEND, Int32, 1000)
    for kernel in (add!(BACKEND), add!(BACKEND, 64), add!(BACKEND, 50, 1000))
        add_now!(kernel, a)
        @test ((kernel, a) -> @allocated add_now!(kernel, a))(kernel, a) == 0
    end
    @test Array(a) == fill(6, 1000)
    @test isconst(oneAPIRs, :oneAPIBackend) && KA.get_backend(view(a, 1:2:5)) isa oneAPIBackend
end

@kernel function negate!(a)
    i = @index(Global)
    a[i] = -a[i]
end

@testset "a new kernel reuses the code that plans a launch" begin
    extension = parentmodule(oneAPIBackend)
    shared = only.(methods.((extension.make_plan, extension.fit_plan)))
    copies() = sum(method -> length(collect(Base.specializations(method))), shared)
    before, a = copies(), oneArray(Float32[1, 2])
    negate!(BACKEND)(a; ndrange = 2)
    @test Array(a) == [-1, -2]
    @test copies() == before
end

@testset "a change of priority keeps the order of work, and its errors" begin
    a = KA.zeros(BACKEND, Int32, 4)
    add!(BACKEND)(oneAPIRs.zeros(Int32, 1), Int32, abs; ndrange = 2)
    KA.priority!(BACKEND, :high)
    @test_throws KernelException KA.synchronize(BACKEND)
    add_now!(add!(BACKEND), a)
    KA.priority!(BACKEND, :normal)
    add_now!(add!(BACKEND), a)
    @test Array(a) == fill(2, 4)
    KA.unsafe_free!(a)
    @test_throws "freed" Array(a)
end

@testset "supports_float64 answers for the device" begin
    @test KA.supports_float64(BACKEND) == device().has_float64
    code = """
        using oneAPIRs, KernelAbstractions
        print(KernelAbstractions.supports_float64(oneAPIBackend()))
        """
    env = ["ONEAPI_DEVICE" => "null", "ONEAPI_PORTABLE_PROFILE" => "iris-xe"]
    @test julia_output(code; env) == "false"
end
