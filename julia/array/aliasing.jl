# Telling when two arrays share memory. Work-items run in no order, so a kernel must not read what
# it also writes, unless each work-item reads just the element that it writes.

Internals.dataids(a::oneArray) = (allocation(a).address,)

# Base does not look inside these, so their arrays are found and copied by rule.
const Unsearched = Union{Opaque, PermutedDimsArray{<:Any, <:Any, <:Any, <:Any, <:Parent}}

Internals.dataids(a::Unsearched) = map(first ∘ Internals.dataids, held_arrays(a))
Internals.unaliascopy(a::Unsearched) = deepcopy(a)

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

"`source`, or a copy if it might share memory with `dest`."
@inline function separate(dest::AbstractArray, source::A)::A where {A}
    Internals.mightalias(boxed(dest), boxed(source)) || return source
    return when_reached(source isa AnyOneArray ? Internals.unaliascopy : deepcopy, source)::A
end

"Whether `a[i]` and `b[i]` are the same memory for every `i`."
function same_elements(a::oneArray, b::oneArray)
    return start_address(a) == start_address(b) &&
        size(a) == size(b) &&
        Base.elsize(a) == Base.elsize(b)
end
function same_elements(a::SubArray, b::SubArray)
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
