# `@oneapi`, `zefunction` and the kernel objects that they return.

using oneAPIRs, Test

function record_shape!(out)
    if get_global_linear_id() == 1
        for d in 1:3
            out[d], out[3 + d] = get_num_groups(d), get_local_size(d)
        end
    end
    return
end

function add!(a, x)
    i = get_global_id()
    i <= length(a) && (a[i] += x)
    return
end

function add_size!(a, ::Type{T}) where {T}
    a[1] += sizeof(T)
    return
end

@testset "groups and items" begin
    out = oneAPIRs.zeros(Int, 6)
    @oneapi record_shape!(out)
    @test Array(out) == [1, 1, 1, 1, 1, 1]
    @oneapi groups = Int32(3) items = (0x02, 4) record_shape!(out)
    @test Array(out) == [3, 1, 1, 2, 4, 1]
    groups, items = (2, 3, 4), (5,)
    @oneapi groups items record_shape!(out)
    @test Array(out) == [2, 3, 4, 5, 1, 1]
    @oneapi groups = 0 record_shape!(out)
    @test Array(out) == [2, 3, 4, 5, 1, 1]
    for bad in (1.5, (), (1, 1, 1, 1), [1])
        @test_throws "an integer or a tuple" @oneapi items = bad record_shape!(out)
    end
end

@testset "each expression is evaluated once, and arguments may be splatted" begin
    a, seen = oneAPIRs.zeros(Int, 2), Symbol[]
    note(name, value) = (push!(seen, name); value)
    @oneapi items = note(:items, 2) note(:f, add!)(note(:a, a), note(:x, 5))
    @test seen == [:items, :f, :a, :x]
    @oneapi add!((a, 1)...)
    @oneapi add_size!(a, Int16)
    @test Array(a) == [8, 5]
end

@testset "mistakes in the macro are named" begin
    for (mistake, message) in (
            :(@oneapi) => "function call",
            :(@oneapi items = 1 f) => "function call",
            :(@oneapi threads = 1 f()) => "no keyword `threads`",
            :(@oneapi items = 1 items = 2 f()) => "twice",
            :(@oneapi launch = maybe f()) => "literal",
            :(@oneapi launch = false items = 1 f()) => "the kernel's call",
            :(@oneapi f(x; y = 1)) => "no keyword arguments",
        )
        @test_throws message macroexpand(@__MODULE__, mistake)
    end
    @test_throws MethodError @oneapi add!()
    @test_throws "`queue` takes" @oneapi queue = 1 add!(oneArray([1]), 1)
end

@testset "a kernel object runs when it is called" begin
    a = oneAPIRs.zeros(Int, 4)
    kernel = @oneapi launch = false name = "bump" always_inline = true add!(a, 1)
    @test Array(a) == [0, 0, 0, 0]
    kernel(a, 1; items = 2, groups = 2)
    kernel(a, 2.0)
    zefunction(add!, Tuple{typeof(kernel_convert(a)), Int})(a, 10; items = 2)
    @test Array(a) == [13, 11, 1, 1]
    @test startswith(repr(kernel), "kernel bump(")
    @test_throws "takes 2 arguments" kernel(a)
    @test_throws InexactError kernel(a, 0.5)

    items = oneAPIRs.launch_configuration(kernel)
    b = oneAPIRs.zeros(Int, items)
    kernel(b, 1; items)
    @test Array(b) == ones(items)
    @test_throws string(items) kernel(b, 1; items = items + 1)
end

@testset "a kernel object keeps the arrays that its function captured" begin
    copier(source) = @oneapi launch = false (dest -> (dest[1] = source[1]; nothing))(source)
    kernel, dest = copier(oneArray([7])), oneArray([0])
    GC.gc()
    foreach(_ -> oneAPIRs.fill(-1, 1), 1:10)
    kernel(dest)
    @test Array(dest) == [7]
end

@testset "queue= chooses the stream" begin
    a, stream = oneAPIRs.zeros(Int, 1), oneAPIRs.oneStream()
    kernel = @oneapi queue = stream add!(a, 1)
    kernel(a, 2; queue = oneL0.ZeCommandQueue(context(), device()))
    @test Array(a) == [3]
    @oneapi queue = stream add_size!(oneVector{Int}(), Int16)
    @test_throws "BoundsError" synchronize(stream)
end

@testset "a launch allocates nothing" begin
    a, m = oneAPIRs.zeros(Float32, 8), oneAPIRs.zeros(Float32, 8, 8)
    kernel, stream = (@oneapi launch = false add!(a, 1.0f0)), oneAPIRs.oneStream()
    for launch in (
            (a, m) -> (@oneapi items = 8 add!(a, 1.0f0)),
            (a, m) -> (@oneapi queue = stream name = "named" add!(a, 1.0f0)),
            (a, m) -> (@oneapi add_size!(a, Int16)),
            (a, m) -> (@oneapi add!(view(m', 2:3, :), 1.0f0)),
            (a, m) -> (@oneapi (() -> add!(m, a[1]))()),
            (a, m) -> kernel(a, 1; items = 8),
            (a, m) -> a .= a.^2 .* 0.0f0,
            (a, m) -> m .+= a',
        )
        repeatedly(f, a, m) = foreach(_ -> f(a, m), 1:100)
        measure(f, a, m) = (synchronize(); synchronize(stream); @allocated repeatedly(f, a, m))
        measure(launch, a, m)
        @test measure(launch, a, m) == 0
        @test isconcretetype(only(Base.return_types(launch, typeof.((a, m)))))
    end
    synchronize(stream)
end
