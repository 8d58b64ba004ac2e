# The types and constants of the typed IR, whose format rust/compiler/src/typed/mod.rs describes.

"A type's number in the IR, and the bytes that it takes as a field."
struct TypeEntry
    number::Int
    bytes::Int
end

const OPAQUE = TypeEntry(0, 0)

"Structs, as far as reflection can tell, that only the host's runtime can make or read."
const HostOnly = Union{
    String,
    Module,
    Type,
    Array,
    GenericMemory,
    GenericMemoryRef,
    Internals.Box,
    Internals.SimpleVector,
}

const MAX_UNION_MEMBERS = 127

struct TypeTable
    text::IOBuffer
    entries::IdDict{Any, TypeEntry}
    # By number, from 1.
    types::Vector{Any}
    constants::IdDict{Any, Int}
    tests::Vector{Any}
end

function TypeTable()
    text = IOBuffer()
    write(text, "t0 opaque\nc0 t0 fields\n")
    return TypeTable(text, IdDict{Any, TypeEntry}(), Any[], IdDict{Any, Int}(), Any[])
end

label(prefix::Char, number::Int)::String = string(prefix) * string(number)

write_line(io::IOBuffer, words::Vector{String}) = (join(io, words, ' '); write(io, '\n'))

type_label(table::TypeTable, @nospecialize(type))::String = label('t', entry!(table, type).number)

is_opaque(table::TypeTable, @nospecialize(type))::Bool = entry!(table, type) === OPAQUE

function entry!(table::TypeTable, @nospecialize(type))::TypeEntry
    known = get(table.entries, type, nothing)
    known === nothing || return known
    # Where a type contains itself, it is opaque.
    table.entries[type] = OPAQUE
    words = String[]
    bytes = describe!(words, table, type)
    isempty(words) && return OPAQUE
    push!(table.types, type)
    write_line(table.text, pushfirst!(words, label('t', length(table.types))))
    return table.entries[type] = TypeEntry(length(table.types), bytes)
end

"Add the words that define `type`, or none if it is opaque, and return its size as a field."
function describe!(words::Vector{String}, table::TypeTable, @nospecialize(type))::Int
    type isa Union{DataType, Union} && !Internals.has_free_typevars(type) || return 0
    members = variants(type)
    length(members) == 1 || return describe_union!(words, table, members)
    type = type::DataType
    if Internals.isconstType(type) || type === typeof(Union{})
        push!(words, "struct 0")
    elseif type === Symbol || type === MemoryHandle
        push!(words, type === Symbol ? "symbol" : "handle")
        return 8
    elseif isconcretetype(type) && isprimitivetype(type)
        append!(words, describe_primitive(type))
        return Core.sizeof(type)
    elseif isconcretetype(type) && !(type <: HostOnly)
        return describe_struct!(words, table, type)
    elseif type <: Tuple && !Internals.isvatuple(type)
        push!(words, "struct 0")
        append!(words, String[type_label(table, field) for field in type.parameters])
    end
    return 0
end

function describe_primitive(type::DataType)::Vector{String}
    bytes = Core.sizeof(type)
    type === Bool && return ["bool"]
    type <: Internals.IEEEFloat && return ["float", string(bytes)]
    type <: Ptr && return ["pointer any"]
    type <: Union{ZePtr, LLVMPtr{<:Any, AS.CrossWorkgroup}} && return ["pointer global"]
    type <: LLVMPtr{<:Any, AS.Workgroup} && return ["pointer local"]
    type <: LLVMPtr{<:Any, AS.Function} && return ["pointer private"]
    return bytes in (1, 2, 4, 8, 16) && !(type <: LLVMPtr) ? ["int", string(bytes)] : String[]
end

function describe_struct!(words::Vector{String}, table::TypeTable, type::DataType)::Int
    bytes = Core.sizeof(type)
    push!(words, ismutabletype(type) ? "mutable" : "struct", string(bytes))
    for index in 1:fieldcount(type)
        field = fieldtype(type, index)
        # A reference to a mutable object or a symbol is 8 bytes on the device too.
        in_place = Internals.allocatedinline(field) || isconcretetype(field) && ismutabletype(field)
        name = type_label(table, field)
        push!(words, in_place ? name * label('@', Int(fieldoffset(type, index))) : name)
    end
    return ismutabletype(type) ? 8 : bytes
end

function describe_union!(words::Vector{String}, table::TypeTable, members::Vector{Any})::Int
    entries = TypeEntry[entry!(table, member) for member in members]
    (isempty(entries) || OPAQUE in entries) && return 0
    bytes = maximum(entry -> entry.bytes, entries)
    push!(words, "union", string(bytes))
    append!(words, String[label('t', entry.number) for entry in entries])
    return bytes + 1
end

"""
The members of a union in the order of Julia's own tags, with tuples of unions multiplied out. It is
empty if they are too many.
"""
function variants(@nospecialize(type))::Vector{Any}
    found = Any[]
    if type isa Union
        first, second = variants(type.a), variants(type.b)
        isempty(first) || isempty(second) || append!(found, first, second)
    elseif type isa DataType && type <: Tuple && !isconcretetype(type) && !Internals.isvatuple(type)
        push!(found, Tuple{})
        for element in type.parameters
            choices = variants(element)
            length(found) * length(choices) > MAX_UNION_MEMBERS && return Any[]
            shorter, found = found, Any[]
            for start in shorter, choice in choices
                push!(found, Tuple{(start::DataType).parameters..., choice})
            end
        end
    else
        push!(found, type)
    end
    return length(found) > MAX_UNION_MEMBERS ? Any[] : found
end

"Whether `test` holds for `type`, or for one of its parameters at any depth."
function mentions(@nospecialize(test), @nospecialize(type))::Bool
    type = Internals.unwrap_unionall(type)
    type isa DataType || return false
    test(type)::Bool && return true
    for parameter in type.parameters
        mentions(test, parameter) && return true
    end
    return false
end

is_host_object(@nospecialize(value))::Bool = ismutable(value) && !(value isa Union{Symbol, Type})

"A constant's label. The host's mutable objects are all the one opaque constant."
function constant_label(table::TypeTable, @nospecialize(value))::String
    known = get(table.constants, value, 0)
    known == 0 || return label('c', known)
    type = Internals.Typeof(value)
    (is_host_object(value) || is_opaque(table, type)) && return "c0"

    words = [type_label(table, type)]
    if value isa Symbol
        push!(words, "bits", string(length(table.constants) + 1; base = 16))
    elseif isprimitivetype(typeof(value))
        push!(words, "bits", string(bits_of(value); base = 16))
    else
        push!(words, "fields")
        for index in 1:(value isa Type ? 0 : nfields(value))
            isdefined(value, index) || break
            push!(words, constant_label(table, getfield(value, index)))
        end
    end
    number = table.constants[value] = length(table.constants) + 1
    write_line(table.text, pushfirst!(words, label('c', number)))
    return label('c', number)
end

"The bits of a primitive value, with no code compiled for its type."
function bits_of(@nospecialize(value))::UInt128
    box, bits = Ref{Any}(value), UInt128(0)
    GC.@preserve box begin
        bytes = unsafe_load(Ptr{Ptr{UInt8}}(pointer_from_objref(box)))
        for index in Core.sizeof(value):-1:1
            bits = bits << 8 | unsafe_load(bytes, index)
        end
    end
    return bits
end

function test_label(table::TypeTable, @nospecialize(type))::String
    for (index, known) in enumerate(table.tests)
        known === type && return label('s', index - 1)
    end
    push!(table.tests, type)
    return label('s', length(table.tests) - 1)
end

"Decide each type test for every type. This comes last, when all of them are known."
function write_tests(table::TypeTable)
    for (index, tested) in enumerate(table.tests)
        passing, unsure = String[], String[]
        for (number, type) in enumerate(table.types)
            if type <: tested
                push!(passing, label('t', number))
            elseif !isconcretetype(type) && typeintersect(type, tested) !== Union{}
                push!(unsure, label('t', number))
            end
        end
        write_line(table.text, append!([label('s', index - 1)], passing, ["?"], unsure))
    end
    return nothing
end
