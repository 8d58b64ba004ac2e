# Making arrays. Type parameters that are left out come from the arguments, and the kind of memory
# is the device's.

const Sizes{N} = NTuple{N, Integer}

function oneArray{T, N, B}(::UndefInitializer, dims::Sizes{N}) where {T, N, B}
    return oneArray{T, N, B}(undef, map(Int, dims))
end
function oneArray{T, N}(::UndefInitializer, dims::Sizes{N}) where {T, N}
    return oneArray{T, N, DeviceBuffer}(undef, dims)
end
oneArray{T}(::UndefInitializer, dims::Sizes{N}) where {T, N} = oneArray{T, N}(undef, dims)

function oneArray{T, N, B}(xs::AbstractArray{<:Any, N}) where {T, N, B}
    require_one_based(xs)
    return copy_all!(oneArray{T, N, B}(undef, size(xs)), xs)
end
function oneArray{T, N}(xs::AbstractArray{<:Any, N}) where {T, N}
    return oneArray{T, N, is_on_device(xs) ? buftype(xs) : DeviceBuffer}(xs)
end
oneArray{T}(xs::AbstractArray{<:Any, N}) where {T, N} = oneArray{T, N}(xs)
(::Type{oneArray{T, N} where {T}})(xs::AbstractArray{S, N}) where {S, N} = oneArray{S, N}(xs)
oneArray(xs::AbstractArray{T, N}) where {T, N} = oneArray{T, N}(xs)

function oneArray{T, N, B}(J::UniformScaling, dims::Sizes{2}) where {T, N, B}
    return copyto!(oneArray{T, N, B}(undef, dims), J)
end
oneMatrix{T}(J::UniformScaling, dims::Sizes{2}) where {T} = oneMatrix{T, DeviceBuffer}(J, dims)
oneArray{T}(J::UniformScaling, dims::Sizes{2}) where {T} = oneMatrix{T}(J, dims)
oneMatrix(J::UniformScaling, dims::Sizes{2}) = oneMatrix{eltype(J)}(J, dims)
oneArray(J::UniformScaling, dims::Sizes{2}) = oneMatrix(J, dims)
oneVector{T}() where {T} = oneVector{T}(undef, 0)
oneVector{T, B}() where {T, B} = oneVector{T, B}(undef, 0)

# Each way to write the type gets methods of its own, since one method for every `Type{<:oneArray}`
# would be compared with all of Julia's constructors whenever the package is loaded.
for (A, variables) in (
        :oneArray => (),
        :(oneArray{T, N} where {T}) => (:N,),
        :(oneArray{T}) => (:T,),
        :(oneArray{T, N}) => (:T, :N),
        :(oneArray{T, N, B}) => (:T, :N, :B),
    )
    @eval begin
        function (::Type{$A})(::UndefInitializer, dims::Vararg{Integer, M}) where {M, $(
            variables...
        )}
            return $A(undef, dims)
        end
        (::Type{$A})(J::UniformScaling, m::Integer, n::Integer) where {$(variables...)} = $A(
            J,
            (m, n),
        )
        (::Type{$A})(f::Function, args...) where {$(variables...)} = with_array(f, $A(args...))
    end
end

"What `oneArray(args...) do a ... end` does: call `f(a)`, and free `a` afterwards."
function with_array(f::Function, a::oneArray)
    try
        return f(a)
    finally
        unsafe_free!(a)
    end
end

Base.convert(::Type{A}, xs::AbstractArray) where {A <: oneArray} = xs isa A ? xs : A(xs)::A

function Base.similar(::oneArray{S, M, B}, ::Type{T}, dims::Dims{N}) where {S, M, B, T, N}
    return oneArray{T, N, B}(undef, dims)
end

Base.copy(a::oneArray) = copy_all!(similar(a), a)

function Internals.deepcopy_internal(a::oneArray{T, N, B}, copies::IdDict) where {T, N, B}
    haskey(copies, a) && return copies[a]::oneArray{T, N, B}
    is_freed(a) && throw_freed()
    copied = oneArray{T, N, B}(copy_shared(a.window, B, copies), a.dims)
    copied.offset, copied.step, copied.is_view = a.offset, a.step, a.is_view
    return copies[a] = copied
end

function Base.fill!(a::AnyOneArray, x)
    value = convert(eltype(a), x)::eltype(a)
    if !(isempty(a) || sizeof(eltype(a)) == 0 || fill_directly!(a, value))
        when_reached(tabulate!, Verbatim(value), flat(one_based(a)))
    end
    return a
end

function fill_directly!(a::oneArray, value)::Bool
    return fill_bytes!(allocation(a), byte_offset(a), value, length(a))
end
fill_directly!(::AbstractArray, value)::Bool = false

"""
    oneAPIRs.fill(value, dims...)

A [`oneArray`](@ref) of size `dims` with `value` in every element.
"""
fill(value, dims::Sizes) = fill!(oneArray{typeof(value)}(undef, dims), value)
fill(value, dims::Vararg{Integer, N}) where {N} = fill(value, dims)

"""
    oneAPIRs.zeros([T = Float64], dims...)

A [`oneArray`](@ref) of zeros.
"""
zeros(::Type{T}, dims::Vararg{Any, N}) where {T, N} = fill(zero(T), dims...)
zeros(dims...) = zeros(Float64, dims...)

"""
    oneAPIRs.ones([T = Float64], dims...)

A [`oneArray`](@ref) of ones.
"""
ones(::Type{T}, dims::Vararg{Any, N}) where {T, N} = fill(one(T), dims...)
ones(dims...) = ones(Float64, dims...)
