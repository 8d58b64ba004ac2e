# Readers: functions that give a kernel element `i`, in column-major order, of arrays of any kind.
# They let one reduce, scan or copy kernel serve every rank, wrapper and mapped function.

abstract type Reader end

struct FlatReader{S} <: Reader
    source::S
end

struct CartesianReader{S, N} <: Reader
    source::S
    dims::Dims{N}
end

struct MappedReader{F, R <: Tuple} <: Reader
    f::F
    readers::R
end

@inline (input::FlatReader)(i::Int) = element(input.source, Flat(i))
@inline function (input::CartesianReader)(i::Int)
    return element(input.source, CartesianIndex(subscripts(input.dims, i)))
end
@inline (input::MappedReader)(i::Int) = input.f(map(each -> (@inline each(i)), input.readers)...)

@inline element(input::Reader, position::Flat) = input(position.i)

"Set each element of `dest` to what `input` gives for it."
@inline function map_readers!(dest::AbstractArray, input::Reader)
    launch_map(flat(dest), input)
    return dest
end

"A [`Reader`](@ref) of an array or an instantiated broadcast."
function reader(source::AbstractArrayOrBroadcasted)
    require_device(source)
    return is_flat(source, size(source)) ?
        FlatReader(source) :
        CartesianReader(source, size(source))
end

function reader(source::AbstractArray)
    require_device(source)
    Internals.has_fast_linear_indexing(source) && return FlatReader(source)
    return CartesianReader(source, size(source))
end

reader(source::oneArray) = FlatReader(flat(source))

"A [`Reader`](@ref) of `f` applied to the corresponding elements of `sources`."
function mapped_reader(f::F, sources::Tuple) where {F}
    return MappedReader(Internals.maybeconstructor(f), map(reader, sources))
end
mapped_reader(::typeof(identity), sources::Tuple{Any}) = reader(only(sources))

"The type of what `input` gives."
function value_type(input::Union{FlatReader, CartesianReader})
    return Internals._broadcast_getindex_eltype(input.source)
end
value_type(input::MappedReader) = Internals.promote_op(input.f, map(value_type, input.readers)...)

"`a` as a vector, so that arrays of every rank share kernels."
flat(a::oneArray{T}) where {T} = borrow(a, T, (length(a),))
flat(a::AbstractArray) = (require_one_based(a); a)

"Refuse an operand whose elements a kernel cannot reach, or would look for at the wrong indices."
@inline function require_device(source::AbstractArray)
    is_on_device(source) || isbits(source) || throw_host_operand(typeof(source))
    return require_one_based(source)
end
require_device(::oneArray) = nothing
@inline require_device(source::Broadcasted) = (map(require_device, operands(source.args)); nothing)
require_device(scalar) = nothing

@noinline function throw_host_operand(@nospecialize(T))
    throw(ArgumentError(
        "cannot mix a host array, a $T, with oneArrays in a broadcast or other array operation. " *
            MIXING_REMEDY,
    ))
end

"""
`T`, if it can be the element type of a result. Otherwise `f(args...)` is the computation that
should have given a `T`, and the compiler is asked what is wrong with it.
"""
@inline function checked_type(::Type{T}, f::F, args::Vararg{Any, N}) where {T, F, N}
    return isbitstype(T) ? T : throw_result_type(T, () -> f(args...))
end

@noinline function throw_result_type(@nospecialize(T), @nospecialize(computation))
    # The computation is only compiled. Running it on the host would carry out its side effects.
    zefunction(() -> (Internals.donotdelete(computation()); nothing))
    T === Union{} &&
        throw(ArgumentError(
            """
        the function is inferred never to return for these element types, so its result has no \
        type. To see what it throws, call it on an element on the host.""",
        ))
    throw(ArgumentError(
        """
        the function's result is inferred as $T, but on the device it must have one isbits type. \
        Make it type-stable, and let it use no non-constant globals.""",
    ))
end
