# The memory that a launch names, and what it held.

"The memory of one array among a launch's arguments. Its elements have a type, or several in turn."
struct Span
    addresses::UnitRange{Int}
    handle::UInt64
    element::Union{Type, Vector{Type}}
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

"The length of the pattern that a span repeats, and the floats in it."
layout(element::Type) = Base.aligned_sizeof(element), float_fields(element)

function layout(slots::Vector{Type})
    floats = [float_fields(T, SLOT_BYTES * (i - 1)) for (i, T) in enumerate(slots)]
    return SLOT_BYTES * length(slots), reduce(vcat, floats)
end

const SLOT_BYTES = 64

"The kernel of support/differential.jl stores each function's results in untyped slots. Type them."
function type_slots!(spans::Vector{Span}, kernel::CompiledKernel)
    arguments = fieldtypes(kernel.signature)[2:end]
    kernel.name == "julia_evaluate" && length(arguments) == 4 || return spans
    inputs, functions = fieldtypes(eltype(arguments[3])), fieldtypes(arguments[4])
    types = Type[Core.Compiler.return_type(Tuple{F, inputs...}) for F in functions]
    spans[1] = Span(spans[1].addresses, spans[1].handle, types)
    return spans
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
