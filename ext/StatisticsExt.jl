# Statistics on `oneArray`s. Its own methods serve where they only reduce and broadcast; these
# replace the ones that read elements on the host.
module StatisticsExt

using oneAPIRs: @allowscalar, AnyOneArray
using Statistics: Statistics, mean, middle, var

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

function Statistics.std(a::AnyOneArray; corrected::Bool = true, mean = nothing, dims = :)
    variance = var(a; corrected, mean, dims)
    return dims isa Colon ? sqrt(variance) : (variance .= sqrt.(variance))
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

end
