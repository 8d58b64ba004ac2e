# Products of a sparse matrix with dense vectors and matrices, on either side.

for (Dest, Left, Right) in (
        (AbstractVector, AnySparse, AbstractVector),
        (AbstractMatrix, AnySparse, AbstractVecOrMat),
        (AbstractMatrix, AbstractVecOrMat, AnySparse),
        (AbstractMatrix, AnySparse, AnySparse),
    )
    @eval function LinearAlgebra.mul!(C::$Dest, A::$Left, B::$Right, α::Number, β::Number)
        return sparse_product!(C, A, B, α, β)
    end
end

# LinearAlgebra would make the result like the right factor.
const DenseFactor = Union{
    StridedMatrix,
    Adjoint{<:Any, <:StridedMatrix},
    Transpose{<:Any, <:StridedMatrix},
    SubArray{<:Any, 2},
}

function Internals.matprod_dest(A::DenseFactor, B::AnySparse, ::Type{T}) where {T}
    return similar(A, T, (size(A, 1), size(B, 2)))
end

function sparse_product!(C::AbstractArray, A::AbstractArray, B::AbstractArray, α::Number, β::Number)
    Internals.matmul_size_check(size(C), size(A), size(B))
    is_left = A isa AnySparse
    sparse, dense = is_left ? (A, B) : (B, A)
    dense isa AnySparse && refuse("there is no product with another")
    C isa AnySparse && refuse("there is no product that gives a result")
    foreach(require_device, (C, dense))
    isempty(C) && return C
    C === dense && throw(ArgumentError("output matrix must not be aliased with input matrix"))
    # Sums of narrow elements are kept in the result's type, if that is wider.
    Product = Internals.promote_op(Internals.matprod, eltype(A), eltype(B))
    T = at_least_single(promote_type(Product, eltype(C)))
    # `dense * sparse` is the transpose of a product with the sparse factor on the left.
    is_along = (stored(sparse) isa ByRows) ⊻ (sparse isa FlippedSparse) ⊻ !is_left
    rows = is_along ? rows_along(stored(sparse)) : rows_across(stored(sparse))
    values = separate(C, stored(sparse).nzVal)
    term = Term(rows, values, flip(sparse), separate(C, dense), Val(is_left))
    update = Update(C, in_precision(eltype(C), α), in_precision(eltype(C), β), Val(is_left))
    sum_rows!(update, term, T, rows, size(C, is_left ? 2 : 1))
    return C
end

"The product of entry `k` of `rows` with its partner in one column of `dense`, or in one row."
struct Term{L, R, V, F, D}
    rows::R
    values::V
    flip::F
    dense::D
    is_left::Val{L}
end

@inline function (term::Term{is_left})(k::Int, column::Int) where {is_left}
    value = widened(term.flip(@inbounds term.values[value_place(term.rows, k)]))
    index = @inbounds(term.rows.columns[k]) % Int
    return @inbounds is_left ? value * term.dense[index, column] : term.dense[column, index] * value
end

widened(x::T) where {T} = convert(at_least_single(T), x)

"Sets an element of `dest` to `total * α + old * β`. A zero `β` discards `old`, even if it is `NaN`."
struct Update{L, D, A, B}
    dest::D
    α::A
    β::B
    is_left::Val{L}
end

@inline function (update::Update{is_left})(row::Int, column::Int, total) where {is_left}
    (; dest, α, β), (i, j) = update, is_left ? (row, column) : (column, row)
    @inbounds if iszero(β)
        dest[i, j] = total * α
    else
        dest[i, j] = total * α + dest[i, j] * β
    end
    return
end

LinearAlgebra.dot(
    x::AbstractVector,
    A::oneAbstractSparseMatrix,
    y::AbstractVector,
) = LinearAlgebra.dot(x, A * y)
