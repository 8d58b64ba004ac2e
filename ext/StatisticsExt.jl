# Statistics on `oneArray`s. Its own methods serve where they only reduce and broadcast; these
# replace the ones that read elements on the host.
#
# Sums, squares and counts soon exceed a Float16, so statistics of those are taken in Float32.
module StatisticsExt

using LinearAlgebra: diag, diagind, dot, norm
using oneAPIRs: @allowscalar, Internals, oneArray, oneMatrix
using oneAPIRs.oneArrays: AnyOneArray, AnyOneMatrix, AnyOneVector, at_least_single, for_device
using oneAPIRs.oneArrays: Region, adopt_special, adopt_with, adopting, one_based, plain
using oneAPIRs.oneArrays: with_kept_axes
using Statistics: Statistics, clampcor, mean, median, middle, varm

"`x`, or the elements of `x`, in at least single precision."
widened(x) = convert(at_least_single(typeof(x)), x)
widened(a::AnyOneArray) = is_half(eltype(a)) ? widened.(a) : a

is_half(::Type{T}) where {T} = at_least_single(T) !== T

"The inverse of [`widened`](@ref), for a result that Statistics would give in half precision."
narrowed(x::Real) = Float16(x)
narrowed(z::Complex) = ComplexF16(z)
narrowed(a::AbstractArray) = narrowed.(a)

Statistics.mean(a::AnyOneArray; dims = :) = mean(identity, a; dims)

function Statistics.mean(f, a::AnyOneArray; dims = :)
    isempty(a) && return sum(f, a; dims) / 0
    g = Internals.maybeconstructor(f)
    # Dividing by one sums in the type of the result, where integers cannot overflow.
    term = Base.Fix2(/, 1) ∘ g
    T = Internals.promote_op(term, eltype(a))
    # Integers have a Float64 for their mean, which a device without that type can still give the host.
    dims isa Colon &&
        Internals.promote_op(g, eltype(a)) <: Integer &&
        return mapreduce(for_device(term, T), for_device(+, T), a)::T / length(a)
    totals = sum(widened ∘ term, a; dims)
    means = dims isa Colon ? totals / length(a) : (totals ./= length(a) ÷ length(totals))
    return is_half(T) ? narrowed(means) : means
end

function Statistics.mean!(means::AnyOneArray, a::AnyOneArray)
    is_half(eltype(means)) ||
        return @invoke Statistics.mean!(means::AbstractArray, a::AbstractArray)
    totals = sum!(similar(means, at_least_single(eltype(means))), a)
    return means .= totals ./ (length(a) ÷ max(1, length(means)))
end

for spread in (:var, :std)
    @eval function Statistics.$spread(a::AnyOneArray; mean = nothing, dims = :, options...)
        result = @invoke Statistics.$spread(widened(a)::AbstractArray; mean, dims, options...)
        return is_half(isnothing(mean) ? eltype(a) : promote_type(eltype(a), eltype(mean))) ?
            narrowed(result) :
            result
    end
end

"`f` of the widened `arguments`, in the precision that they have together."
function in_single(f::F, arguments...) where {F}
    result = f(map(widened, arguments)...)
    return is_half(promote_type(map(eltype, arguments)...)) ? narrowed(result) : result
end

function Statistics.varm(a::AnyOneArray, center::Number; corrected::Bool = true)
    return in_single((wide, m) -> Statistics._varm(wide, m, corrected, :), a, center)
end
function Statistics.varm(a::AnyOneArray, means::AbstractArray; corrected::Bool = true, dims = :)
    return in_single((wide, m) -> variances(wide, m, corrected, dims), a, means)
end

function Statistics.stdm(a::AnyOneArray, center::Number; corrected::Bool = true)
    return Statistics.std(a; mean = center, corrected)
end
function Statistics.stdm(a::AnyOneArray, means::AbstractArray; options...)
    return Statistics.std(a; mean = means, options...)
end

function variances(a::AbstractArray, means::AbstractArray, corrected::Bool, dims)
    kept = Internals.reduced_indices(a, dims isa Colon ? (1:ndims(a)) : dims)
    all(d -> axes(means, d) == get(kept, d, 1:1), 1:max(ndims(a), ndims(means))) ||
        throw(DimensionMismatch("`mean` should have the indices $kept, but has $(axes(means))"))
    squares = similar(a, typeof(abs2(zero(eltype(a))) / 2), kept)
    isempty(a) && return fill!(squares, NaN)
    deviations = Broadcast.instantiate(Broadcast.broadcasted(-, a, means))
    Internals.mapreducedim!(abs2, +, fill!(squares, 0), deviations)
    return squares ./= length(a) ÷ length(squares) - corrected
end

# `std` and `cor` take their roots through this.
Statistics.sqrt!(a::oneArray) = a .= sqrt.(a)

"The covariances of `centred` arrays. `dim` is empty for vectors."
function covariance(centred::Tuple, dim::Tuple, corrected::Bool)
    n = isempty(dim) ? length(first(centred)) : Statistics._getnobs(centred..., dim...)
    return in_single(centred...) do wide...
        return Statistics.unscaled_covzm(wide..., dim...) ./ (n - corrected)
    end
end

function correlation(centred::Tuple, dim::Int)
    return in_single(centred...) do wide...
        types = Tuple{map(a -> AbstractArray{eltype(a), ndims(a)}, wide)..., Int}
        return invoke(Statistics.corzm, types, wide..., dim)
    end
end

# `cov` and `cor` centre their arguments, and then come here.
Statistics.covzm(x::AnyOneVector; corrected::Bool = true) = covariance((x,), (), corrected)
function Statistics.covzm(x::AnyOneVector, y::AnyOneVector; corrected::Bool = true)
    return covariance((x, y), (), corrected)
end
function Statistics.covzm(x::AnyOneMatrix, dim::Int = 1; corrected::Bool = true)
    return covariance((x,), (dim,), corrected)
end
Statistics.corzm(x::AnyOneMatrix, dim::Int = 1) = correlation((x,), dim)
for (X, Y) in (
        (AnyOneMatrix, AnyOneMatrix),
        (AnyOneMatrix, AnyOneVector),
        (AnyOneVector, AnyOneMatrix),
    )
    @eval function Statistics.covzm(x::$X, y::$Y, dim::Int = 1; corrected::Bool = true)
        return covariance((x, y), (dim,), corrected)
    end
    @eval Statistics.corzm(x::$X, y::$Y, dim::Int = 1) = correlation((x, y), dim)
end

function Statistics.corm(x::AnyOneVector, x_mean, y::AnyOneVector, y_mean)
    isempty(x) && throw(ArgumentError("correlation only defined for non-empty vectors"))
    return in_single((u, v) -> clampcor(dot(v, u) / norm(u) / norm(v)), x .- x_mean, y .- y_mean)
end

function Statistics.cov2cor!(C::oneMatrix, deviations::AbstractArray = sqrt.(diag(C)))
    scale_by_deviations!(C, deviations, deviations)
    view(C, diagind(C)) .= oneunit(eltype(C))
    return C
end
for (X, Y) in ((AbstractArray, AbstractArray), (AbstractArray, Any), (Any, AbstractArray))
    @eval Statistics.cov2cor!(C::AnyOneMatrix, x::$X, y::$Y) = scale_by_deviations!(C, x, y)
end

function scale_by_deviations!(C::AbstractMatrix, of_rows, of_columns)
    as_column(x) = x isa AbstractArray ? vec(x) : x
    return C .= clampcor.(C ./ (as_column(of_rows) .* transpose(as_column(of_columns))))
end

function Statistics.median(a::AnyOneArray; dims = :)
    isempty(a) && throw(ArgumentError("median of an empty array is undefined"))
    dims isa Colon && return @allowscalar only(Statistics.median(vec(a); dims = 1))
    sorted, n = sort(a; dims), size(a, dims)
    at(i) = selectdim(sorted, dims, i:i)
    # NaNs sort last.
    pick(low, high, last) = isnan(last) ? middle(last) : isodd(n) ? middle(low) : middle(low, high)
    return pick.(at((n + 1) ÷ 2), at(n ÷ 2 + 1), at(n))
end

# Statistics would collect anything but a vector on the host.
for Data in (AnyOneArray, AnyOneVector)
    @eval function Statistics.quantile(a::$Data, p; options...)
        return Statistics.quantile!(vec(oneArray(a)), p; options...)
    end
end

function Statistics._quantilesort!(v::AnyOneVector, sorted::Bool, ::Real, ::Real)
    isempty(v) && throw(ArgumentError("empty data vector"))
    any(isnan, v) && throw(ArgumentError("quantiles are undefined in presence of NaNs"))
    return sorted ? v : sort!(v)
end

# This reads the two elements around the quantile.
function Statistics._quantile(v::AnyOneVector, p::Real; options...)
    return @allowscalar @invoke Statistics._quantile(v::AbstractVector, p::Real; options...)
end

# For any other wrapper of a `oneArray`, Statistics' own `mean`, `var`, `std` and `median` come to these.
const WRAPPER_METHODS = adopting(
    @__MODULE__,
    quote
        Statistics._mean(f, a::W, dims) = with_kept_axes(mean(f, plain(a); dims), a, dims)
        Statistics._varm(a::W, m, corrected::Bool, dims::Colon) = varm(plain(a), m; corrected)
        Statistics._varm(a::W, m, corrected::Bool, dims::Region) = with_kept_axes(
            varm(plain(a), one_based(m); corrected, dims),
            a,
            dims,
        )
        Statistics.sqrt!(a::W) = a .= sqrt.(a)
        Statistics._median(a::W, dims::Colon) = median(plain(a))
        Statistics._median(a::W, dims::Region) = with_kept_axes(median(plain(a); dims), a, dims)
    end,
)

foreach(adopt_special, WRAPPER_METHODS)

__init__() = adopt_with(WRAPPER_METHODS)

end
