# The memory that a launch names, and what it held.

"The memory of one array among a launch's arguments."
struct Span
    addresses::UnitRange{Int}
    handle::UInt64
    element::Type
end

"Add the arrays anywhere inside `value` to `spans`."
function find_spans!(spans::Vector{Span}, @nospecialize(value))
    if value isa oneDeviceArray
        start = reinterpret(Int, value.ptr)
        bytes = length(value) * Base.aligned_sizeof(eltype(value))
        bytes > 0 && push!(spans, Span(start:(start + bytes - 1), value.memory.bits, eltype(value)))
    elseif isbits(value)
        foreach(i -> find_spans!(spans, getfield(value, i)), 1:nfields(value))
    end
    return spans
end

"The offset and size of each float in a `T`. Devices may round these differently."
function float_fields(@nospecialize(T::Type), offset::Int = 0)::Vector{Vector{Int}}
    T <: Base.IEEEFloat && return [[offset, sizeof(T)]]
    isbitstype(T) || return []
    inside(i) = float_fields(fieldtype(T, i), offset + Int(fieldoffset(T, i)))
    return mapreduce(inside, vcat, 1:fieldcount(T); init = Vector{Int}[])
end

"What a span held at one moment."
struct Snapshot
    start::Int
    bytes::Vector{UInt8}
end

function Snapshot(span::Span)
    start = first(span.addresses)
    return Snapshot(start, copy(unsafe_wrap(Array, Ptr{UInt8}(start), length(span.addresses))))
end

"The ranges that `spans` cover, with those that overlap joined."
function covered_ranges(spans::Vector{Span})::Vector{UnitRange{Int}}
    ranges = UnitRange{Int}[]
    for next in sort(map(span -> span.addresses, spans); by = first)
        if !isempty(ranges) && first(next) <= last(ranges[end])
            ranges[end] = first(ranges[end]):max(last(ranges[end]), last(next))
        else
            push!(ranges, next)
        end
    end
    return ranges
end

"The contents of `addresses`, from snapshots of which the later ones win."
function contents(addresses::UnitRange{Int}, snapshots)::Vector{UInt8}
    bytes = zeros(UInt8, length(addresses))
    for snapshot in snapshots
        snapshot.start in addresses || continue
        copyto!(bytes, snapshot.start - first(addresses) + 1, snapshot.bytes)
    end
    return bytes
end
