# An array past 4 GB, where 32-bit indices and offsets would wrap.

using oneAPIRs, Test

const N = 2^32 + 1000

@testset "over 4 GB" begin
    if Sys.free_memory() < N + 2^30
        @test_skip "needs 5 GB of free memory"
    else
        oneVector{UInt8}(undef, N) do a
            a .= (1:N) .% UInt8
            tail = (N - 2):N
            @test Array(a[tail]) == tail .% UInt8
            fill!(view(a, (N - 1):N), 0)
            copyto!(a, N, UInt8[7], 1, 1)
            @test Array(view(a, tail)) == [(N - 2) % UInt8, 0, 7]
            @test sum(a) == 2^24 * sum(0:255) + sum(i -> i % UInt8, 1:998) + 7
        end
        oneAPIRs.reclaim()
    end
end
