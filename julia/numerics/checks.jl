# Finding that a matrix is singular, indefinite or not finite.
#
# The device leaves a *status*, which is zero if all is well. The host reads it, and throws what
# LinearAlgebra would. A capture cannot wait for that, so there a kernel throws instead, at each replay.

const Status = oneVector{Int32}

new_status()::Status = fill!(oneVector{Int32}(undef, 1), 0)

"""
Use up `status`, and give its value. If `check`, throw `exception(value)` unless that is zero. A kernel
that throws spoils `result`.
"""
function conclude(
    exception::F,
    status::Status,
    result::AbstractArray,
    check::Bool = true,
)::Int where {F}
    if is_capturing(task_stream())
        check || throw_unchecked_capture()
        isempty(result) || when_reached(throw_on_device, exception, status, result)
        value = 0
    else
        value = Int(only(Array(status)))
    end
    unsafe_free!(status)
    check && value != 0 && throw(exception(value))
    return value
end

function throw_on_device(exception::F, status::Status, result::AbstractArray)::Nothing where {F}
    foreach_index(1) do i
        @inbounds status[i] == 0 || throw(exception(Int(status[i])))
        # This makes `result` one of the launch's outputs.
        @inbounds result[i] = result[i]
    end
    return
end

@noinline function throw_unchecked_capture()
    throw(ArgumentError(
        """
        a capture cannot tell whether a factorisation succeeds, so it takes neither \
        `check = false` nor `allowsingular = true`. Without them, a replay that fails throws.""",
    ))
end

"""
Whether `A`, which may be a wrapper of `result`, is finite. If it is not, and `check`, throw as LAPACK's
wrappers do.
"""
function require_finite(A::AbstractMatrix, result::AbstractMatrix = A, check::Bool = true)::Bool
    status = new_status()
    foreach_index(size(A)) do I
        @inbounds isfinite(A[I]) || (status[1] = 1)
    end
    return conclude(_ -> ArgumentError("matrix contains Infs or NaNs"), status, result, check) == 0
end

"Throw a `SingularException` for the first zero on the diagonal of `A`, which `result` depends on."
function require_nonzero_diagonal(A::AbstractMatrix, result::AbstractArray)::Nothing
    status = new_status()
    foreach_index(size(A, 1)) do i
        @inbounds iszero(A[i, i]) || return
        # Looking back from each zero reaches the one before it, so all this takes one step for each row.
        for j in (i - 1):-1:1
            @inbounds iszero(A[j, j]) && return
        end
        @inbounds status[1] = i % Int32
        return
    end
    conclude(info -> SingularException(info), status, result)
    return
end

"The identity, as the right-hand side that gives an inverse, unless `factor` shows that there is none."
function identity_to_solve(factor::AbstractMatrix, ::Type{T} = eltype(factor)) where {T}
    n = LinearAlgebra.checksquare(factor)
    side = identity_matrix(factor, T, n, n)
    require_nonzero_diagonal(factor, side)
    return side
end

function require_rows(B::AbstractVecOrMat, rows::Int)::Nothing
    size(B, 1) == rows ||
        throw(DimensionMismatch("the right-hand side has $(size(B, 1)) rows, but needs $rows"))
    return
end

@noinline function throw_unavailable(what::String)
    throw(ArgumentError("no device's library has $what. Use a copy on the host, `Array(A)`."))
end

"Drop the imaginary parts on the diagonal, which a `Hermitian` ignores but not every library does."
make_diagonal_real!(A::AbstractMatrix{<:Real}) = A
function make_diagonal_real!(A::AbstractMatrix)
    foreach_index(i -> (@inbounds A[i, i] = real(A[i, i])), size(A, 1))
    return A
end
