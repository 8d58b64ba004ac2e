# ForwardDiff's derivatives with respect to a `oneArray`. Dual numbers are isbits, so the function itself
# needs nothing; these methods replace the loops that seed its input and read off its gradient.
module ForwardDiffExt

using ForwardDiff: ForwardDiff, Dual, Partials, partials
using oneAPIRs: oneArray
using oneAPIRs.oneArrays: foreach_index, reader

"Set up to `count` of `duals`, from `first` on, to the elements of `x` with the partials `seed(1:count)`."
function seed_run!(
    seed::F,
    duals::oneArray{D},
    x::AbstractArray,
    first::Int,
    count::Int,
) where {F, D}
    length(x) == length(duals) ||
        throw(DimensionMismatch(
            "the input has $(length(x)) elements, but its configuration has $(length(duals))",
        ))
    input = reader(x)
    foreach_index(min(count, length(x) - first + 1)) do i
        duals[first + i - 1] = D(input(first + i - 1), seed(i))
    end
    return duals
end

function ForwardDiff.seed!(
    duals::oneArray{Dual{T, V, N}},
    x,
    seeds::NTuple{N, Partials{N, V}},
) where {T, V, N}
    return seed_run!(i -> seeds[i], duals, x, 1, N)
end
function ForwardDiff.seed!(
    duals::oneArray{Dual{T, V, N}},
    x,
    first,
    seeds::NTuple{N, Partials{N, V}},
    count = N,
) where {T, V, N}
    return seed_run!(i -> seeds[i], duals, x, first, count)
end

# Earlier versions of ForwardDiff clear the partials with `seed!`, given one seed for all.
if isdefined(ForwardDiff, :seed_zero_partials!)
    function ForwardDiff.seed_zero_partials!(duals::oneArray{Dual{T, V, N}}, x) where {T, V, N}
        return ForwardDiff.seed_zero_partials!(duals, x, 1, length(x))
    end
    function ForwardDiff.seed_zero_partials!(
        duals::oneArray{Dual{T, V, N}},
        x,
        first,
        count = N,
    ) where {T, V, N}
        return seed_run!(_ -> zero(Partials{N, V}), duals, x, first, count)
    end
else
    function ForwardDiff.seed!(
        duals::oneArray{Dual{T, V, N}},
        x,
        seed::Partials{N, V} = zero(Partials{N, V}),
    ) where {T, V, N}
        return seed_run!(_ -> seed, duals, x, 1, length(x))
    end
    function ForwardDiff.seed!(
        duals::oneArray{Dual{T, V, N}},
        x,
        first,
        seed::Partials{N, V} = zero(Partials{N, V}),
    ) where {T, V, N}
        return seed_run!(_ -> seed, duals, x, first, N)
    end
end

function ForwardDiff.extract_gradient!(::Type{T}, result::oneArray, dual::Dual) where {T}
    return ForwardDiff.extract_gradient_chunk!(T, result, dual, 1, ForwardDiff.npartials(dual))
end

function ForwardDiff.extract_gradient_chunk!(
    ::Type{T},
    result::oneArray,
    dual::Real,
    first,
    count,
) where {T}
    slopes = [partials(T, dual, i) for i in 1:min(count, length(result) - first + 1)]
    return copyto!(result, first, slopes, 1, length(slopes))
end

end
