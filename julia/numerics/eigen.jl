# Eigenvalues and eigenvectors of Hermitian matrices.

"The eigenvalues in ascending order. With the `job` 'V', the vectors take the place of the matrix."
function syevd!(job::AbstractChar, A::Hermitian)
    data = parent(A)
    require_finite(A, data)
    values, status = similar(data, real(eltype(A)), size(A, 1)), new_status()
    dense!("syevd", job * A.uplo, (size(A)..., 1), (), (make_diagonal_real!(data), values, status))
    conclude(info -> LinearAlgebra.LAPACKException(info), status, values)
    return values
end

function eigenpairs!(A::HermOrSym, sortby::Union{Function, Nothing})::Eigen
    values = syevd!('V', Hermitian(A))
    isnothing(sortby) && return Eigen(values, parent(A))
    order = sortperm(Array(values); by = sortby)
    return Eigen(values[order], parent(A)[:, order])
end

function eigenvalues!(A::HermOrSym, sortby::Union{Function, Nothing})::oneVector
    values = syevd!('N', Hermitian(A))
    return isnothing(sortby) ? values : copyto!(values, sort!(Array(values); by = sortby))
end

# One method for all these types would add ten times as much to the time that loading takes.
for T in BLAS_TYPES, Wrapper in (T <: Real ? (Hermitian, Symmetric) : (Hermitian,))
    Given = Wrapper{T, <:Strided{T, 2}}
    # Each library has its own algorithm, so `alg` is accepted and has no effect.
    @eval LinearAlgebra.eigen!(A::$Given; alg = nothing, sortby = nothing) = eigenpairs!(A, sortby)
    @eval LinearAlgebra.eigvals!(A::$Given; alg = nothing, sortby = nothing) = eigenvalues!(
        A,
        sortby,
    )
end

# A Hermitian matrix needs no balancing, which is what `permute` and `scale` ask for.
function LinearAlgebra.eigen(
    A::Strided{<:BlasFloat, 2};
    permute = true,
    scale = true,
    sortby = nothing,
)
    return eigenpairs!(hermitian_copy(A), sortby)
end
function LinearAlgebra.eigvals(
    A::Strided{<:BlasFloat, 2};
    permute = true,
    scale = true,
    sortby = nothing,
)
    return eigenvalues!(hermitian_copy(A), sortby)
end

hermitian_copy(A::AbstractMatrix) = LinearAlgebra.ishermitian(A) ?
    Hermitian(packed(A)) :
    throw_not_hermitian(A)

@noinline function throw_not_hermitian(A::AbstractMatrix)
    LinearAlgebra.checksquare(A)
    require_finite(A)
    throw(ArgumentError(
        """
        on the device only a Hermitian matrix has eigenvalues, and this one is not exactly so. If \
        that is from rounding, pass `Hermitian(A)`. Otherwise use a copy on the host, `Array(A)`.""",
    ))
end

for T in BLAS_TYPES
    # LinearAlgebra calls this for the eigenvalues in a range of places, or in an interval.
    @eval function LAPACK.syevr!(
        job::AbstractChar,
        range::AbstractChar,
        uplo::AbstractChar,
        A::Strided{$T, 2},
        low::AbstractFloat,
        high::AbstractFloat,
        from::Integer,
        to::Integer,
        ::AbstractFloat,
    )
        range == 'I' &&
            !(1 <= from <= to <= size(A, 1)) &&
            throw(ArgumentError("$from:$to is not a range of the $(size(A, 1)) eigenvalues"))
        values = syevd!(job, Hermitian(A, Symbol(uplo)))
        if range != 'I'
            from, to = range == 'V' ? places_between(Array(values), low, high) : (1, length(values))
        end
        return values[from:to], job == 'V' ? A[:, from:to] : similar(A, size(A, 1), 0)
    end

    @eval function LAPACK.geevx!(
        ::AbstractChar,
        ::AbstractChar,
        ::AbstractChar,
        ::AbstractChar,
        A::Strided{$T, 2},
    )
        return throw_not_hermitian(A)
    end
end

"The first and the last place of the ascending `values` that are above `low`, and at most `high`."
places_between(values::Vector, low::Real, high::Real)::Dims{2} = count(<=(low), values) + 1,
    count(<=(high), values)
