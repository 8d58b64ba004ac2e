# What the programs do. Each operation takes two arrays of one size, and may change the first.

"""
`oracle` gives the right result on the host. `is_exact` asks for Base's very bits. The data of an
operation that `multiplies` includes factors near both ends of the range.
"""
struct Operation
    name::String
    action::Any
    oracle::Any
    is_exact::Bool
    multiplies::Bool
end

macro operation(body, options...)
    name = replace(string(Base.remove_linenums!(deepcopy(body))), r"\s+" => " ")
    return esc(:(operation($name, (a, b) -> $body; $(options...))))
end

"Operands that fail `given` make no trial, because Base's result for them is an accident."
function operation(
    name,
    action;
    oracle = action,
    exact = false,
    multiplies = false,
    given = Returns(true),
)
    checked(a, b) = given(a) && given(b) ? oracle(a, b) : throw(DomainError((a, b)))
    return Operation(name, action, checked, exact, multiplies)
end

# Whether zero times infinity counts depends on which of its loops LinearAlgebra takes.
is_finite(a) = all(isfinite, a)

positive(x) = real(x) > 0
last_dim(a) = max(ndims(a), 1)

"Base's product can overflow on the way, depending on how its loop was vectorised."
function exact_product(a; options...)
    eltype(a) <: Union{Integer, Complex{<:Integer}} && return prod(a; options...)
    return eltype(a).(prod(big.(collect(a)); options...))
end

# The sums of these operations are exact, or have no cancellation to magnify their rounding.
const OPERATIONS = [
    @operation(collect(a), exact = true),
    @operation(copy(a), exact = true),
    @operation(deepcopy(a), exact = true),
    @operation(a .= b, exact = true),
    @operation(a .+= b),
    @operation(a .= ifelse.(positive.(b), a, b), exact = true),
    @operation(a .* b .- one(eltype(a))),
    @operation(fill!(a, one(eltype(a))), exact = true),
    @operation(copyto!(a, b), exact = true),
    @operation(copyto!(a, collect(b)), exact = true),
    @operation(copyto!(a, firstindex(a) + 1, b, firstindex(b), length(a) - 1), exact = true),
    # Base's own goes wrong with offset axes.
    @operation(a[:] = b, exact = true, oracle = (a, b) -> (copyto!(a, collect(b)); b)),
    @operation(a[positive.(b)], exact = true),
    @operation(a[positive.(b)] .= zero(eltype(a)), exact = true),
    @operation(a[end:-2:begin], exact = true),
    @operation(map(-, a, b)),
    @operation(map!(+, a, a, b)),
    @operation(replace(a, zero(eltype(a)) => one(eltype(a)); count = 2), exact = true),
    @operation(sum(a)),
    @operation(sum(a; dims = last_dim(a))),
    @operation(sum(abs2, a; dims = 1, init = one(real(eltype(a))))),
    @operation(prod(a), oracle = (a, b) -> exact_product(a), multiplies = true),
    @operation(prod(a; dims = 1), oracle = (a, b) -> exact_product(a; dims = 1), multiplies = true),
    @operation(maximum(real, a), exact = true),
    @operation(extrema(a; dims = 1), exact = true),
    @operation(findmax(real, a), exact = true),
    @operation(findmin(a; dims = last_dim(a)), exact = true, given = !isempty),
    @operation(count(positive, a; init = 0x00)),
    @operation(any(positive, a; dims = 1)),
    @operation((a == b, isequal(a, b))),
    @operation(mapreduce(*, +, a, b)),
    @operation(cumsum(a; dims = last_dim(a))),
    @operation(cumprod(a; dims = 1), multiplies = true),
    @operation(accumulate(max, a; dims = 1, init = zero(eltype(a))), exact = true),
    # For no dimensions Base gives integers here, and `CartesianIndex`es for a mask.
    @operation(findall(positive, a), given = a -> ndims(a) > 0),
    @operation((findfirst(positive, a), findlast(positive, a))),
    @operation(filter(positive, a), exact = true),
    @operation(unique(a), exact = true),
    @operation(ndims(a) == 1 ? sort(a; rev = true) : sort(a; dims = 2), exact = true),
    @operation(ndims(a) == 1 ? sortperm(a; by = abs) : sortperm(a; dims = 1)),
    @operation(issorted(a)),
    @operation(reverse(a), exact = true),
    @operation(circshift(a, 2), exact = true),
    @operation(permutedims(a, ndims(a):-1:1), exact = true),
    @operation(repeat(a; outer = ntuple(Returns(2), ndims(a))), exact = true),
    @operation(vcat(a, b), exact = true),
    @operation(hcat(a, b), exact = true),
    @operation(diff(a; dims = 1)),
    @operation(dot(a, b)),
    @operation(norm(a)),
    @operation(norm(a, Inf)),
    @operation(a * b', given = is_finite),
    @operation(a' * b, given = is_finite),
    @operation(axpby!(2, b, 0, a)),
    @operation(axpy!(2, b, a)),
    @operation(rmul!(a, 0)),
    @operation(mul!(a, b, 2, false, true), given = is_finite),
    @operation(mul!(a, 2, b, 1, 0)),
    @operation(triu(a), exact = true),
    @operation(tr(a' * a)),
    @operation(mean(a; dims = 1)),
    @operation(var(a)),
    @operation(median(a)),
    @operation(median(a; dims = 1)),
    @operation(std(a; dims = last_dim(a))),
    @operation(cov(a, b)),
    @operation(sum!(a[begin:begin, :], b; init = false)),
    @operation(cumsum!(a, b; dims = 1)),
    @operation(replace!(-, a)),
    @operation(clamp!(a, 0, 1)),
    @operation(allunique(a)),
    @operation(searchsortedlast(sort(a), 1)),
    @operation(a[reverse(collect(LinearIndices(a)))], exact = true),
    @operation(append!(a[:], b), exact = true),
    @operation(Diagonal(a[:, 1]) * b),
    @operation(a[:, 1] .* b[1:1, :]),
    @operation(kron(a[:], b[:])),
]
