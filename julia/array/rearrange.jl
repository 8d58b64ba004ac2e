# Moving elements about. Each operation says where an element of its result comes from.

"Set `dest[I] = source[origin(I)...]` for each tuple of subscripts `I`."
function gather!(origin::F, dest::AbstractArray, source::AbstractArray) where {F}
    require_device(source)
    safe = separate(dest, source)
    return tabulate!(I -> (@inbounds safe[origin(Tuple(I))...]), dest)
end

function Base.permutedims!(dest::AnyOneArray, source::AbstractArray{<:Any, N}, order) where {N}
    Internals.checkdims_perm(axes(dest), axes(source), order)
    permute_tiles!(identity, dest, separate(dest, source), order) && return dest
    # A sum of products, since indexing a tuple at run time would put it in memory.
    picks = ntuple(d -> ntuple(k -> order[k] == d, Val(N)), Val(N))
    return gather!(I -> map(pick -> sum(map(*, pick, I); init = 0), picks), dest, source)
end

for (name, flip) in ((:transpose!, :transpose), (:adjoint!, :adjoint))
    @eval function LinearAlgebra.$name(dest::AnyOneMatrix, source::AnyOneMatrix)
        axes(dest) == reverse(axes(source)) || throw(DimensionMismatch("transpose"))
        permute_tiles!($flip, dest, separate(dest, source), (2, 1)) && return dest
        return copy_all!(dest, $flip(source))
    end
end

# Here `similar` may give another package's wrapper, which those two do not take.
for Flip in (Adjoint, Transpose)
    @eval Base.copy(a::$Flip{<:Any, <:Opaque{<:Any, 2}}) = copy_all!(similar(a), a)
end

Base.reverse(a::AnyOneArray; dims = :) = reverse_into!(similar(a, size(a)), a, dims)
Base.reverse(a::AnyOneVector; dims = :) = reverse_into!(similar(a, size(a)), a, dims)
Base.reverse!(a::AnyOneArray; dims = :) = reverse_into!(a, a, dims)
Base.reverse!(a::AnyOneVector; dims = :) = reverse_into!(a, a, dims)
Base.reverse(a::AnyOneVector, start::Integer, stop::Integer) = reverse!(copy(a), start, stop)

function Base.reverse!(a::AnyOneVector, start::Integer, stop::Integer)
    stop > start || return a
    checkbounds(a, start:stop)
    reverse!(selection(a, (Int(start):Int(stop),)))
    return a
end

function reverse_into!(dest::AbstractArray, source::AbstractArray{<:Any, N}, dims) where {N}
    flipped = ntuple(d -> dims isa Colon || d in dims, Val(N))
    dims isa Colon ||
        count(flipped) == length(dims) ||
        throw(ArgumentError("invalid dimensions $dims in reverse"))
    sizes = size(source)
    mirror(flip, n, i) = ifelse(flip, n + 1 - i, i)
    return gather!(I -> map(mirror, flipped, sizes, I), dest, source)
end

function Base.circshift!(dest::AnyOneArray, source, shifts::Tuple{Integer, Vararg{Integer}})
    dest === source && throw(ArgumentError("dest and src must be separate arrays"))
    axes(dest) == axes(source) ||
        throw(ArgumentError(
            "indices of src and dest must match (got $(axes(source)) and $(axes(dest)))",
        ))
    isempty(source) && return dest
    sizes = size(source)
    steps = map(
        (shift, n) -> Int(mod(shift, n)),
        Internals.fill_to_length(shifts, 0, Val(ndims(dest))),
        sizes,
    )
    shifted(step, n, i) = ifelse(i > step, i - step, i - step + n)
    return gather!(I -> map(shifted, steps, sizes, I), dest, source)
end

Base.circshift!(a::AnyOneVector, shift::Integer) = circshift!(a, copy(a), (shift,))

function Base.repeat(a::AnyOneArray; inner = nothing, outer = nothing)
    require_one_based(a)
    Internals.check(a, inner, outer)
    source, within, across = Internals.resolve(a, inner, outer)
    counts(given) = isnothing(given) ? map(one, size(source)) : map(Int, given)
    sizes, copies = size(source), counts(within)
    dest = similar(source, map(Base.checked_mul, sizes, copies, counts(across)))
    origin(n, each, i) = quotient_remainder(quotient_remainder(i - 1, each)[1], n)[2] + 1
    return gather!(I -> map(origin, sizes, copies, I), dest, source)
end

Base.rotl90(a::AnyOneMatrix) = reverse(PermutedDimsArray(a, (2, 1)); dims = 1)
Base.rotr90(a::AnyOneMatrix) = reverse(PermutedDimsArray(a, (2, 1)); dims = 2)
Base.rot180(a::AnyOneMatrix) = reverse(a)

# Base copies and assigns the slices whole, but would store a result that is no array by itself.
function Base.mapslices(f, a::AnyOneArray; dims)
    isempty(dims) && return map(f, a)
    function on_device(slice)
        result = f(slice)
        result isa AbstractArray && ndims(result) > 0 && return result
        return fill!(similar(a, typeof(result), 1), result)
    end
    return @invoke mapslices(on_device, a::AbstractArray; dims)
end
