# The array operations that are timed, and the sizes at which they are.

const SIZES = (4_000_000, 40_000_000)

const MAPS = ("a + 3b" => (a, b) -> a + 3.0f0 * b, "sin(a) + exp(b)" => (a, b) -> sin(a) + exp(b))

const GROWING = (
    "broadcast" => a -> a .+ 1,
    "sum" => sum,
    "sum along rows" => a -> sum(reshape(a, 1000, :); dims = 2),
    "sum along columns" => a -> sum(reshape(a, 1000, :); dims = 1),
    "matrix × vector" => a -> reshape(a, :, 1000) * a[1:1000],
    "cumsum" => cumsum,
    "findall" => a -> findall(>(0.5f0), a),
    "sort" => sort,
)
