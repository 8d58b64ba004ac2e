# Single elements, read and written by the host. For device memory each is a transfer, so a loop
# that does it by accident is stopped.

const SCALAR_INDEXING = ScopedValue(false)

"""
    @allowscalar expression

Let `expression` read and write single elements of device memory. Each access is a transfer, and
a read waits for the device. Outside this macro that is an error, or at the REPL a warning.
Arrays in shared and host memory can always be indexed.
"""
macro allowscalar(expression)
    return :(Base.ScopedValues.@with SCALAR_INDEXING => true $(esc(expression)))
end

"What [`allowscalar`](@ref) last said, or `nothing` if it has not been called."
const SCALAR_SETTING = Ref{Union{Bool, Nothing}}(nothing)

"""
    allowscalar(allowed::Bool)
    allowscalar(f)

Allow or forbid reading and writing single elements of device memory, in all tasks and at the REPL
too. [`@allowscalar`](@ref) overrides this, as does the second form while it calls `f()`.
"""
allowscalar(allowed::Bool)::Nothing = (SCALAR_SETTING[] = allowed; share_scalar_setting(allowed))
allowscalar(f::Function) = @allowscalar f()

# GPUArraysCore has a setting for all GPU arrays. Its extension adds the methods that keep to that.
share_scalar_setting(allowed) = nothing
scalar_setting(own) = own

@noinline function check_scalar_indexing()
    SCALAR_INDEXING[] && return
    allowed = when_reached(scalar_setting, SCALAR_SETTING[])::Union{Bool, Nothing}
    allowed === true && return
    allowed === nothing && isinteractive() || error(when_reached(explain_scalar_indexing))
    @warn when_reached(explain_scalar_indexing) maxlog = 1
    return
end

function explain_scalar_indexing()::String
    message = """
        scalar indexing of a oneArray in device memory. This usually means that a function is \
        looping over the array on the host, one transfer for each element. Use array operations \
        or a kernel, or copy with `Array(a)`; if it is meant, write `oneAPIRs.@allowscalar`."""
    late = """
        If the array is inside a wrapper type that you have just defined, first call \
        `oneAPIRs.adopt_wrappers()` at the top level."""
    return something(explain_mixing(), has_missed_adoption() ? "$message $late" : message)
end

function Base.getindex(a::oneArray, i::Int)
    checkbounds(a, i)
    is_device(a) && check_scalar_indexing()
    return read_element(a, i)
end

function Base.setindex!(a::oneArray{T}, x, i::Int) where {T}
    checkbounds(a, i)
    is_device(a) && check_scalar_indexing()
    write_element!(a, convert(T, x)::T, i)
    return a
end

Base.isassigned(a::oneArray, indices::Integer...) = checkbounds(Bool, a, indices...)

function read_element(a::oneArray{T}, i::Int = 1)::T where {T}
    if !is_device(a)
        start = Ptr{T}(host_read_pointer(allocation(a))) + byte_offset(a)
        return GC.@preserve a unsafe_load(start, i)
    end
    value = Ref{T}()
    GC.@preserve value download!(Base.unsafe_convert(Ptr{T}, value), a, i, 1)
    return value[]
end

function write_element!(a::oneArray{T}, x::T, i::Int) where {T}
    if is_device(a)
        value = Ref(x)
        GC.@preserve value upload!(a, i, Base.unsafe_convert(Ptr{T}, value), 1)
    else
        GC.@preserve a unsafe_store!(Base.unsafe_convert(Ptr{T}, a), x, i)
    end
    return
end
