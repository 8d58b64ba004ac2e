# How arrays share memory, which follows Base's design.
#
# Base's `Array` is a stretch of a `Memory`. A reshape is another `Array` on the same `Memory`, and
# stays where it is when the first one grows and moves. A view refers to the `Array` itself, and so
# moves with it. Here a `Backing` has the part of the `Memory`, and a `Window` that of the `Array`:
#
#     a = oneArray(1:6)       a ──┬── Window ──┬── Backing ── Allocation
#     v = view(a, 2:3)        v ──┘            │
#     m = reshape(a, 2, 3)    m ───── Window ──┘
#
# Each counts the references to it, so that the last `unsafe_free!` releases the memory. An array
# that is merely dropped never gives its reference back, and the allocation's finalizer serves.

"An allocation, and the number of windows onto it."
mutable struct Backing
    const allocation::Allocation
    Base.@atomic references::Int
end

Backing(memory::Allocation) = Backing(memory, 1)

"Where in a backing an array and its views lie, and how many of them there are."
mutable struct Window
    backing::Backing
    # Both are in bytes. They change, as may the backing, when a vector is resized.
    start::Int
    bytes::Int
    Base.@atomic references::Int
    # What `device_index` knew of an index array that it made, or else `nothing`.
    origin::Any
end

Window(backing::Backing, start::Int, bytes::Int) = Window(backing, start, bytes, 1, nothing)

"A window onto all of `memory`."
whole_window(memory::Allocation)::Window = Window(Backing(memory), 0, memory.bytes)

retain!(shared::Union{Backing, Window}) = (Base.@atomic shared.references += 1; shared)

"Give back one reference to `shared`, and say whether it was the last."
function drop_reference!(shared::Union{Backing, Window})::Bool
    # Nobody else can take a reference when this is the only one, which spares the locked update.
    return (Base.@atomic :acquire shared.references) == 1 ||
        (Base.@atomic shared.references -= 1) == 0
end

release!(backing::Backing)::Nothing = drop_reference!(backing) ? free!(backing.allocation) : nothing
release!(window::Window)::Nothing = drop_reference!(window) ? release!(window.backing) : nothing

"Copy bytes between two stretches of memory, which may overlap."
function move_bytes!(to::Allocation, to_offset::Int, from::Allocation, from_offset::Int, bytes::Int)
    if to !== from || abs(to_offset - from_offset) >= bytes
        bytes > 0 && copy_bytes!(to, to_offset, from, from_offset, bytes)
    elseif to_offset != from_offset
        passing = Allocation(DeviceBuffer, bytes, 1)
        copy_bytes!(passing, 0, from, from_offset, bytes)
        copy_bytes!(to, to_offset, passing, 0, bytes)
        free!(passing)
    end
    return
end

"""
The counterpart of `shared` in a `deepcopy`, with one more reference. As in Base, what is shared
among the originals is shared among the copies, so a backing is copied whole, into memory of kind `B`.
"""
function copy_shared(shared::S, ::Type{B}, copies::IdDict)::S where {S <: Union{Backing, Window}, B}
    haskey(copies, shared) && return retain!(copies[shared]::S)
    return copies[shared] = first_copy(shared, B, copies)
end

function first_copy(window::Window, ::Type{B}, copies::IdDict)::Window where {B}
    return Window(copy_shared(window.backing, B, copies), window.start, window.bytes)
end

"No element type needs a stricter alignment."
const MAX_ALIGNMENT = 64

function first_copy(backing::Backing, ::Type{B}, ::IdDict)::Backing where {B}
    original = backing.allocation
    memory = Allocation(B, original.bytes, MAX_ALIGNMENT)
    move_bytes!(memory, 0, original, 0, original.bytes)
    return Backing(memory)
end
