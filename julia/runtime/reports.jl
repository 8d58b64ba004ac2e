# What kernels report: exceptions and printed records. A device writes only an id for each, and the
# compiler registers here what the ids stand for.

const SITES = Base.Lockable(Dict{UInt64, Exception}())

"Say what to throw when a kernel stores `site` in its fault word."
function register_exception!(site::UInt64, @nospecialize(exception::Exception))::Nothing
    @lock SITES SITES[][site] = exception
    return
end

site_exception(site::UInt64)::Union{Nothing, Exception} = @lock SITES get(SITES[], site, nothing)

"A kind of printed record: the tuple type of its values, and `print(::IOBuffer, values)`."
struct RecordFormat
    type::DataType
    print::Any
end

const FORMATS = Base.Lockable(Dict{UInt64, RecordFormat}())

"The id of a format. It is never zero, and is `hint` made odd unless another format has that."
function register_format!(format::RecordFormat, hint::UInt64)::UInt64
    id = hint | 1
    @lock FORMATS while get!(FORMATS[], id, format) !== format
        id += 2
    end
    return id
end

"Print what the waits so far have collected from a device's kernels."
function print_output(dev::oneDevice)::Nothing
    while true
        start = Ref{Ptr{UInt8}}()
        size = @query oneapi_device_take_output(
            ordinal(dev)::UInt32,
            start::Ref{Ptr{UInt8}},
        )::Csize_t
        size == 0 && return
        write_output(stdout, unsafe_wrap(Vector{UInt8}, start[], size; own = true))
    end
end

"Print a stream's records."
function write_output(@nospecialize(io::IO), records::Vector{UInt8})
    source, text = IOBuffer(records), IOBuffer()
    while bytesavailable(source) >= 8
        id = read(source, UInt64)
        format = @lock FORMATS get(FORMATS[], id, nothing)
        if format === nothing || bytesavailable(source) < Core.sizeof(format.type)
            Base.invokelatest(write, io, take!(text))
            @warn "Kernels printed more than the stream's buffer holds, and the rest was dropped. \
                   Print less, or synchronize more often."
            return nothing
        end
        format.print(text, read_values(source, format.type))
    end
    Base.invokelatest(write, io, take!(text))
    return nothing
end

function read_values(source::IOBuffer, format::DataType)::Vector{Any}
    aligned = Vector{UInt128}(undef, cld(Core.sizeof(format), 16))
    GC.@preserve aligned unsafe_read(source, pointer(aligned), Core.sizeof(format))
    skip(source, -Core.sizeof(format) & 7)
    record = @ccall jl_new_bits(format::Any, aligned::Ptr{UInt128})::Any
    return Any[getfield(record, index) for index in 1:nfields(record)]
end
