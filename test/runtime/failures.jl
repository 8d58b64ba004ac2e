# A kernel's exception follows the data that it spoiled, to whichever task reads that.

using oneAPIRs, Random, Test
using oneAPIRs: KernelException

include("../support/child.jl")
include("../support/streams.jl")

spoiled(B = oneL0.DeviceBuffer) = sqrt.(oneVector{Float32, B}([1, -4, 9]))

"What `f` returns or throws in a new task."
function in_new_task(f)
    task = Threads.@spawn try
        f()
    catch exception
        exception
    end
    return fetch(task)
end

function overrun_kernel(a)
    a[length(a) + 1] = 1
    return
end

in_all_settings("a result from a task that has finished throws, once") do
    y = fetch(Threads.@spawn spoiled())
    @test_throws "DomainError" sum(y)
    @test Array(y)[[1, 3]] == [1, 3]
    @test isnothing(synchronize())
end

in_all_settings("a task that reads only sound data is thrown nothing") do
    older, input = oneArray([1.0f0]), oneArray([-1.0f0])
    y = sqrt.(input)
    newer = input .+ older
    @test in_new_task(() -> (value.((older, input, newer)), synchronize())) == ((1, -1, 0), nothing)
    @test in_new_task(() -> Array(y)) isa KernelException
    @test_throws KernelException synchronize()
    @test Array(y) isa Vector{Float32}
end

in_all_settings("every way to a value throws first") do
    replayed(y) = (z = similar(y); oneAPIRs.replay(oneAPIRs.capture(() -> z .= y)); z)
    queued(y) = (
        z = similar(y);
        @oneapi(queue = oneAPIRs.oneStream(), affine_kernel(z, y, 1, 0));
        z
    )
    derivations = (identity, copy, y -> y .+ 1, y -> view(y, 3:3), cumsum, replayed, queued)
    y = spoiled()
    @test_throws KernelException synchronize()
    for derive in derivations
        z = in_new_task(() -> derive(y))
        @test in_new_task(() -> Array(z)) isa KernelException
    end
    shared = spoiled(oneL0.SharedBuffer)
    @test_throws KernelException synchronize()
    for look in (a -> a[1], sum, a -> unsafe_wrap(Array, a), a -> a == a, pointer, repr)
        @test in_new_task(() -> look(shared)) isa KernelException
    end
end

in_all_settings("each failure is thrown, and a loop of like ones once") do
    x, first, second = cell(), spoiled(), spoiled()
    foreach(_ -> @oneapi(overrun_kernel(x)), 1:100)
    @test_throws "DomainError" Array(second)
    @test_throws "DomainError" Array(first)
    @test_throws "BoundsError" synchronize()
    @test value(x) == 0
end

in_all_settings("a task that was thrown it by another stream can read on") do
    x, queue = cell(), oneAPIRs.oneStream()
    for wait_for_it in (() -> synchronize(queue), () -> synchronize(oneAPIRs.record_event(queue)))
        @oneapi queue = queue overrun_kernel(x)
        @test_throws "BoundsError" wait_for_it()
        @test value(x) == 0 && isnothing(synchronize(queue))
    end
end

in_all_settings("an array is sound again once all of it is replaced") do
    sound = oneArray(Float32[2, 2, 2])
    for overwrite! in (y -> y .= sound, y -> y .= 2, y -> copyto!(y, [2, 2, 2]))
        y = spoiled()
        @test_throws KernelException synchronize()
        y[1:2] .= 0
        y .= y .* 0
        @test in_new_task(() -> Array(y)) isa KernelException
        overwrite!(y)
        @test in_new_task(() -> Array(y)) == [2, 2, 2]
    end
end

@testset "so it is after the other operations that write every element" begin
    for overwrite! in (rand!, y -> circshift!(y, oneArray(Float32[1, 2, 3]), 1))
        y = spoiled()
        @test_throws KernelException synchronize()
        reverse!(y)
        rand!(view(y, 1:2))
        @test in_new_task(() -> Array(y)) isa KernelException
        overwrite!(y)
        @test in_new_task(() -> Array(y)) isa Vector{Float32}
    end
end

@testset "a function that always throws spoils what it was meant to write" begin
    unwritten(_) = error("not written yet")
    in_place!(a) = (a[1] = unwritten(a[1]); nothing)
    x = cell()
    @oneapi in_place!(x)
    @test_throws "not written yet" value(x)
end

@testset "memory stays flat when a million launches fail" begin
    output = julia_output(
        """
        using oneAPIRs
        resident() = parse(Int, split(read("/proc/self/statm", String))[2]) * 4096 / 2^20
        input, kept = oneArray([-1f0]), oneArray([0f0])
        function fail(launches)
            for _ in 1:(launches ÷ 2)
                temporary = sqrt.(input)
                kept .+= temporary .* sqrt.(input)
                oneAPIRs.unsafe_free!(temporary)
            end
            GC.gc()
            return resident()
        end
        sizes = [fail(100_000) for _ in 1:12]
        println(sizes[12] - sizes[2] < 20)
        print(count(_ -> try synchronize(); false catch; true end, 1:10) in 1:2)
        """;
        env = WITHOUT_LOADER,
    )
    @test output == "true\ntrue"
end

@testset "streams that printed and were dropped hold little memory" begin
    output = julia_output(
        """
        using oneAPIRs
        greet() = (oneAPIRs.@print("."); nothing)
        greet_on_new_streams(n) = foreach(_ -> @oneapi(queue = oneAPIRs.oneStream(), greet()), 1:n)
        greet_on_new_streams(1)
        before = Sys.maxrss()
        greet_on_new_streams(1000)
        println((Sys.maxrss() - before) / 2^20 < 250)
        """;
        env = WITHOUT_LOADER,
    )
    @test output == "true\n" * "."^1001
end
