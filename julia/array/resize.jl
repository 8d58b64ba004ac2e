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

Base.push!(a::oneVector, item) = append!(a, (item,))
Base.empty!(a::oneVector) = resize!(a, 0)
Base.sizehint!(a::oneVector, ::Integer; first::Bool = false, shrink::Bool = true) = a
