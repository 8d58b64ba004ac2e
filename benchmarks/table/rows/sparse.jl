# Products with sparse matrices of ten million Float32 entries, whose indices are Int32s.

using SparseArrays

function five_point(side::Int)
    line = spdiagm(
        -1 => fill(-1.0f0, side - 1),
        0 => fill(2.0f0, side),
        1 => fill(-1.0f0, side - 1),
    )
    return kron(line, I(side)) + kron(I(side), line)
end

"A matrix whose `k`th longest row has about `1 / k` of the longest's entries, in random columns."
function power_law(n::Int, count::Int)
    rng = Xoshiro(1)
    rows = randperm(rng, n)[ceil.(Int, n.^rand(rng, count))]
    return sparse(rows, rand(rng, 1:n, count), rand(rng, Float32, count), n, n)
end

for (name, make) in (
        "five-point" => () -> five_point(1415),
        "power-law" => () -> power_law(10^6, 10_300_000),
    )
    row("CSR product, $name"; count = IS_CPU ? 2 : 50) do
        A = SparseMatrixCSC{Float32, Int32}(make())
        x, y = rand(Float32, size(A, 2)), zeros(Float32, size(A, 1))
        dA, dx, dy = oneSparseMatrixCSR(A), oneArray(x), oneArray(y)
        values, columns, pointers = numpy.(Array.((dA.nzVal, dA.colVal, dA.rowPtr)))
        setup = """
            import cupyx.scipy.sparse, cupyx.cusparse
            parts = tuple(map(cupy.asarray, ($values, $columns - 1, $pointers - 1)))
            A = cupyx.scipy.sparse.csr_matrix(parts, shape=$(size(A)))
            x, y = cupy.asarray($(numpy(x))), cupy.zeros($(length(y)), 'float32')"""
        cusparse = Python(:cupy, setup, "cupyx.cusparse.spmv(A, x, y)"; device_time = true)
        return (;
            work = () -> mul!(dy, dA, dx),
            check = result -> isapprox(Array(result), A * Float64.(x); rtol = 1.0e-5),
            beside = [on_cpu("SparseArrays" => () -> mul!(y, A, x)); "cuSPARSE" => cusparse],
        )
    end
end
