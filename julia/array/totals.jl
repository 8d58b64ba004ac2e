# Dot products and norms whose value stays on the device, so that a solver's step needs no wait.

"""
    oneAPIRs.dot!(total, x, y) -> total

Store `dot(x, y)` in `total`, which is a `oneArray` of one element, and do not wait. A broadcast takes
a zero-dimensional array as a scalar. Base's `sum!` and its relatives do the same for other reductions.

```julia
squared = oneAPIRs.zeros(Float32)
oneAPIRs.dot!(squared, x, x)
x ./= sqrt.(squared)
```
"""
function dot!(total::oneArray, x::AbstractArray, y::AbstractArray)
    check_lengths(x, y)
    check_total(total)
    isempty(x) && return fill!(total, zero(eltype(total)))
    return reduce_into!(identity, total, mapped_reader(dot, (x, y)), +, length(x))
end

"""
    oneAPIRs.norm!(total, x, p = 2) -> total

Store `norm(x, p)` in `total`, as [`dot!`](@ref) does. Unless `p` is 0, 1 or infinite it reads `x`
twice, because it first finds the scale that keeps the powers in range.
"""
function norm!(total::oneArray, x::AbstractArray, p::Real = 2)
    check_total(total)
    isempty(x) && return fill!(total, zero(eltype(total)))
    T = at_least_single(typeof(float(norm(zero(eltype(x))))))
    return norm_into!(total, x, T(p))
end

function norm_into!(total::oneArray, x::AbstractArray, p::T) where {T}
    into!(finish, dest, f, op) = reduce_into!(finish, dest, mapped_reader(f, (x,)), op, length(x))
    magnitude = v -> T(norm(v))
    p == 0 && return into!(identity, total, v -> Int(!iszero(v)), +)
    p == 1 && return into!(identity, total, magnitude, +)
    extreme!(dest) = p > 0 ?
        into!(identity, dest, magnitude, max) :
        into!(identity, dest, magnitude, min)
    isinf(p) && return extreme!(total)
    scale = extreme!(similar(total, T, ()))
    power(v) = p == 2 ? abs2(magnitude(v) / scale[]) : (magnitude(v) / scale[])^p
    root(sum) = p == 2 ? sqrt(sum) : sum^inv(p)
    into!(sum -> 0 < scale[] < T(Inf) ? scale[] * root(sum) : scale[], total, power, +)
    unsafe_free!(scale)
    return total
end

function check_total(total::oneArray)::Nothing
    length(total) == 1 ||
        throw(DimensionMismatch("a total takes an array of one element, not of $(length(total))"))
    return
end

function reduce_into!(finish::F, total::oneArray, input::Reader, op::Op, n::Int) where {F, Op}
    T = total_type(op, input, NoInit)
    P = reduction_partial(op, T)
    return fold_into!(
        partial -> finish(completed(T, partial)),
        total,
        as_partials(P, T, input),
        op,
        P,
        n,
    )
end
