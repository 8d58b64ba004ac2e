# Which arrays share memory, and when it is released.

using oneAPIRs, Random, Test
using oneAPIRs: unsafe_free!
include("../support/arrays.jl")

"Whether the runtime has been given back `memory`."
function is_released(memory::oneAPIRs.Runtime.Allocation)::Bool
    return try
        oneAPIRs.Runtime.device_pointer(memory)
        false
    catch failure
        failure isa ArgumentError || rethrow()
        true
    end
end

@testset "a view moves with its vector, and a reshape stays" begin
    for change in (a -> deleteat!(a, 5), a -> append!(a, 7:100), a -> pushfirst!(a, 0), popfirst!)
        @test agrees(collect(1:6)) do a
            windows = view(a, 1:3), view(a, 1:2:3), reshape(a, 2, 3), reshape(a, 6)
            change(a)
            fill!(a, 0)
            return windows
        end
    end
    @test agrees(a -> (bytes = reinterpret(UInt8, a); push!(a, 258); bytes), Int16[1])
    @test agrees(A -> (deleteat!(vec(A), 3); A), [1 2; 3 4])
end

@testset "a view of elements that are gone is refused until they are back" begin
    a = oneArray(1:6)
    dense, strided = view(a, 4:6), view(a, 2:2:6)
    resize!(a, 5)
    @test_throws "has shrunk" Array(dense)
    @test_throws "has shrunk" strided .= 0
    push!(a, 9)
    @test Array(dense) == [4, 5, 9] && Array(strided) == [2, 4, 9]

    narrow = oneArray(Int32.(1:6))
    wide = reinterpret(Int64, view(narrow, 1:4))
    popfirst!(narrow)
    @test_throws "no longer aligned" Array(wide)
end

@testset "a view that changes its length leaves its parent alone" begin
    a = oneArray(1:6)
    part = deleteat!(view(a, 2:5), 2)
    @test Array(part) == [2, 4, 5] && Array(a) == 1:6
end

@testset "deepcopy keeps what is shared" begin
    for window in (
            a -> view(a, 2:3),
            a -> view(a, 1:2:5),
            a -> reshape(a, 2, 3),
            a -> reinterpret(Int8, a),
        )
        @test agrees(collect(1:6)) do a
            part, whole = deepcopy((window(a), a))
            fill!(part, 0)
            return a, whole
        end
    end
end

@testset "the last reference releases the memory" begin
    for window in (vec, a -> view(a, 2:3), a -> view(a, :, 2), a -> reinterpret(UInt, a))
        for order in (identity, reverse), pass in (identity, deepcopy)
            a = oneArray([1 2; 3 4])
            first, second = order(pass((a, window(a))))
            memory, before = oneAPIRs.oneArrays.allocation(first), Array(second)
            foreach(unsafe_free!, (first, first))
            @test Array(second) == before
            unsafe_free!(second)
            @test is_released(memory)
        end
    end
    a = oneArray(1:3)
    part, memory = view(a, 1:2), oneAPIRs.oneArrays.allocation(a)
    append!(a, 4:100)
    @test is_released(memory) && Array(part) == 1:2
end

@testset "tasks can take and free views of one array at once" begin
    a = oneArray(1:3)
    memory = oneAPIRs.oneArrays.allocation(a)
    @sync for _ in 1:4
        Threads.@spawn for _ in 1:10_000
            foreach(unsafe_free!, (view(a, 1:2), reshape(a, 1, 3)))
        end
    end
    @test Array(a) == 1:3
    unsafe_free!(a)
    @test is_released(memory)
end

"A random change to a vector of `n` elements."
function random_change(rng, n::Int)
    items, i = rand(rng, Int32, rand(rng, (1, 1, 2, 5, 20))), rand(rng, 1:max(n, 1))
    room, stop = rand(rng, 0:(2n + 9)), rand(rng, i:max(i, min(n, i + 6)))
    growth = [
        a -> append!(a, items),
        a -> push!(a, items[1]),
        a -> prepend!(a, items),
        a -> pushfirst!(a, items[1]),
        a -> insert!(a, i, items[1]),
        a -> copyto!(resize!(a, n + length(items)), n + 1, items, 1, length(items)),
        a -> sizehint!(a, room),
    ]
    others = [
        pop!,
        popfirst!,
        a -> popat!(a, i),
        a -> deleteat!(a, i:stop),
        a -> deleteat!(a, 1:i),
        a -> resize!(a, i),
        a -> append!(a, view(a, i:stop)),
        a -> fill!(a, items[1]),
        a -> sizehint!(a, room; first = true),
    ]
    return rand(rng, n == 0 ? growth : [growth; others])
end

"A random window onto a vector of `n > 0` elements, and the length that it needs the vector to have."
function random_window(rng, n::Int)
    range = UnitRange(minmax(rand(rng, 1:n), rand(rng, 1:n))...)
    return rand(
        rng,
        [
            (a -> view(a, range), last(range)),
            (a -> reshape(view(a, range), 1, :), last(range)),
            (a -> reshape(a, 1, n), 0),
            (a -> reshape(a, n), 0),
            (a -> reinterpret(Int16, a), 0),
            (a -> reinterpret(reshape, Int8, a), 0),
        ],
    )
end

"Whether the windows onto a vector show what Base's show, through a random history."
function history_agrees(rng)::Bool
    host, on_device, needs = Any[Int32[1, 2, 3]], Any[oneArray(Int32[1, 2, 3])], [0]
    for _ in 1:60
        n, choice = length(host[1]), rand(rng)
        if choice < 0.03
            host, on_device = deepcopy(host), deepcopy(on_device)
        elseif choice < 0.2 && n > 0
            window, need = random_window(rng, n)
            push!(host, window(host[1])), push!(on_device, window(on_device[1])), push!(needs, need)
        else
            foreach(random_change(rng, n), (host[1], on_device[1]))
        end
        for (expected, actual, need) in zip(host, on_device, needs)
            need > length(host[1]) || Array(actual) == expected || return false
        end
    end
    return true
end

@testset "random history $seed" for seed in 1:parse(Int, get(ENV, "ARRAY_HISTORIES", "30"))
    @test history_agrees(Xoshiro(seed))
end
