# LinearAlgebra's level-one operations, as broadcasts and reductions.

"""
A scalar in the precision of floating-point elements `T`, as BLAS would take it. Base keeps the
scalar's own precision for Float16 elements, whose range is too small for many a factor.
"""
in_precision(::Type{T}, x::Number) where {T} = x
function in_precision(::Type{<:Union{T, Complex{T}}}, x::Real) where {T <: AbstractFloat}
    return convert(at_least_single(T), x)
end
function in_precision(::Type{<:Union{T, Complex{T}}}, x::Complex) where {T <: AbstractFloat}
    return convert(Complex{at_least_single(T)}, x)
end

function check_lengths(x::AbstractArray, y::AbstractArray)
    length(x) == length(y) ||
        throw(DimensionMismatch("x has length $(length(x)), but y has length $(length(y))"))
    return
end

function sum_of_pairs(f::F, x::AbstractArray, y::AbstractArray) where {F}
    check_lengths(x, y)
    isempty(x) && return zero(f(zero(eltype(x)), zero(eltype(y))))
    input = mapped_reader(f, (one_based(x), one_based(y)))
    return reduce_all(input, +, total_type(+, input, NoInit), length(x))
end

# LinearAlgebra unwraps two transposes of one kind.
LinearAlgebra.dot(x::Unflipped, y::AnyOneArray) = sum_of_pairs(dot, x, y)
LinearAlgebra.dot(x::Flipped{Parent}, y::Unflipped) = sum_of_pairs(dot, x, y)
function LinearAlgebra.dot(x::AbstractVector, A::unflipped(2), y::AbstractVector)
    # As in Base, a zero in `y` discards its column of `A`, whatever that holds.
    return sum_of_pairs((u, v) -> ifelse(iszero(v), zero(dot(u, v)), dot(u, v)), A' * x, y)
end
LinearAlgebra.BLAS.dotu(x::AnyOneVector, y::AnyOneVector) = sum_of_pairs(*, x, y)

function LinearAlgebra.cross(x::AnyOneVector, y::AnyOneVector)
    length(x) == length(y) == 3 ||
        throw(DimensionMismatch("cross product is only defined for vectors of length 3"))
    foreach(require_one_based, (x, y))
    component(j, k) = x[j] * y[k] - x[k] * y[j]
    result = similar(x, checked_type(Internals.promote_op(component, Int, Int), component, 2, 3))
    return tabulate!(I -> component(mod1(I[1] + 1, 3), mod1(I[1] + 2, 3)), result)
end

function LinearAlgebra.norm(a::AnyOneArray, p::Real = 2)
    T = typeof(float(norm(zero(eltype(a)))))
    isempty(a) && return zero(T)
    # The powers of a quantity with a unit would have other types than it has.
    T === typeof(one(T)) || return norm(map(x -> norm(x) / oneunit(T), a), p) * oneunit(T)
    # A sum of Float16s would overflow long before its root does.
    Wide = promote_type(T, Float32)
    if p == 2
        squares = sum_of_squares(a, Wide)
        # Below this, squares that underflowed could have mattered.
        floatmin(Wide) / eps(Wide) * length(a) <= squares < Inf && return T(sqrt(squares))
    end
    return T(when_reached(general_norm, a, Wide(p))::Wide)
end

sum_of_squares(a::AbstractArray, ::Type{T}) where {T} = fold_norms(x -> square_norm(T, x), +, T, a)

"Reduce `f` of the elements, which is a `T`. For integers that is Float64, even on a device without it."
function fold_norms(f::F, op::Op, ::Type{T}, a::AbstractArray) where {F, Op, T}
    eltype(a) <: Union{Integer, Complex{<:Integer}} || return mapreduce(f, op, a)
    return mapreduce(for_device(f, T), for_device(op, T), a)::T
end

square_norm(::Type{T}, x::Number) where {T} = abs2(T(real(x))) + abs2(T(imag(x)))
square_norm(::Type{T}, x::Real) where {T} = abs2(T(x))
square_norm(::Type{T}, x) where {T} = abs2(T(norm(x)))

function general_norm(a::AbstractArray, p::T)::T where {T}
    p == 0 && return when_reached(count, !iszero, a)
    p == 1 && return when_reached(fold_norms, T ∘ norm, +, T, a)
    scale = T(when_reached(fold_norms, norm, p > 0 ? max : min, T, a))::T
    isfinite(p) && 0 < scale < Inf || return scale
    return scale * when_reached(fold_norms, x -> (T(norm(x)) / scale)^p, +, T, a)^inv(p)
end

function largest_line_sum(A::AbstractMatrix, dims::Int)
    T = typeof(float(real(zero(eltype(A)))))
    return T(maximum(sum(promote_type(T, Float32) ∘ norm, A; dims); init = zero(T)))
end

Internals.opnorm1(A::AnyOneMatrix) = largest_line_sum(A, 1)
Internals.opnormInf(A::AnyOneMatrix) = largest_line_sum(A, 2)

LinearAlgebra.normalize(a::AnyOneArray, p::Real = 2) = a / norm(a, p)

"`α` as a factor of the elements of `y`. A `false` stays, because it gives zero even with `NaN`."
as_factor(y::AbstractArray, α::Number) = α isa Bool ? α : in_precision(eltype(y), α)

"Whether Base would hand host arrays like these to BLAS."
base_uses_blas(::AbstractArray, ::AbstractArray) = false
function base_uses_blas(::Internals.StridedVecLike{T}, ::Internals.StridedVecLike{T}) where {T <:
    Internals.BlasFloat}
    return true
end

function LinearAlgebra.axpby!(α::Number, x::AnyOneArray, β::Number, y::AnyOneArray)
    check_lengths(x, y)
    a, b = as_factor(y, α), as_factor(y, β)
    iszero(a) && isone(b) && return y
    # BLAS does not read an array whose factor is zero, so `y` may be uninitialised.
    skips_x, skips_y = base_uses_blas(x, y) .& iszero.((a, b))
    term(skips, value) = ifelse(skips, zero(value), value)
    return map_arrays!((u, v) -> term(skips_x, u * a) + term(skips_y, v * b), y, (x, y))
end

function LinearAlgebra.axpy!(α::Number, x::AnyOneArray, y::AnyOneArray)
    check_lengths(x, y)
    a = as_factor(y, α)
    return iszero(a) ? y : map_arrays!((u, v) -> u * a + v, y, (x, y))
end

"Replace each pair of elements by `f` of it."
function map_pairs!(f::F, x::AbstractVector, y::AbstractVector) where {F}
    check_lengths(x, y)
    foreach(require_one_based, (x, y))
    turn(i) = @inbounds x[i], y[i] = f(x[i], y[i])
    if Internals.mightalias(x, y) || may_repeat(x) || may_repeat(y)
        # A later pair may hold an earlier one's result, so one work-item takes all, as Base would.
        when_reached(foreach_index, _ -> foreach(turn, eachindex(x)), 1)
    else
        foreach_index(turn, length(x))
    end
    return x, y
end

function LinearAlgebra.rotate!(x::AnyOneVector, y::AnyOneVector, c, s)
    return map_pairs!((u, v) -> (s * v + c * u, c * v - conj(s) * u), x, y)
end
function LinearAlgebra.reflect!(x::AnyOneVector, y::AnyOneVector, c, s)
    return map_pairs!((u, v) -> (c * u + s * v, conj(s) * u - c * v), x, y)
end

LinearAlgebra.rmul!(a::AnyOneArray, s::Number) = scale!(*, a, s)
LinearAlgebra.lmul!(s::Number, a::AnyOneArray) = scale!((x, s) -> s * x, a, s)
LinearAlgebra.rdiv!(a::AnyOneArray, s::Number) = scale!(/, a, s)
LinearAlgebra.ldiv!(s::Number, a::AnyOneArray) = scale!((x, s) -> s \ x, a, s)

function scale!(op::Op, a::AbstractArray{T}, s::S) where {Op, T, S}
    return broadcast!(for_device((x, s) -> convert(T, op(x, s)), S), a, a, s)
end

function LinearAlgebra.mul!(C::AnyOneArray, X::AnyOneArray, s::Number, α::Number, β::Number)
    check_lengths(X, C)
    return map_arrays!((x, old) -> scale_and_add(x * s, α, old, β), C, (X, C))
end

function LinearAlgebra.mul!(C::AnyOneArray, s::Number, X::AnyOneArray, α::Number, β::Number)
    check_lengths(X, C)
    return map_arrays!((x, old) -> scale_and_add(s * x, α, old, β), C, (X, C))
end

function LinearAlgebra.tr(A::unflipped(2))
    LinearAlgebra.checksquare(A)
    return reduce(+, LinearAlgebra.diag(A))
end

LinearAlgebra.issymmetric(A::AnyOneMatrix) = A == transpose(A)
LinearAlgebra.ishermitian(A::AnyOneMatrix) = A == adjoint(A)

LinearAlgebra.triu(A::AnyOneMatrix, k::Integer = 0) = LinearAlgebra.triu!(oneArray(A), k)
LinearAlgebra.tril(A::AnyOneMatrix, k::Integer = 0) = LinearAlgebra.tril!(oneArray(A), k)
function LinearAlgebra.triu!(A::AnyOneMatrix, k::Integer)
    return tabulate!(I -> I[2] - I[1] >= k ? A[I] : zero(A[I]), A)
end
function LinearAlgebra.tril!(A::AnyOneMatrix, k::Integer)
    return tabulate!(I -> I[2] - I[1] <= k ? A[I] : zero(A[I]), A)
end
