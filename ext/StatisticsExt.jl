# Statistics on `oneArray`s. Its own methods serve where they only reduce and broadcast; these
# replace the ones that read elements on the host.
module StatisticsExt

using LinearAlgebra: diag, diagind, dot, norm
using oneAPIRs:
    @allowscalar,
    AnyOneArray,
    AnyOneMatrix,
    AnyOneVecOrMat,
    AnyOneVector,
    oneArray,
    oneMatrix
using Statistics: Statistics, clampcor, mean, middle

Statistics.mean(a::AnyOneArray; dims = :) = mean(identity, a; dims)

function Statistics.mean(f, a::AnyOneArray; dims = :)
    isempty(a) && return sum(f, a; dims) / 0
    g = Base.maybeconstructor(f)
    # Dividing by one sums in the type of the result, where integers cannot overflow.
    totals = sum(x -> g(x) / 1, a; dims)
    return dims isa Colon ? totals / length(a) : (totals ./= length(a) ÷ length(totals))
end

function Statistics.varm(a::AnyOneArray, means::AbstractArray; corrected::Bool = true, dims = :)
    kept = Base.reduced_indices(a, dims isa Colon ? (1:ndims(a)) : dims)
    all(d -> axes(means, d) == get(kept, d, 1:1), 1:max(ndims(a), ndims(means))) ||
        throw(DimensionMismatch("`mean` should have the indices $kept, but has $(axes(means))"))
    squares = similar(a, typeof(abs2(zero(eltype(a))) / 2), kept)
    isempty(a) && return fill!(squares, NaN)
    deviations = Broadcast.instantiate(Broadcast.broadcasted(-, a, means))
    Base.mapreducedim!(abs2, +, fill!(squares, 0), deviations)
    return squares ./= length(a) ÷ length(squares) - corrected
end

# `std` and `cor` take their roots through this.
Statistics.sqrt!(a::oneArray) = a .= sqrt.(a)

# `cov` and `cor` centre their arguments, and then come here.
function Statistics.covzm(x::AnyOneMatrix, dim::Int = 1; corrected::Bool = true)
    return Statistics.unscaled_covzm(x, dim) ./ (size(x, dim) - corrected)
end
for (X, Y) in ((AnyOneMatrix, AnyOneVecOrMat), (AnyOneVector, AnyOneMatrix))
    @eval function Statistics.covzm(x::$X, y::$Y, dim::Int = 1; corrected::Bool = true)
        return Statistics.unscaled_covzm(x, y, dim) ./ (Statistics._getnobs(x, y, dim) - corrected)
    end
end

function Statistics.corm(x::AnyOneVector, x_mean, y::AnyOneVector, y_mean)
    isempty(x) && throw(ArgumentError("correlation only defined for non-empty vectors"))
    u, v = x .- x_mean, y .- y_mean
    return clampcor(dot(v, u) / norm(u) / norm(v))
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
    return ((low, high, last) -> isnan(last) ? middle(last) : middle(low, high)).(
        at((n + 1) ÷ 2),
        at(n ÷ 2 + 1),
        at(n),
    )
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

end
