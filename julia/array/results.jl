# The element type of a result, which must be known before the kernel that fills it runs.
#
# It is inferred, and never found by running the user's function on the host. A function that holds
# arrays is inferred as the kernel will receive it, with `oneDeviceArray`s in their place.

"The type of the elements that an array, a broadcast or a [`Reader`](@ref) gives a kernel."
value_type(a::AbstractArray) = eltype(a)
value_type(input::Union{FlatReader, CartesianReader}) = value_type(input.source)

function value_type(input::MappedReader)
    return Internals.promote_op(kernel_convert(input.f), map(value_type, input.readers)...)
end

@inline function value_type(bc::Broadcasted)
    (; f, args) = passes_arrays(typeof(bc)) ? kernel_convert(bc) : bc
    return Internals.combine_eltypes(f, args)
end

"Whether a function in a broadcast of type `T` holds arrays, or is given whole ones."
Base.@assume_effects :foldable Base.@nospecializeinfer function passes_arrays(
    @nospecialize(T),
)::Bool
    T <: Broadcasted || return holds_device_array(T)
    # `fieldtypes` would be compiled anew for each expression.
    for Arg in (fieldtype(T, :args)::DataType).parameters
        Arg <: AbstractArray || passes_arrays(Arg) && return true
    end
    return holds_device_array(fieldtype(T, :f))
end

"""
The element type for values of type `T`, or `Union{}` if there is none. Numbers of several types are
promoted. A view that a kernel has made is isbits, but would outlive its memory.
"""
Base.@assume_effects :foldable Base.@nospecializeinfer function element_type(@nospecialize(T))
    if T isa Union && T <: Number
        return element_type(promote_type(element_type(T.a), element_type(T.b)))
    end
    return isbitstype(T) && !mentions(part -> part <: oneDeviceArray, T) ? T : Union{}
end

"""
The element type for the results of `f(args...)`, which Julia infers as `T`. If that gives none, the
device's compiler is asked for a better type, or else what is wrong.
"""
@inline function checked_type(::Type{T}, f::F, args::Vararg{Any, N}) where {T, F, N}
    return element_type(T) === Union{} ? device_type(() -> f(args...)) : element_type(T)
end

"The isbits type in which an array keeps a mutable `T`. Extensions add those that have one."
stored_type(T::Type) = T

@noinline function device_type(@nospecialize(computation))::Type
    T = device_return_type(kernel_convert(computation), Tuple{})
    T === Union{} || (T = when_reached(stored_type, T))
    element_type(T) === Union{} || return element_type(T)
    zefunction(() -> (Internals.donotdelete(computation()); nothing))
    T === Union{} &&
        throw(ArgumentError(
            """
            the function is inferred never to return for these element types, so its result has no \
            type. To see what it throws, call it on an element on the host.""",
        ))
    throw(ArgumentError(
        """
        the function's result is inferred as $T, but on the device it must be a number, or have one \
        isbits type that holds no array. Make it type-stable, and let it use no non-constant globals.""",
    ))
end

"""
Call `f(args...)`. On a device without Float64, the compiler does in software what this call computes
in that type. It is for the few operations whose result Base defines by way of a Float64.
"""
@noinline allowing_float64(f::F, args::Vararg{Any, N}) where {F, N} = f(args...)

"`f`, for a kernel that may have to run without Float64, although it is given or gives a `T`."
function for_device(f::F, ::Type{T}) where {F, T}
    T <: Union{Float64, ComplexF64} && !device().has_float64 || return f
    return (args...) -> allowing_float64(f, args...)
end
