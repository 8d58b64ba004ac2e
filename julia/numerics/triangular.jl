# Products and solves with triangular matrices.

"An element of a triangular matrix. One outside the triangle has no part in a product."
struct Entry{T <: Number}
    value::T
    is_inside::Bool
end

Base.zero(::Type{Entry{T}}) where {T} = Entry(zero(T), false)
Base.:*(a::Entry, b::Number) = ifelse(a.is_inside, a.value * b, zero(a.value * b))
Base.:*(a::Number, b::Entry) = ifelse(b.is_inside, a * b.value, zero(a * b.value))
Base.:*(a::Entry, b::Entry) = ifelse(a.is_inside, a.value * b, zero(a.value * b))

"A triangular matrix as a factor, whose zeros do not turn an `Inf` in the other factor into `NaN`."
struct Entries{T, A <: AbstractMatrix{T}} <: AbstractMatrix{Entry{T}}
    triangle::A
end

Base.size(A::Entries) = size(A.triangle)
Base.@propagate_inbounds function Base.getindex(A::Entries, i::Int, j::Int)
    return Entry(A.triangle[i, j], is_upper(A.triangle) ? i <= j : i >= j)
end

"`A` as our own product kernel should read it, when the other factor is `B`."
function as_entries(A::AbstractArray, B::AbstractArray)
    return A isa oneTriangular && eltype(A) <: Number && eltype(B) <: Number ? Entries(A) : A
end

is_upper(A::AbstractMatrix)::Bool = A isa Internals.UpperOrUnitUpperTriangular
is_unit(A::AbstractMatrix)::Bool = A isa Union{UnitUpperTriangular, UnitLowerTriangular}

function LinearAlgebra.mul!(
    C::oneTriangular,
    A::oneTriangular,
    B::oneTriangular,
    α::Number,
    β::Number,
)
    is_upper(A) == is_upper(B) == is_upper(C) &&
        (!is_unit(C) || is_unit(A) && is_unit(B) && isone(α + β)) ||
        throw(ArgumentError("this product does not fit in a $(nameof(typeof(C)))"))
    full, data, upper, unit = mul!(packed(C), A, B, α, β), parent(C), is_upper(C), is_unit(C)
    foreach_index(size(C)) do I
        is_stored = I[1] == I[2] ? !unit : (I[1] < I[2]) == upper
        is_stored && @inbounds data[I] = full[I]
    end
    unsafe_free!(full)
    return C
end

LinearAlgebra.lmul!(A::oneTriangular, B::AnyOneVecOrMat) = mul!(B, A, B)
LinearAlgebra.rmul!(A::AnyOneMatrix, B::oneTriangular) = mul!(A, A, B)

"Run `trmm` or `trsm` on `B`, with the triangle `A` on that side of it."
function triangular!(
    routine::String,
    side::Char,
    A::oneTriangular,
    B::AbstractVecOrMat;
    optional::Bool = false,
)::Bool
    trans, data = transposition(parent(A))
    options = string(side, is_upper(A) == (trans == 'N') ? 'U' : 'L', trans, is_unit(A) ? 'U' : 'N')
    return dense!(
        routine,
        options,
        (size(B, 1), size(B, 2), 1),
        (with_eltype(eltype(B), data),),
        (B,);
        optional,
    )
end

function blas_triangular!(
    C::AbstractArray{T},
    A::AbstractArray,
    B::AbstractArray,
    α::Number,
    β::Number,
)::Bool where {T}
    side, triangle, other = A isa oneTriangular ? ('L', A, B) : ('R', B, A)
    product, a, b = packed(other, at_least_single(T)), in_precision(T, α), in_precision(T, β)
    is_done = triangular!("trmm", side, triangle, product; optional = true)
    is_done && map_arrays!((new, old) -> scale_and_add(new, a, old, b), C, (product, C))
    unsafe_free!(product)
    return is_done
end

# LinearAlgebra would first search the matrix, to learn which triangle it is.
LinearAlgebra.ldiv!(A::oneTriangular, B::AnyOneVecOrMat) = divide!(B, 'L', A, B)
LinearAlgebra.rdiv!(B::AnyOneMatrix, A::oneTriangular) = divide!(B, 'R', A, B)

# Every other `\`, `/`, `ldiv!` and `rdiv!` with a triangle ends in these.
function Internals._ldiv!(X::AnyOneVecOrMat, A::oneTriangular, B::Factor)
    return divide!(X, 'L', A, B)
end
Internals._rdiv!(
    X::AnyOneMatrix,
    B::Union{AnyOneMatrix, oneStructured},
    A::oneTriangular,
) = divide!(X, 'R', A, B)

function divide!(
    X::AbstractVecOrMat{T},
    side::Char,
    A::oneTriangular,
    B::AbstractVecOrMat,
) where {T}
    foreach(require_one_based, (X, A, B))
    (size(X, 1), size(X, 2)) == (size(B, 1), size(B, 2)) &&
        size(B, side == 'L' ? 1 : 2) == size(A, 1) ||
        throw(DimensionMismatch(
            "cannot divide a $(size(B)) array by a $(size(A)) triangle to give $(size(X))",
        ))
    T <: Float && eltype(A) <: (T <: Real ? Real : Union{Real, Complex}) ||
        throw_unavailable("a triangular solve of $(eltype(A))s that gives $(T)s")
    triangle = separate(X, A)
    # A Float16 result is worked out in Float32.
    work = T <: BlasFloat ? (X === B ? X : copyto!(X, B)) : packed(B, at_least_single(T))
    # LinearAlgebra checks for this on the left only. On the right it gives `Inf`s, with no wait.
    side == 'L' && !is_unit(A) && require_nonzero_diagonal(parent(triangle), work)
    triangular!("trsm", side, triangle, work)
    if work !== X
        copyto!(X, work)
        unsafe_free!(work)
    end
    return X
end

for Triangle in (UpperTriangular, LowerTriangular, UnitUpperTriangular, UnitLowerTriangular)
    @eval function Base.inv(A::$Triangle{T, <:AnyOneMatrix}) where {T}
        return $Triangle(ldiv!(A, identity_matrix(A, typeof(inv(oneunit(T))), size(A)...)))
    end
end

function LinearAlgebra.logabsdet(
    A::Union{UpperTriangular{T, M}, LowerTriangular{T, M}},
) where {T, M <: AnyOneMatrix}
    return LinearAlgebra.logabsdet(host_diagonal(parent(A)))
end

"The diagonal of `A`, on the host. That is all that a determinant needs of a factor."
host_diagonal(A::AbstractMatrix)::Diagonal = Diagonal(Array(diag(A)))
