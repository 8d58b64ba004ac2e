using KernelAbstractions: @atomic, @atomicreplace, @atomicswap, @Const, @localmem, @print
using KernelAbstractions: @private, @synchronize, @uniform

@kernel function mirror_groups!(out, @Const(input))
    i = @index(Global)
    item = @index(Local)
    @uniform width = prod(@groupsize())
    @uniform total = prod(@ndrange())
    tile = @localmem eltype(out) (width,)
    other = @localmem eltype(out) (2, width)
    kept = @private eltype(out) (3,)
    tile[item] = input[i]
    other[2, item] = 100 * input[i]
    kept[mod1(i, 3)] = 10_000 * input[i]
    @synchronize
    filled = min(width, total - (i - item))
    out[i] = tile[filled + 1 - item] + other[2, 1] + kept[mod1(i, 3)]
end

@testset "local and private memory last across a barrier, in a partial group too" begin
    input, out = view(oneArray(1:42), 2:2:42), KA.zeros(BACKEND, Int, 21)
    mirror_groups!(BACKEND, 8)(out, input; ndrange = 21)
    expected = [reverse(xs) .+ 100xs[1] .+ 10_000xs for xs in Iterators.partition(2:2:42, 8)]
    @test Array(out) == reduce(vcat, expected)
end

@kernel function tally!(totals, grid, swapped, winners)
    i = @index(Global)
    @atomic totals[1] += i
    @atomic totals[2] max i
    @atomic :monotonic grid[mod1(i, 2), 2] -= 1
    swapped[i] = @atomicswap totals[3] = i
    if (@atomicreplace totals[4] 0 => i).success
        winners[1] = @atomic winners[2] += 1
        @atomic totals[5] = (@atomic totals[4]) + 1
    end
end

@testset "atomics on $T, in arrays and views" for T in (Int32, Float32)
    n = 300
    totals, grid, swapped, winners = (KA.zeros(BACKEND, T, dims) for dims in (5, (3, 3), n, 2))
    tally!(BACKEND, 32)(totals, view(grid, 1:2:3, 2:3), swapped, winners; ndrange = n)
    total, most, last, first, stored = Array(totals)
    @test (total, most, stored) == (sum(1:n), n, first + 1)
    @test Array(grid) == [0 0 -150; 0 0 0; 0 0 -150]
    @test sort([Array(swapped); last]) == 0:n
    @test Array(winners) == [1, 1]
end

@kernel function greet(a)
    i = @index(Global)
    @print("item $i has ", a[i], ' ', :and, " ", 7, "\n")
end

@testset "printing" begin
    text = mktemp() do path, io
        redirect_stdout(io) do
            greet(BACKEND)(oneArray(Int32[5, 6]); ndrange = 2)
            KA.synchronize(BACKEND)
        end
        close(io)
        return readlines(path)
    end
    @test sort(text) == ["item 1 has 5 and 7", "item 2 has 6 and 7"]
end
