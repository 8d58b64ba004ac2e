# Kernels that begin by comparing an item's position with a limit. A CPU's compiler turns such
# checks into loop bounds, and has been known to skip items that pass them.

using oneAPIRs, Test

const GUARDS = (
    (i, j, m, n) -> i <= m,
    (i, j, m, n) -> i < m,
    (i, j, m, n) -> i >= m,
    (i, j, m, n) -> i > m,
    (i, j, m, n) -> j <= n,
    (i, j, m, n) -> j > n,
    (i, j, m, n) -> i <= m && j <= n,
    (i, j, m, n) -> (i <= m) & (j <= n),
    (i, j, m, n) -> i <= m || j <= n,
    (i, j, m, n) -> !(i > m || j > n),
    (i, j, m, n) -> i > m && j <= n,
    (i, j, m, n) -> (i >= m) & (j >= n),
    (i, j, m, n) -> (i > m) | (j > n),
    (i, j, m, n) -> 1 < i < m && 1 < j < n,
    (i, j, m, n) -> n <= i <= m,
    (i, j, m, n) -> i <= m && i < n,
    (i, j, m, n) -> (i > m) & (i >= n),
    (i, j, m, n) -> i <= j && j <= n,
    (i, j, m, n) -> i < j + m,
    (i, j, m, n) -> i + 1 <= m && 2j <= n,
    (i, j, m, n) -> i <= 37 && 3 < j,
    (i, j, m, n) -> i == m || j != n,
)

const LIMITS = (typemin(Int), -1, 0, 1, 2, 5, 33, 64, 65, typemax(Int))

function mark!(marks, guard, m, n)
    i, j = get_global_id(1), get_global_id(2)
    guard(i, j, m, n) && @inbounds marks[i, j] = 1
    return
end

@testset "guard $number admits exactly its items" for (number, guard) in enumerate(GUARDS)
    function agrees(m, n, items)
        marks = oneAPIRs.zeros(Int32, 64, 8)
        @oneapi items groups = size(marks) .÷ items mark!(marks, guard, m, n)
        return Array(marks) == [guard(i, j, m, n) for i in 1:64, j in 1:8]
    end
    cases = Iterators.product(LIMITS, LIMITS, ((32, 4), (64, 1), (1, 8)))
    @test isempty([case for case in cases if !agrees(case...)])
end

@testset "an unsigned guard with the limit $(repr(skipped)) runs nothing outside its launch" for skipped in (
        UInt(0),
        UInt(21),
        UInt(2)^63 - 1,
        UInt(2)^63,
        typemax(UInt) - 2,
        typemax(UInt),
    )
    function skip_first!(visits, skipped)
        i = get_global_id()
        (i - 1) % UInt < skipped && return
        @inbounds visits[i] += 1
        return
    end
    padded = oneAPIRs.zeros(Int, 192)
    @oneapi items = 16 groups = 4 skip_first!(view(padded, 65:128), skipped)
    @test Array(padded) == [zeros(64); (0:63) .>= skipped; zeros(64)]
end
