# Formats the records that kernels print, as laid out in julia/device/printing.jl.

"An id that is never zero and, for the sake of the disk cache, usually the same in every process."
function format_id(format::DataType)::UInt64
    id = UInt64(Core.sizeof(format))
    for piece::DataType in format.parameters
        name = piece <: Union{Literal, CFormat} ? piece.parameters[1] : nameof(piece)
        id = hash(name::Symbol, id)
    end
    return register_format!(RecordFormat(format, print_record), id)
end

marker_text(@nospecialize(marker))::String = String(typeof(marker).parameters[1]::Symbol)

function print_record(io::IOBuffer, values::Vector{Any})
    isempty(values) && return nothing
    if !(values[1] isa CFormat)
        for value in values
            write(io, plain_text(value))
        end
        return nothing
    end
    format, done = marker_text(popfirst!(values)), 0
    for conversion in eachmatch(C_CONVERSION, format)
        write(io, format[(done + 1):prevind(format, conversion.offset)])
        letter = conversion[2][1]
        write(
            io,
            letter == '%' ? "%" : c_conversion(String(conversion[1]), letter, popfirst!(values)),
        )
        done = conversion.offset + ncodeunits(conversion.match) - 1
    end
    write(io, format[(done + 1):end])
    return nothing
end

function plain_text(@nospecialize(value))::String
    value isa Literal && return marker_text(value)
    value isa Internals.IEEEFloat && return c_conversion("%", 'f', value)
    value isa Int8 && return c_conversion("%", 'c', value)
    value isa Bool && return c_conversion("%", 'd', value)
    value isa AnyPointer && return c_conversion("%", 'p', value)
    return Base.invokelatest(string, value)
end

"One conversion of a C format. A value that the letter does not suit is shown as by `@print`."
function c_conversion(options::String, letter::Char, @nospecialize(value))::String
    if letter in "fFeEgGaA" && value isa Union{Internals.IEEEFloat, Integer}
        return c_format(options * letter, Float64(value)::Float64)
    elseif letter in "di" && value isa Internals.BitSigned64
        return c_format(options * "lld", (Int64(value)::Int64) % UInt64)
    elseif letter in "diuoxX" && value isa Union{Internals.BitInteger64, Bool}
        return c_format(options * "ll" * (letter in "di" ? 'u' : letter), bits_of(value) % UInt64)
    elseif letter == 'c' && value isa Internals.BitInteger64
        return c_format(options * letter, bits_of(value) % Cint)
    elseif letter == 'p' && value isa AnyPointer
        return c_format(options * 's', "0x" * string(bits_of(value); base = 16))
    end
    # A precision that was meant for a number would cut the text short.
    letter == 's' || (options = String(first(split(options, '.'))))
    return c_format(options * 's', plain_text(value))
end

for (Value, C) in (Float64 => Cdouble, UInt64 => Culonglong, Cint => Cint, String => Cstring)
    @eval function c_format(format::String, value::$Value)::String
        bytes = @ccall snprintf(C_NULL::Ptr{UInt8}, 0::Csize_t, format::Cstring; value::$C)::Cint
        text = Vector{UInt8}(undef, max(bytes, 0) + 1)
        @ccall snprintf(text::Ptr{UInt8}, length(text)::Csize_t, format::Cstring; value::$C)::Cint
        return String(resize!(text, length(text) - 1))
    end
end
