# The methods that bring a wrapper, such as a `Symmetric` or an `OffsetArray`, to the device.
#
# Once a call has reached this package it takes any wrapper. But `sum(w)` names none of our types, so
# Base would loop over `w` on the host. No signature means "whatever holds a `oneArray`", and a method
# for every `AbstractArray` would invalidate every package's compiled code. So a wrapper is *adopted*:
# each place where Base starts to loop gets a method for it. adoption.jl finds the wrappers.
#
# A signature can spell out only so many layers. These methods are for a wrapper that holds one of our
# arrays or any other wrapper. Each passes on a call that proves not to be the device's; see deferring.jl.

"""
The methods that adopt arrays of a type `W`. As far as may be, no call fits two of them: Julia takes
milliseconds to compare such a pair.
"""
const ADOPTING_METHODS = quote
    Internals.combine_styles(a::W) = wrapper_style(a)
    Internals.collect_similar(a::W, mapped::Internals.Generator{<:W}) = map_wrapper(
        mapped.f,
        mapped.iter,
    )
    Internals.Generator(f, a::W, b::AbstractArray, others::AbstractArray...) = zipped(
        f,
        (a, b, others...),
    )
    Internals.Generator(T::Type, a::W, b::AbstractArray, others::AbstractArray...) = zipped(
        T,
        (a, b, others...),
    )
    Base.map!(f, dest::W, a::AbstractArray) = map_into_wrapper!(f, dest, (a,))
    Base.map!(f, dest::W, a::AbstractArray, b::AbstractArray) = map_into_wrapper!(f, dest, (a, b))

    Internals._mapreduce_dim(f, op, init::NoInit, a::W, dims::Colon) = mapreduce(f, op, Opaque(a))
    Internals._mapreduce_dim(f, op, init, a::W, dims::Colon) = mapreduce(f, op, Opaque(a); init)
    Internals._mapreduce_dim(f, op, init::NoInit, a::W, dims::Region) = mapreduce(
        f,
        op,
        Opaque(a);
        dims,
    )
    Internals._mapreduce_dim(f, op, init, a::W, dims::Region) = mapreduce(
        f,
        op,
        Opaque(a);
        dims,
        init,
    )
    Internals._mapreducedim!(f, op, dest::W, a::AbstractArrayOrBroadcasted) = parent(
        Internals._mapreducedim!(f, op, Opaque(dest), a),
    )
    Internals._any(f, a::W, dims::Colon) = any(f, Opaque(a))
    Internals._all(f, a::W, dims::Colon) = all(f, Opaque(a))
    Internals._count(f, a::W, dims::Colon, init) = count(f, Opaque(a); init)
    Internals._findmax(f, a::W, dims::Colon) = findmax(f, Opaque(a))
    Internals._findmin(f, a::W, dims::Colon) = findmin(f, Opaque(a))
    Internals._findmax(f, a::W, dims::Region) = find_in_wrapper(findmax, f, a, dims)
    Internals._findmin(f, a::W, dims::Region) = find_in_wrapper(findmin, f, a, dims)
    Base.in(x, a::W) = x in plain(a)
    Base.findall(a::W) = findall(Opaque(a))
    Base.allequal(a::W) = allequal(plain(a))
    LinearAlgebra.norm(a::W) = norm(Opaque(a))
    LinearAlgebra.norm(a::W, p::Real) = norm(Opaque(a), p)
    LinearAlgebra.dot(a::W, b::W) = sum_of_pairs(dot, a, b)
    Base.:(==)(a::W, b::W) = Opaque(a) == Opaque(b)

    Base.similar(a::W, T::Type, dims::Dims) = similar(storage(a), T, dims)
    Base.fill!(a::W, x) = parent(fill!(Opaque(a), x))
    Internals.copyto_unaliased!(
        to::IndexStyle,
        dest::W,
        from::IndexStyle,
        a::AbstractArray,
    ) = copy_all!(dest, a)
    Internals.copyto_unaliased!(
        to::IndexStyle,
        dest::W,
        from::IndexCartesian,
        a::AdjOrTransAbsMat,
    ) = copy_all!(dest, a)
    Base.copyto!(dest::W, to::Integer, a::AbstractArray, from::Integer, n::Integer) = copy_checked!(
        dest,
        Int(to),
        a,
        Int(from),
        Int(n),
    )
    Base.copyto!(
        dest::W,
        to::CartesianIndices{N},
        a::AbstractArray,
        from::CartesianIndices{N},
    ) where {N} = copy_block!(dest, to, a, from)
    Internals.unalias(dest::AbstractArray, a::W) = readable_for(dest, a)

    Internals.to_index(i::W) = Internals.to_index(eltype(i) === Bool ? Opaque(i) : oneArray(i))
    Internals._unsafe_getindex!(
        dest::W,
        a::AbstractArray,
        I::Vararg{ViewIndex, N},
    ) where {N} = take_into!(dest, a, I)
    Internals._unsafe_setindex!(
        style::IndexStyle,
        a::W,
        x,
        i::ViewIndex,
        j::ViewIndex,
        k::ViewIndex,
        I::Vararg{ViewIndex},
    ) = assign!(a, x, (i, j, k, I...))
    Internals._unsafe_setindex!(style::IndexStyle, a::W, x, I::Vararg{ViewIndex, 1}) = assign!(
        a,
        x,
        I,
    )
    Internals._unsafe_setindex!(style::IndexStyle, a::W, x, I::Vararg{ViewIndex, 2}) = assign!(
        a,
        x,
        I,
    )
    $(WRAPPING_METHODS.args...)

    Internals.print_array(io::IO, a::W) = show_elements(Internals.print_array, io, a)
    Internals.show_vector(io::IO, a::W, ends...) = show_elements(
        Internals.show_vector,
        io,
        a,
        ends...,
    )
    Internals._show_nonempty(io::IO, a::W, prefix::String) = show_elements(
        Internals._show_nonempty,
        io,
        a,
        prefix,
    )
end

"Those for a `W` with one of our own arrays, which LinearAlgebra's special matrices need too."
const MIXED_METHODS = quote
    LinearAlgebra.dot(a::W, b::AnyOneArray) = sum_of_pairs(dot, a, b)
    LinearAlgebra.dot(a::AnyOneArray, b::W) = sum_of_pairs(dot, a, b)
    Base.:(==)(a::W, b::Union{AnyOneArray, Array}) = Opaque(a) == b
    Base.:(==)(a::Union{AnyOneArray, Array}, b::W) = a == Opaque(b)
end

"The style that `a` declares, unless that is one which Base would carry out on the host."
function wrapper_style(a::AbstractArray)
    declared = Broadcast.BroadcastStyle(typeof(a))
    is_hosts = declared isa Union{Broadcast.DefaultArrayStyle, Internals.StructuredMatrixStyle}
    return is_hosts ? oneArrayStyle{ndims(a), buftype(a)}() : declared
end

"As `map`, with the result along the axes of `a`."
map_wrapper(f::F, a::AbstractArray) where {F} = ndims(a) > 0 ? f.(a) : map_arrays(f, (a,))

# `map` over several arrays collects a generator. A method of `map` itself would be ambiguous with those
# that packages have for any first array.
struct Zipped{F} <: Function
    f::F
end

(g::Zipped)(elements::Tuple) = g.f(elements...)

function zipped(f::F, sources::Tuple) where {F}
    return Internals.Generator(Zipped(Internals.maybeconstructor(f)), zip(sources...))
end

function Base.collect(mapped::Internals.Generator{<:Internals.Zip, <:Zipped})
    f, sources = mapped.f.f, mapped.iter.is
    any(is_offset, sources) || return map_arrays(f, sources)
    return copy(Broadcasted(Internals.combine_styles(sources...), f, sources, axes(mapped)))
end

function map_into_wrapper!(f::F, dest::AbstractArray, sources::Tuple) where {F}
    map_arrays!(f, plain(dest), map(one_based, sources))
    return dest
end

function find_in_wrapper(find::Function, f::F, a::AbstractArray, dims) where {F}
    values, places = find(f, plain(a); dims)
    return with_kept_axes(values, a, dims), with_kept_axes(as_keys!(places, a), a, dims)
end
