# Comparing array operations with Base's.

using oneAPIRs, Random, Test

# Empty, single, around a run, a group and a pass, and primes.
const LENGTHS = (0, 1, 2, 15, 17, 33, 255, 256, 257, 1025, 4099, 70_001)

const RNG = Xoshiro(1)

"Values of a type that are the same on every run, and small enough to add and multiply exactly."
sample(::Type{T}, dims::Integer...) where {T <: Real} = T.(rand(RNG, 0:9, dims...))
function sample(::Type{T}, dims::Integer...) where {T <: Union{Signed, AbstractFloat}}
    return T.(rand(RNG, -9:9, dims...))
end
sample(::Type{Bool}, dims::Integer...) = rand(RNG, Bool, dims...)
function sample(::Type{Complex{T}}, dims::Integer...) where {T}
    return complex.(sample(T, dims...), sample(T, dims...))
end

to_device(@nospecialize(x)) = x isa Array ? oneArray(x) : x

function matches(@nospecialize(actual), @nospecialize(expected), @nospecialize(equal))::Bool
    if expected isa Tuple && any(x -> x isa AbstractArray, collect(expected))
        return all(i -> matches(actual[i], expected[i], equal), eachindex(expected))
    elseif expected isa AbstractArray
        oneAPIRs.oneArrays.is_on_device(actual) && eltype(actual) === eltype(expected) ||
            return false
        return size(actual) == size(expected) && equal(Array(actual), Array(expected))
    end
    return typeof(actual) === typeof(expected) && equal(actual, expected)
end

"""
Whether `f` gives the same on device copies of `inputs` as on host copies: the same values, sizes
and element types, with arrays still on the device.
"""
function agrees(@nospecialize(f), @nospecialize(inputs...); equal = isequal)::Bool
    on_host = Any[x isa Array ? copy(x) : x for x in inputs]
    on_device = Any[to_device(x) for x in inputs]
    actual, expected = f(on_device...), f(on_host...)
    matches(actual, expected, equal) && return true
    @error "the device disagrees with Base" actual expected
    return false
end

"As [`agrees`](@ref), up to rounding."
nearly_agrees(@nospecialize(f), @nospecialize(inputs...)) = agrees(f, inputs...; equal = isapprox)

"Whether `f` throws the same kind of error for device copies of `inputs` as for the inputs."
function fails_alike(@nospecialize(f), @nospecialize(inputs...))::Bool
    function thrown(arguments)
        return try
            f(arguments...)
            nothing
        catch failure
            failure
        end
    end
    expected, actual = thrown(Any[inputs...]), thrown(Any[to_device(x) for x in inputs])
    !isnothing(expected) && typeof(actual) === typeof(expected) && return true
    @error "the device fails unlike Base" actual expected
    return false
end

"Run `f` with the launch shapes of a CPU and then of a GPU, whichever the device is."
function with_each_tuning(@nospecialize(f))
    for tuning in (oneAPIRs.oneArrays.cpu_tuning, oneAPIRs.oneArrays.gpu_tuning)
        @testset "$tuning" Base.ScopedValues.with(f, oneAPIRs.oneArrays.TUNING => tuning(device()))
    end
end

"A struct with padding, whose size is no power of two."
struct Record
    tag::Int8
    weight::Float32
    count::Int16
end
