# Many matrix products at once.

"""
    oneAPIRs.batched_gemm!(ta, tb, α, A, B, β, C) -> C

Set each `C[:, :, i]` to `α * A[:, :, i] * B[:, :, i] + β * C[:, :, i]`, for three-dimensional
[`oneArray`](@ref)s or their views. `ta` and `tb` are `'N'`, or else `'T'` or `'C'` to take the transposes
or the adjoints of that factor's matrices. A factor with one matrix serves for every `i`. If `β` is zero,
the old `C` is ignored.

```julia
A, B = oneAPIRs.rand(Float32, 8, 4, 100), oneAPIRs.rand(Float32, 4, 2, 100)
C = oneAPIRs.batched_gemm!('N', 'N', 1, A, B, 0, similar(A, 8, 2, 100))
```
"""
function batched_gemm!(
    ta::AbstractChar,
    tb::AbstractChar,
    α::Number,
    A::AbstractArray{<:Any, 3},
    B::AbstractArray{<:Any, 3},
    β::Number,
    C::AbstractArray{<:Any, 3},
)
    all(X -> storage(X) isa oneArray, (A, B, C)) ||
        throw(ArgumentError("`batched_gemm!` takes only arrays that are on the device"))
    foreach(require_one_based, (A, B, C))
    (m, terms), (depth, n) = flipped_size(ta, A), flipped_size(tb, B)
    (m, depth, n) == (size(C, 1), terms, size(C, 2)) &&
        size(A, 3) in (1, size(C, 3)) &&
        size(B, 3) in (1, size(C, 3)) ||
        throw(DimensionMismatch(
            "cannot multiply $m × $terms × $(size(A, 3)) by $depth × $n × $(size(B, 3)) to give $(join(size(C), " × "))",
        ))
    if have_blas_types(C, A, B, α, β) && !iszero(α) && is_large(length(C), terms, false)
        gemm!(string(ta, tb), C, A, B, terms, ComplexF64(α), ComplexF64(β)) && return C
    end
    # Like BLAS, this reads neither factor if `α` is zero.
    return batched_product!(
        C,
        Slices(separate(C, A), ta),
        Slices(separate(C, B), tb),
        iszero(α) ? 0 : terms,
        α,
        β,
    )
end

function flipped_size(letter::AbstractChar, A::AbstractArray)::Dims{2}
    letter in "NTC" ||
        throw(ArgumentError("a transposition is 'N', 'T' or 'C', not $(repr(letter))"))
    return letter == 'N' ? (size(A, 1), size(A, 2)) : (size(A, 2), size(A, 1))
end

"A batch of matrices as a factor."
struct Slices{A <: AbstractArray}
    array::A
    is_flipped::Bool
    is_conjugated::Bool
end

Slices(A::AbstractArray, letter::AbstractChar) = Slices(A, letter != 'N', letter == 'C')

@inline function slice_element(A::Slices, i::Int, j::Int, slice::Int)
    row, column = ifelse(A.is_flipped, (j, i), (i, j))
    value = @inbounds A.array[row, column, min(slice, size(A.array, 3))]
    return A.is_conjugated ? conj(value) : value
end

function batched_product!(C::AbstractArray, A::Slices, B::Slices, terms::Int, α::Number, β::Number)
    products = Internals.promote_op(Internals.matprod, eltype(A.array), eltype(B.array))
    nought = zero(at_least_single(promote_type(products, eltype(C))))
    a, b = in_precision(eltype(C), α), in_precision(eltype(C), β)
    foreach_index(size(C), max(terms, 1)) do I
        (i, j, slice), total = Tuple(I), nought
        for k in 1:terms
            total = muladd(slice_element(A, i, k, slice), slice_element(B, k, j, slice), total)
        end
        @inbounds C[I] = scale_and_add(total, a, C[I], b)
    end
    return C
end
