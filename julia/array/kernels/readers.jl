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
    IndexStyle(source) isa IndexLinear && return FlatReader(source)
    return CartesianReader(source, size(source))
end

reader(source::oneArray) = FlatReader(flat(source))

"A [`Reader`](@ref) of `f` applied to the corresponding elements of `sources`."
function mapped_reader(f::F, sources::Tuple) where {F}
    return MappedReader(Internals.maybeconstructor(f), map(reader, sources))
end
mapped_reader(::typeof(identity), sources::Tuple{Any}) = reader(only(sources))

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
