# Printing and random numbers in kernels.

using oneAPIRs, Test
using Random: randexp

include("../support/kernels.jl")

const PERCENTAGE = "100% "

@testset "@print and @println" begin
    function chatter(n, x, z)
        oneAPIRs.@print(PERCENTAGE, :plain, ' ')
        oneAPIRs.@println("n = $n, x = $(x)", " and ", 2n)
        oneAPIRs.@println(
            n > 0,
            " ",
            Int8(99),
            " ",
            typemax(UInt64),
            " ",
            Int128(n) << 70,
            " ",
            'é' + n,
            " ",
            z,
        )
        oneAPIRs.@println()
        return nothing
    end
    @test printed_by(() -> run_kernel(chatter, -3, 1.5f0, (1, 2.5f0))) ==
        """
        100% plain n = -3, x = 1.500000 and -6
        0 c 18446744073709551615 $(Int128(-3) << 70) æ (1, 2.5f0)

        """
end

@testset "@printf" begin
    function formats(n, x)
        oneAPIRs.@printf(
            "é|%d|%5ld|%-4x|%03hhu|%c|%.2f|%10.3e|%s|%%\n",
            n,
            Int64(n),
            n % UInt8,
            0x07,
            'z',
            x,
            x,
            "text",
        )
        return nothing
    end
    @test printed_by(() -> run_kernel(formats, Int32(-2), 12.5f0)) ==
        "é|-2|   -2|fe  |007|z|12.50| 1.250e+01|text|%\n"
    expand(call) = macroexpand(@__MODULE__, call)
    @test_throws "takes 2 values, not 1" expand(:(oneAPIRs.@printf("%d %d", 1)))
    @test_throws "does not know a conversion" expand(:(oneAPIRs.@printf("%n", 1)))
end

announce() = (oneAPIRs.@println("item ", get_global_id()); nothing)

@testset "the lines of many items stay whole" begin
    text = printed_by(() -> run_kernel(announce; items = 64, groups = 8))
    @test sort(split(text, '\n'; keepempty = false)) == sort(["item $i" for i in 1:512])
end

@testset "too much output is reported, and printing then works again" begin
    flood() = @test_logs (:warn, r"dropped") run_kernel(announce; items = 64, groups = 2048)
    @test all(startswith("item "), split(printed_by(flood), '\n'; keepempty = false))
    @test printed_by(() -> run_kernel(announce)) == "item 1\n"
end

@testset "Philox gives the known answers of Random123" begin
    @test oneAPIRs.Device.philox(ntuple(_ -> 0x00000000, 4), (0x00000000, 0x00000000)) ==
        (0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8)
    @test oneAPIRs.Device.philox(ntuple(_ -> 0xffffffff, 4), (0xffffffff, 0xffffffff)) ==
        (0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd)
end

@testset "rand" begin
    function draw!(out)
        out[get_global_id()] = (
            rand(UInt64),
            rand(UInt64),
            rand(Float32),
            randn(Float32),
            randexp(Float32),
            rand(1:6),
            rand(Bool),
        )
        return nothing
    end
    Draws = Tuple{UInt64, UInt64, Float32, Float32, Float32, Int, Bool}
    count = 2^14
    first_run, second_run = (
        result_of(draw!, Vector{Draws}(undef, count); items = 64, groups = count ÷ 64)
        for _ in 1:2
    )
    column(k) = getindex.(first_run, k)
    @test allunique([column(1); column(2); first.(second_run)])
    @test all(x -> 0 <= x < 1, column(3)) && sort(unique(column(6))) == 1:6
    # Each mean lies within seven standard errors, but for a chance of 1 in 10^11.
    for (values, mean, variance) in (
            (column(3), 1 / 2, 1 / 12),
            (column(4), 0, 1),
            (column(4).^2, 1, 2),
            (column(5), 1, 1),
            (column(6), 3.5, 35 / 12),
            (column(7), 1 / 2, 1 / 4),
        )
        @test abs(sum(values) / count - mean) < 7 * sqrt(variance / count)
    end
    @test !isempty(spirv_of(Tuple{typeof(draw!), DeviceVector{Draws}}; float64 = false))
end
