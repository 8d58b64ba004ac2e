# Recognising a `oneArray` inside other arrays.
#
# Code that is handed an array finds what holds its elements by one rule, `storage`, whatever the
# wrappers and however many. Dispatch has no such rule, since a signature can only spell out so many
# layers, and each adds to the time that loading takes. `AnyOneArray` spells out the commonest stacks
# of Base's wrappers. Wrapping an array in any other way puts it in a box first:
#
#     view(A, 1:3, 2:4)'        Adjoint{SubArray{oneArray}}
#     view(A', 1:3, 2:4)        SubArray{Opaque{Adjoint{oneArray}}}
#     reinterpret(Int32, A')    Opaque{ReinterpretArray{Adjoint{oneArray}}}
#
# So whatever Base makes of an `AnyOneArray` is again one. adopting.jl deals with all other wrappers.

"A box around any wrapper of a `oneArray`, which dispatch can then recognise. Kernels never see it."
struct Opaque{T, N, A <: AbstractArray{T, N}} <: Envelope{T, N}
    parent::A
end

Base.parent(box::Opaque) = box.parent
Base.size(box::Opaque) = size(box.parent)
Base.axes(box::Opaque) = axes(box.parent)
Base.strides(box::Opaque) = strides(box.parent)
Base.getindex(box::Opaque, indices::Int...) = box.parent[indices...]
Base.setindex!(box::Opaque, x, indices::Int...) = (box.parent[indices...] = x; box)
Base.similar(box::Opaque, ::Type{T}, dims::Dims) where {T} = similar(storage(box), T, dims)
Internals.showarg(io::IO, box::Opaque, toplevel) = Internals.showarg(io, box.parent, toplevel)

function Base.IndexStyle(::Type{Opaque{T, N, A}}) where {T, N, A}
    return IndexStyle(A) isa IndexLinear ? IndexLinear() : IndexCartesian()
end

const Wrapper{N, P} = Union{
    SubArray{<:Any, N, A},
    ReshapedArray{<:Any, N, A},
    ReinterpretArray{<:Any, N, <:Any, A},
    PermutedDimsArray{<:Any, N, <:Any, <:Any, A},
} where {A <: P}
const Flipped{P} = Union{Adjoint{<:Any, A}, Transpose{<:Any, A}} where {A <: P}
const oneSubArray = SubArray{<:Any, <:Any, <:oneArray}

"What a view, a permutation or a transpose holds without a box."
const Parent = Union{oneArray, oneSubArray, Opaque}

"""
What a reshape holds without a box. Over these it is no `StridedArray`, and telling that quickly spares
Julia much of its work in comparing our methods with LinearAlgebra's.
"""
const Scattered = Union{SubArray{<:Any, <:Any, <:oneArray, <:Any, false}, Opaque}

"The device's arrays of the rank `rank...`, or of any rank, except for transposes."
function unflipped(rank::Int...)::Type
    N = isempty(rank) ? TypeVar(:N) : only(rank)
    kinds = (
        oneArray{<:Any, N},
        Opaque{<:Any, N},
        SubArray{<:Any, N, <:Parent},
        PermutedDimsArray{<:Any, N, <:Any, <:Any, <:Parent},
        ReshapedArray{<:Any, N, <:Scattered},
    )
    return Union{(isempty(rank) ? UnionAll(N, kind) : kind for kind in kinds)...}
end

const Unflipped = unflipped()
const AnyOneArray = Union{Unflipped, Flipped{Parent}}
const AnyOneVector = unflipped(1)
const AnyOneMatrix = Union{unflipped(2), Flipped{Parent}}
const AnyOneVecOrMat = Union{AnyOneVector, AnyOneMatrix}

# Arrays that libraries can often take as they lie in memory.
const ViewedVector = Union{oneVector, SubArray{<:Any, 1, <:oneArray}}
const ViewedMatrix = Union{oneMatrix, SubArray{<:Any, 2, <:oneArray}}
const ViewedVecOrMat = Union{ViewedVector, ViewedMatrix}
const FlippedMatrix = Flipped{Union{ViewedMatrix, Opaque{<:Any, 2}}}

const oneDiagonal = Diagonal{<:Any, <:AnyOneVector}
const oneTriangular = UpperOrLowerTriangular{<:Any, <:AnyOneMatrix}
const oneStructured = Union{UpperOrLowerTriangular{T, A}, HermOrSym{T, A}} where {
    T,
    A <: AnyOneMatrix,
}
const oneBanded = Union{Bidiagonal{T, V}, SymTridiagonal{T, V}, Tridiagonal{T, V}} where {
    T,
    V <: AnyOneVector,
}
const oneHessenberg = UpperHessenberg{<:Any, <:AnyOneMatrix}
const Special = Union{oneStructured, oneDiagonal, oneBanded, oneHessenberg}

const AnyWrapper = Union{
    Wrapper{<:Any, Any},
    Flipped{Any},
    Opaque,
    Diagonal,
    HermOrSym,
    UpperOrLowerTriangular,
}

"`a` as an `AnyOneArray` if it is on the device, and otherwise as it is."
boxed(a) = !(a isa AnyOneArray) && is_on_device(a) ? Opaque(a) : a

"`a`, in a box unless it is a `Held`."
held_as(::Type{Held}, a::AbstractArray) where {Held} = a isa Held ? a : Opaque(a)

"Base's constructors of wrappers, for an array of a type `W`. They box it if they must."
const WRAPPING_METHODS = quote
    Base.SubArray(a::W, indices::Tuple) = @invoke SubArray(
        held_as(Parent, a)::AbstractArray,
        map(device_index, indices)::Tuple,
    )
    Base.PermutedDimsArray(a::W, order) = @invoke PermutedDimsArray(
        held_as(Parent, a)::AbstractArray,
        order::Any,
    )
    LinearAlgebra.Adjoint(a::W) = @invoke Adjoint(held_as(Parent, a)::Any)
    LinearAlgebra.Transpose(a::W) = @invoke Transpose(held_as(Parent, a)::Any)
    Internals.ReshapedArray(a::W, dims::Dims, inverses) = @invoke ReshapedArray(
        held_as(Scattered, a)::AbstractArray,
        dims::Dims,
        inverses::Any,
    )
    Base.reinterpret(T::Type, a::W) = reinterpreted(a, T)
    Base.reinterpret(form::typeof(reshape), T::Type, a::W) = reinterpreted(a, T, form)
end

eval(Expr(:let, :(W = AnyOneArray), WRAPPING_METHODS))

"An array that holds its elements itself."
const Stored = Union{oneArray, oneDeviceArray, Array, Memory}

"""
The array that holds the elements of `a`. That is found through `parent`, and in a wrapper without one
it is the first that its fields hold.
"""
function storage(a::AbstractArray)
    inner = parent(a)
    return typeof(inner) === typeof(a) ? first((held_arrays(a)..., a)) : storage(inner)
end
storage(a::Stored) = a
storage(other) = other

"Every array with elements of its own that `x` holds, through other arrays and tuples."
held_arrays(a::Stored) = (a,)
held_arrays(other) = ()
@generated function held_arrays(x::Union{AbstractArray, Tuple, NamedTuple})
    # What is mutable is no wrapper but a container in its own right, as a sparse matrix is.
    return ismutabletype(x) ? () : add_held!(Expr(:tuple), x, :x)
end

# Inference gives up on recursion through fields, so those of known type are followed here.
function add_held!(found::Expr, @nospecialize(T::DataType), @nospecialize(value))::Expr
    for i in 1:fieldcount(T)
        Field, field = fieldtype(T, i), field_value(T, value, i)
        if Field <: Stored || !isconcretetype(Field)
            push!(found.args, :(held_arrays($field)...))
        elseif Field <: Union{AbstractArray, Tuple, NamedTuple} && !ismutabletype(Field)
            add_held!(found, Field, field)
        end
    end
    return found
end

is_on_device(a)::Bool = storage(a) isa oneArray

"The `oneArray` under `a`, which must have one."
function device_storage(a::AbstractArray)::oneArray
    return is_on_device(a) ? storage(a) : throw(ArgumentError("a $(typeof(a)) holds no oneArray"))
end

"""
    oneAPIRs.buftype(a) -> Type

The kind of memory that the [`oneArray`](@ref) `a` is in, such as `oneL0.DeviceBuffer`.
"""
buftype(::Type{<:oneArray{T, N, B}}) where {T, N, B} = B
buftype(a::AbstractArray) = buftype(typeof(device_storage(a)))

device(a::AbstractArray) = device(device_storage(a))
context(a::AbstractArray) = Context(device(a))

"""
    is_device(a) -> Bool

Whether the [`oneArray`](@ref) `a` is in device memory, which the host cannot touch.
"""
is_device(a::AbstractArray)::Bool = buftype(a) === DeviceBuffer

"""
    is_shared(a) -> Bool

Whether the [`oneArray`](@ref) `a` is in memory that migrates between the host and the device.
"""
is_shared(a::AbstractArray)::Bool = buftype(a) === SharedBuffer

"""
    is_host(a) -> Bool

Whether the [`oneArray`](@ref) `a` is in pinned host memory.
"""
is_host(a::AbstractArray)::Bool = buftype(a) === HostBuffer

"""
Call `f(args...)`, and compile it only then. Julia compiles every branch of a function at its first
call, so this keeps paths that are seldom taken out of the time to a first result.
"""
@inline when_reached(f, args...) = Internals.inferencebarrier(f)(args...)
