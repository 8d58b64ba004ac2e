# Comparing linear algebra with LinearAlgebra's on the host.

using LinearAlgebra, oneAPIRs, Random, Test

include("arrays.jl")

const LETTERS = Dict('s' => Float32, 'd' => Float64, 'c' => ComplexF32, 'z' => ComplexF64)

"Each type costs half a minute of compiling, so only `NUMERICS_TYPES=sdcz` tries them all."
const TYPES = [LETTERS[letter] for letter in get(ENV, "NUMERICS_TYPES", "c")]

"A matrix that is far from singular, and whose triangles are too, yet that needs pivoting."
function regular(::Type{T}, n::Int) where {T}
    A = randn(RNG, T, n, n) / T(2n) + I
    n > 1 && (A[n, 1] = 2)
    return A
end

definite(::Type{T}, n::Int) where {T} = (A = randn(RNG, T, n, n); Matrix(Hermitian(A' * A + n * I)))

"`A` as a view with gaps between its columns, and with gaps in them too if `step` is not 1."
function spaced(A::AbstractMatrix, step::Int = 1)
    m, n = size(A)
    return copyto!(
        view(fill!(similar(A, step * m + 3, n + 1), NaN), 2:step:(step * m + 1), 2:(n + 1)),
        A,
    )
end

"The exception that `f` throws."
function thrown(@nospecialize(f))
    try
        f()
    catch failure
        return failure
    end
end
