# Saying why host code has reached for device memory.
#
# A `oneArray` is a dense array, so a LinearAlgebra function that has no method for its mixture of
# arguments ends in BLAS or in a loop on the host, and fails there at a pointer or at one element.
# Methods for every mixture would be hundreds, and slow to load. The failure finds the call on the
# stack instead, which serves every function alike.

const MIXING_REMEDY = """
    Copy it to the device with `oneArray(x)`, or the others to the host with `Array(x)`."""

"The libraries whose calls are searched. In other code, a host array may be there for any reason."
const ARRAY_LIBRARIES = (:LinearAlgebra, :SparseArrays)

is_device_array(type::DataType)::Bool = type <: oneArray
holds_device_array(@nospecialize(type))::Bool = mentions(is_device_array, type)

function is_host_operand(@nospecialize(type))::Bool
    type isa Type && type <: Union{AbstractArray, LinearAlgebra.Factorization} || return false
    return !isbitstype(type) && !holds_device_array(type)
end

"If the library call that is running was given both kinds of array, a message that says so."
function explain_mixing()::Union{String, Nothing}
    call = nothing
    for frame in stacktrace()
        is_users(frame) && !in_library(frame, ARRAY_LIBRARIES) && break
        frame.linfo isa Union{MethodInstance, CodeInstance} || continue
        in_library(frame, ARRAY_LIBRARIES) && (call = frame.linfo)
    end
    call === nothing && return nothing
    method = call isa CodeInstance ? Internals.get_ci_mi(call) : call
    types = Any[Internals.unwrap_unionall(method.specTypes).parameters...]
    host = findfirst(is_host_operand, types)
    host !== nothing && any(holds_device_array, types) || return nothing
    return "cannot mix a host array, a $(types[host]), with oneArrays in linear algebra. " *
        MIXING_REMEDY
end

@noinline function throw_host_access()
    otherwise = """
        the host cannot address a oneArray in device memory, so a function that needs a `Ptr` \
        cannot take it. Either a host array was mixed in, or the function has no method for the \
        device. Pass a copy, `Array(a)`."""
    throw(ArgumentError(something(when_reached(explain_mixing), otherwise)))
end

# BLAS takes an array by one of these, or else by the array's own `unsafe_convert`.
Base.unsafe_convert(::Type{<:Ptr}, ::ZePtr) = throw_host_access()
Internals.vec_pointer_stride(::AnyOneArray, stride0check = nothing) = throw_host_access()
