# Turning the library's error objects into exceptions.

@noinline function recover(failure::Ptr{Cvoid})
    message = unsafe_string(@capi oneapi_error_message(failure::Ptr{Cvoid})::Cstring)
    @capi oneapi_error_free(failure::Ptr{Cvoid})::Cvoid
    error(message)
end
