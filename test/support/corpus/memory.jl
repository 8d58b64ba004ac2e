# The memory that a launch names, and what it held.

"The memory of one array among a launch's arguments."
struct Span
    addresses::UnitRange{Int}
    handle::UInt64
    layout::Layout
end

"Add the arrays anywhere inside `value` to `spans`."
function find_spans!(spans::Vector{Span}, @nospecialize(value))
    if value isa oneDeviceArray
        start = reinterpret(Int, value.ptr)
        bytes = length(value) * Base.aligned_sizeof(eltype(value))
        addresses = start:(start + bytes - 1)
        bytes > 0 && push!(spans, Span(addresses, value.memory.bits, Layout(eltype(value))))
    elseif isbits(value)
        foreach(i -> find_spans!(spans, getfield(value, i)), 1:nfields(value))
    end
    return spans
end

"The kernel of support/differential.jl stores each function's results in untyped slots. Type them."
function type_slots!(spans::Vector{Span}, kernel::CompiledKernel)
    arguments = fieldtypes(kernel.signature)[2:end]
    kernel.name == "julia_evaluate" && length(arguments) == 4 || return spans
    inputs, functions = fieldtypes(eltype(arguments[3])), fieldtypes(arguments[4])
    slot = sizeof(eltype(arguments[1]))
    layout = Layout(slot * length(functions), [], [])
    for (i, F) in enumerate(functions)
        result = Core.Compiler.return_type(Tuple{F, inputs...})
        add_fields!(layout, result, slot * (i - 1), complex_ulps(F))
    end
    spans[1] = Span(spans[1].addresses, spans[1].handle, layout)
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

function restore(snapshot::Snapshot)
    (; start, bytes) = snapshot
    copyto!(unsafe_wrap(Array, Ptr{UInt8}(start), length(bytes)), bytes)
    return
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
