# Vectors that grow and shrink. Growing past the allocation moves the vector, and views made before
# then keep the old memory.

Base.resize!(a::oneVector, n::Integer) = set_length!(a, Int(n), Int(n))

"Give `a` the length `n`, with room for `capacity` if it has to move."
function set_length!(a::oneVector{T, B}, n::Int, capacity::Int) where {T, B}
    n >= 0 || throw(ArgumentError("new length must be ≥ 0"))
    old = allocation(a)
    if n > length(a) && (a.aliased || byte_count(T, (n,)) > old.bytes)
        grown = allocate_elements(B, T, (capacity,))
        copy_bytes!(grown, 0, old, a.offset, sizeof(a))
        a.aliased || free!(old)
        a.allocation, a.offset, a.aliased = grown, 0, false
    end
    a.dims = (n,)
    return a
end

function Base.append!(a::oneVector{T}, items) where {T}
    added = items isa AbstractArray && is_on_device(items) ? items : host_elements(T, items)
    old, n = length(a), length(added)
    # Growing by a fraction keeps the cost of many appends in step with the length.
    set_length!(a, old + n, max(old + n, old + old ÷ 2))
    return copyto!(a, old + 1, added, 1, n)
end

# Converted first, so that a failure leaves the vector as it was.
host_elements(::Type{T}, items) where {T} = items isa Array{T} ? items : append!(T[], items)

"Put `items` in the place of `a[range]`, which may be empty, and move the rest of `a` to suit."
function replace_range!(a::oneVector{T}, range::UnitRange{Int}, items) where {T}
    first(range) >= 1 && last(range) <= length(a) || throw(BoundsError(a, range))
    added = items isa AbstractArray && is_on_device(items) ? copy(items) : host_elements(T, items)
    rest = a[(last(range) + 1):end]
    append!(append!(resize!(a, first(range) - 1), added), rest)
    unsafe_free!(rest)
    return a
end

function remove!(a::oneVector{T}, i::Int)::T where {T}
    isempty(a) && throw(ArgumentError("array must be non-empty"))
    item = read_element(a, i)
    deleteat!(a, i)
    return item
end

keep!(a::oneVector, mask::AbstractVector{Bool}) = take_over!(a, a[mask])

"Move the elements of the temporary `source` into `a`."
function take_over!(a::oneVector, source::oneVector)
    copy!(a, source)
    unsafe_free!(source)
    return a
end

"A mask of the elements of `a` that `indices` names."
marked(a::oneVector, mask::AbstractVector{Bool}) = (checkbounds(a, mask); mask)
function marked(a::oneVector, indices::AbstractVector)
    issorted(indices; lt = <=) || throw(ArgumentError("indices must be unique and sorted"))
    mask = fill!(similar(a, Bool), false)
    mask[indices] .= true
    return mask
end

Base.prepend!(a::oneVector, items) = replace_range!(a, 1:0, items)
Base.push!(a::oneVector, item) = append!(a, (item,))
Base.insert!(a::oneVector, i::Integer, item) = replace_range!(a, Int(i):(Int(i) - 1), (item,))
Base.deleteat!(a::oneVector, i::Integer) = deleteat!(a, i:i)
function Base.deleteat!(a::oneVector, range::AbstractUnitRange{<:Integer})
    return isempty(range) ? a : replace_range!(a, UnitRange{Int}(range), ())
end
Base.deleteat!(a::oneVector, indices::AbstractVector) = keep!(a, .!marked(a, indices))
Base.keepat!(a::oneVector, indices::AbstractVector) = keep!(a, marked(a, indices))
Base.keepat!(a::oneVector, i::Integer) = keepat!(a, i:i)
Base.popat!(a::oneVector, i::Integer) = (checkbounds(a, i); remove!(a, Int(i)))
Base.pop!(a::oneVector) = remove!(a, length(a))
Base.popfirst!(a::oneVector) = remove!(a, 1)
Base.empty!(a::oneVector) = resize!(a, 0)
Base.sizehint!(a::oneVector, ::Integer; first::Bool = false, shrink::Bool = true) = a
