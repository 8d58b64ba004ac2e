# The device rounds as IEEE 754 says, and keeps subnormal numbers.

using oneAPIRs, Random, Test

const TYPES = "short" in ARGS ? [Float32] : [Float16, Float32, Float64]

exact(x, y) = (x / y, sqrt(abs(x)), x * y, x + y)
is_wrong((x, y, found)) = !isequal(found, exact(x, y))

@testset "$T" for T in filter(T -> T != Float64 || device().has_float64, TYPES)
    rng = Xoshiro(1)
    anything() = reinterpret.(T, rand(rng, Base.uinttype(T), 10_000))
    tiny() = floatmin(T) .* rand(rng, T, 10_000)
    for (x, y) in [(anything(), anything()), (tiny(), rand(rng, T, 10_000)), (tiny(), tiny())]
        found = Array(exact.(oneArray(x), oneArray(y)))
        @test first(filter(is_wrong, tuple.(x, y, found)), 3) == []
    end
end
