# Recognising a `oneArray` inside Base's wrappers, and telling when two share memory.
#
# Dispatch sees through two wrappers, as in `view(a', 1:2, :)`. Kernels see through any number.

const Wrapper{N, P} = Union{
    SubArray{<:Any, N, A},
    ReshapedArray{<:Any, N, A},
    ReinterpretArray{<:Any, N, <:Any, A},
    PermutedDimsArray{<:Any, N, <:Any, <:Any, A},
} where {A <: P}
const Flipped{P} = Union{Adjoint{<:Any, A}, Transpose{<:Any, A}} where {A <: P}
const oneSubArray = SubArray{<:Any, <:Any, <:oneArray}
const Viewed = Union{oneArray, oneSubArray}

# Indexing a matrix view with one index makes Base reshape it, so that reshape does not count.
const Parent = Union{
    Viewed,
    Flipped{oneArray},
    ReshapedArray{<:Any, <:Any, <:Union{oneSubArray, Flipped{oneArray}}},
    ReinterpretArray{<:Any, <:Any, <:Any, <:oneArray},
    PermutedDimsArray{<:Any, <:Any, <:Any, <:Any, <:oneArray},
}

const AnyOneArray = Union{oneArray, Wrapper{<:Any, Parent}, Flipped{Parent}}
const AnyOneVector = Union{oneVector, Wrapper{1, Parent}}
const AnyOneMatrix = Union{oneMatrix, Wrapper{2, Parent}, Flipped{Parent}}
const AnyOneVecOrMat = Union{AnyOneVector, AnyOneMatrix}

# Julia compares a method's signature with its rivals' whenever it loads the package. So functions
# with many methods take these smaller unions.
const ViewedVector = Union{oneVector, SubArray{<:Any, 1, <:oneArray}}
const ViewedMatrix = Union{oneMatrix, SubArray{<:Any, 2, <:oneArray}}
const ViewedVecOrMat = Union{ViewedVector, ViewedMatrix}
const PlainMatrix = Union{ViewedMatrix, Flipped{oneMatrix}}
const oneDiagonal = Diagonal{<:Any, <:ViewedVector}
const WholeMatrix = Union{oneMatrix, Flipped{oneMatrix}}
const oneTriangular = UpperOrLowerTriangular{<:Any, <:WholeMatrix}
const oneStructured = Union{oneTriangular, HermOrSym{<:Any, <:oneMatrix}}

const AnyWrapper = Union{
    Wrapper{<:Any, Any},
    Flipped{Any},
    Diagonal,
    HermOrSym,
    UpperOrLowerTriangular,
}

"The array that holds the elements of `a`."
storage(a::AnyWrapper) = storage(parent(a))
storage(a) = a

is_on_device(a)::Bool = storage(a) isa oneArray

buftype(::oneArray{T, N, B}) where {T, N, B} = B
buftype(a::AnyWrapper) = buftype(parent(a))

device(a::AnyOneArray) = device(storage(a))
context(a::AnyOneArray) = Context(device(a))

"""
    is_device(a) -> Bool

Whether the [`oneArray`](@ref) `a` is in device memory, which the host cannot touch.
"""
is_device(a::AnyOneArray)::Bool = buftype(a) === DeviceBuffer

"""
    is_shared(a) -> Bool

Whether the [`oneArray`](@ref) `a` is in memory that migrates between the host and the device.
"""
is_shared(a::AnyOneArray)::Bool = buftype(a) === SharedBuffer

"""
    is_host(a) -> Bool

Whether the [`oneArray`](@ref) `a` is in pinned host memory.
"""
is_host(a::AnyOneArray)::Bool = buftype(a) === HostBuffer

Internals.dataids(a::oneArray) = (allocation(a).address,)

# Base does not look inside these two wrappers for shared memory.
const onePermuted = PermutedDimsArray{<:Any, <:Any, <:Any, <:Any, <:Parent}

Internals.dataids(a::Union{onePermuted, oneDiagonal}) = Internals.dataids(parent(a))
Internals.unaliascopy(a::Union{onePermuted, oneDiagonal}) = typeof(a)(Internals.unaliascopy(parent(
    a,
)))

function Internals.mightalias(a::oneArray, b::oneArray)
    return max(start_address(a), start_address(b)) <
        min(start_address(a) + sizeof(a), start_address(b) + sizeof(b))
end

# Base would take pointers, and read index arrays element by element.
function Internals.mightalias(
    a::SubArray{<:Any, <:Any, <:Parent},
    b::SubArray{<:Any, <:Any, <:Parent},
)
    if same_elements(a.parent, b.parent) && isbits(a.indices) && isbits(b.indices)
        return Internals._indicesmightoverlap(a.indices, b.indices)
    end
    return !Internals._isdisjoint(Internals.dataids(a), Internals.dataids(b))
end

"""
Call `f(args...)`, and compile it only then. Julia compiles every branch of a function at its first
call, so this keeps paths that are seldom taken out of the time to a first result.
"""
@inline when_reached(f, args...) = Internals.inferencebarrier(f)(args...)

"`source`, or a copy if it might share memory with `dest`."
@inline function separate(dest::AbstractArray, source::A)::A where {A}
    return Internals.mightalias(dest, source) ?
        when_reached(Internals.unaliascopy, source)::A :
        source
end

"Whether `a[i]` and `b[i]` are the same memory for every `i`."
function same_elements(a::oneArray, b::oneArray)
    return start_address(a) == start_address(b) &&
        size(a) == size(b) &&
        Base.elsize(a) == Base.elsize(b)
end
function same_elements(a::oneSubArray, b::oneSubArray)
    return typeof(a) === typeof(b) &&
        a.parent === b.parent &&
        all(map(same_index, a.indices, b.indices))
end
same_elements(a, b) = a === b

# Each view makes its own copy of an index array on the host, where Base's views would share it.
function same_index(i::oneArray, j::oneArray)::Bool
    return i === j || i.window.origin isa AbstractArray && i.window.origin === j.window.origin
end
same_index(i, j)::Bool = i === j

const PlainIndex = Union{Int, UnitRange{Int}, StepRange{Int, Int}, Internals.Slice{Base.OneTo{Int}}}

# Base would copy the whole parent.
function Internals.unaliascopy(v::SubArray{<:Any, <:Any, <:oneArray, <:Tuple{Vararg{PlainIndex}}})
    elements = similar(v.parent, map(length, v.indices))
    trimmed = SubArray(elements, map(Internals._trimmedindex, v.indices))
    return copy_all!(trimmed, v)
end
