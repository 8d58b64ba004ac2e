# LinearAlgebra's special matrices over device arrays: symmetric, triangular and banded ones.
#
# Kernels read and write them through their own `getindex` and `setindex!`, so they are adopted like
# any wrapper. What is left for this file is the loops that LinearAlgebra has of its own.

# LinearAlgebra does these by the matrices' parts, which is right on a device too.
const BY_PARTS = (==, dot, fill!, norm, similar)
# These are for vectors, for wrappers that `similar` keeps, and for those that serve as indices.
const NEEDLESS = (Internals.show_vector, Internals._unsafe_getindex!, Internals.to_index)

"Define `method` for the special matrices, which are known before any package is loaded."
function adopt_special(method::Adopting)::Nothing
    Core.eval(method.owner, Expr(:let, :(W = $Special), method.definition))
    return
end

for method in ADOPTING
    method.f in (BY_PARTS..., NEEDLESS...) && !(method.definition in MIXED_METHODS.args) && continue
    adopt_special(method)
end

for Kind in (oneStructured, oneHessenberg)
    @eval Base.:(==)(A::$Kind, B::$Kind) = Opaque(A) == Opaque(B)
end

# The second kind lies within the first, and has a method in LinearAlgebra.
for Kind in (Union{oneStructured, oneBanded, oneHessenberg}, Symmetric{<:Any, <:AnyOneMatrix})
    @eval LinearAlgebra.dot(A::$Kind, B::$Kind) = sum_of_pairs(dot, A, B)
end
function LinearAlgebra.dot(
    A::Hermitian{S, <:AnyOneMatrix},
    B::Hermitian{T, <:AnyOneMatrix},
) where {S <: Union{Real, Complex}, T <: Union{Real, Complex}}
    return real(sum_of_pairs(dot, A, B))
end

# Again the second kind has a method in LinearAlgebra.
for Kind in (
        Union{oneStructured, oneBanded, oneDiagonal},
        Union{HermOrSym{T, A}, Hermitian{Complex{T}, A}} where {T <: Real, A <: AnyOneMatrix},
    )
    @eval LinearAlgebra.dot(x::AbstractVector, A::$Kind, y::AbstractVector) = dot(x, A * y)
end

# LinearAlgebra's would pass a `Symbol` to a kernel, or make a unit diagonal on the host.
LinearAlgebra.diag(A::oneStructured) = LinearAlgebra.diag(Opaque(A))

LinearAlgebra.norm(A::Special, p::Real = 2) = norm(A isa Diagonal && p >= 0 ? A.diag : Opaque(A), p)

Base.Matrix{T}(A::oneBanded) where {T} = Matrix{T}(Opaque(A))
Base.copyto!(dest::StridedMatrix, A::oneStructured) = copy_all!(dest, A)
for Half in (Internals.UpperOrUnitUpperTriangular, Internals.LowerOrUnitLowerTriangular)
    @eval Base.copyto!(dest::$Half{<:Any, <:AnyOneMatrix}, A::$Half) = copy_all!(dest, A)
end

function Base.fill!(A::oneTriangular, x)
    iszero(x) || throw(ArgumentError("cannot fill a triangular matrix with the nonzero value $x"))
    return parent(fill!(Opaque(A), x))
end

Base.fill!(A::oneHessenberg, x) = parent(fill!(Opaque(A), x))

# A symmetric matrix is filled through this.
function Internals.fillband!(A::AnyOneMatrix, x, low, high)
    require_one_based(A)
    value = Verbatim(convert(eltype(A), x))
    foreach_index(I -> low <= I[2] - I[1] <= high && @inbounds(A[I] = value()), size(A))
    return A
end

const oneHermitian = Hermitian{<:Any, <:AnyOneMatrix}

# The diagonal of a `Hermitian` must be real from the start.
function Base.similar(A::oneHermitian, ::Type{T}) where {T}
    return Hermitian(fill!(similar(parent(A), T), zero(T)), Symbol(A.uplo))
end

"The dense matrix `B` as a triangle of the same shape as `A`, or with the same symmetry."
structured_like(::Internals.UpperOrUnitUpperTriangular, B) = UpperTriangular(B)
structured_like(::Internals.LowerOrUnitLowerTriangular, B) = LowerTriangular(B)
structured_like(A::Symmetric, B) = Symmetric(B, Symbol(A.uplo))
structured_like(A::Hermitian, B) = Hermitian(B, Symbol(A.uplo))

Base.:+(A::oneStructured, J::UniformScaling) = structured_like(A, Opaque(A) + J)
Base.:-(J::UniformScaling, A::oneStructured) = -A + J
Base.:+(A::oneHermitian, J::UniformScaling{<:Complex}) = Opaque(A) + J
Base.:-(J::UniformScaling{<:Complex}, A::oneHermitian) = -A + J

function Base.:-(A::Internals.UnitUpperOrUnitLowerTriangular{<:Any, <:AnyOneMatrix})
    return structured_like(A, .-A)
end

"Set the triangle `dest` to `f` of its own elements and those of `A`."
function map_triangle!(f::F, dest::AbstractMatrix, A::AbstractMatrix) where {F}
    size(dest) == size(A) ||
        throw(DimensionMismatch("the sizes $(size(dest)) and $(size(A)) do not match"))
    uplo, source = dest isa Internals.UpperOrUnitUpperTriangular ? 'U' : 'L', unaliased(dest, A)
    return set_triangle!((i, j) -> f(dest[i, j], source[i, j]), dest, size(dest), uplo, true)
end

# A triangle, or a symmetric matrix, is multiplied and divided by a number through these. Each signature
# lies within one of LinearAlgebra's, which makes it quick to load.
for Half in (LowerTriangular, UpperTriangular)
    Dest = Half{T, A} where {T, A <: oneMatrix{T}}
    @eval begin
        Internals._triscale!(dest::$Dest, A::$Half, c::Number, add) = map_triangle!(
            (old, x) -> add(x * c, old),
            dest,
            A,
        )
        Internals._triscale!(dest::$Dest, c::Number, A::$Half, add) = map_triangle!(
            (old, x) -> add(c * x, old),
            dest,
            A,
        )
        Internals._trirdiv!(dest::$Dest, A::$Half, c::Number) = map_triangle!(
            (_, x) -> x / c,
            dest,
            A,
        )
    end
end

Internals._set_diag!(A::oneTriangular, x) = (fill!(LinearAlgebra.diagview(parent(A)), x); A)

function Internals._sum(A::Union{oneDiagonal, oneBanded}, dims::Integer)
    return mapreduce(identity, Internals.add_sum, Opaque(A); dims)
end

# `istriu`, `istril` and `isdiag` come here.
function Internals._isbanded_impl(A::Union{AnyOneMatrix, Special}, low, high)
    is_allowed(x, I) = low <= I[2] - I[1] <= high || iszero(x)
    return mapreduce(is_allowed, &, boxed(A), CartesianIndices(A); init = true)
end

Internals._hermitianpart!(A::AnyOneMatrix) = (LinearAlgebra.checksquare(A); A .= (A .+ A') ./ 2)

"Set `dest[i, j] = value(i, j)` in the upper or lower triangle of the first `dims` rows and columns."
function set_triangle!(
    value::F,
    dest::AbstractMatrix,
    dims::Dims{2},
    uplo,
    diagonal::Bool,
) where {F}
    require_one_based(dest)
    uplo in ('U', 'L') ||
        throw(ArgumentError("uplo argument must be 'U' (upper) or 'L' (lower), got $uplo"))
    is_upper = uplo == 'U'
    foreach_index(dims) do I
        i, j = Tuple(I)
        (i == j ? diagonal : (i < j) == is_upper) && @inbounds dest[i, j] = value(i, j)
    end
    return dest
end

function LinearAlgebra.copytrito!(B::AnyOneMatrix, A::AnyOneMatrix, uplo::AbstractChar)
    return copy_triangle!(B, A, uplo)
end

function copy_triangle!(B::AbstractMatrix, A::AbstractMatrix, uplo::AbstractChar)
    require_one_based(A)
    (m, n), source = size(A), separate(B, A)
    dims = uplo == 'U' ? (min(m, n), n) : (m, min(m, n))
    all(size(B) .>= dims) ||
        throw(DimensionMismatch("B of size $(size(B)) should have at least size $dims"))
    return set_triangle!((i, j) -> @inbounds(source[i, j]), B, dims, uplo, true)
end

# LinearAlgebra prefers its own `copytrito!` for strided matrices, which comes here.
function Internals.lacpy!(B::AnyOneMatrix, A::AnyOneMatrix, uplo::AbstractChar)
    return uplo in ('U', 'L') ?
        copy_triangle!(B, A, uplo) :
        copyto!(B, CartesianIndices(A), A, CartesianIndices(A))
end

function Internals.copytri!(
    A::AnyOneMatrix,
    uplo::AbstractChar,
    conjugate::Bool = false,
    diag::Bool = false,
)
    LinearAlgebra.checksquare(A)
    flip, other = conjugate ? adjoint : transpose, uplo == 'U' ? 'L' : uplo == 'L' ? 'U' : uplo
    return set_triangle!((i, j) -> flip(@inbounds A[j, i]), A, size(A), other, diag)
end

"Set `C` to `α` times the sums of `term(i, j, k)` for `k` within one of `band(i, j)`, plus `β * C`."
function banded_product!(term::F, band::G, C::AbstractArray, n::Int, α, β) where {F, G}
    iszero(α) && return Internals._rmul_or_fill!(C, β)
    a, b = in_precision(eltype(C), α), in_precision(eltype(C), β)
    foreach_index(size(C)) do I
        i, j = I[1], get(Tuple(I), 2, 1)
        k = band(i, j)
        total = term(i, j, k)
        k > 1 && (total = term(i, j, k - 1) + total)
        k < n && (total += term(i, j, k + 1))
        @inbounds C[I] = scale_and_add(total, a, C[I], b)
    end
    return C
end

function LinearAlgebra.mul!(
    C::AnyOneVecOrMat,
    A::oneBanded,
    B::AnyOneVecOrMat,
    α::Number,
    β::Number,
)
    Internals.matmul_size_check(size(C), size(A), size(B))
    left, right = separate(C, A), separate(C, B)
    return banded_product!((i, j, k) -> left[i, k] * right[k, j], (i, j) -> i, C, size(A, 1), α, β)
end

function LinearAlgebra.mul!(C::AnyOneMatrix, A::AnyOneMatrix, B::oneBanded, α::Number, β::Number)
    Internals.matmul_size_check(size(C), size(A), size(B))
    left, right = separate(C, A), separate(C, B)
    return banded_product!((i, j, k) -> left[i, k] * right[k, j], (i, j) -> j, C, size(B, 1), α, β)
end
