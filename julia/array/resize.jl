# Vectors that grow and shrink.
#
# A reshape of a vector can see where the vector's elements go, and whether they stay in the same
# memory. So that it sees what it would see of a `Vector`, Base makes those choices: each change is
# first made to a model, which is a `Vector{Nothing}` of the same length and spare room. Such a
# vector takes no space.

function Base.resize!(a::oneVector, n::Integer)
    n >= 0 || throw(ArgumentError("new length must be ≥ 0"))
    n == length(a) && return a
    return relocate!(model -> resize!(model, n), a, min(length(a), Int(n)), 0)
end

function Base.sizehint!(a::oneVector, n::Integer; first::Bool = false, shrink::Bool = true)
    a.is_view && return a
    return relocate!(model -> sizehint!(model, n; first, shrink), a, length(a), 0)
end

"""
Change `a` as `edit!` changes its model. The first `head` elements stay first, the last `tail` stay
last, and those between are left for the caller to set.
"""
function relocate!(edit!::F, a::oneVector{T, B}, head::Int, tail::Int) where {F, T, B}
    a.is_view && detach!(a)
    window, unit = a.window, Base.elsize(a)
    model = model_of(allocation(a).bytes, window.start, length(a), unit)
    memory = model.ref.mem
    edit!(model)
    backing, start = window.backing, (Internals.memoryrefoffset(model.ref) - 1) * unit
    if model.ref.mem !== memory
        try
            backing = Backing(allocate_elements(B, T, size(model.ref.mem)))
        catch failure
            # Spare room is not worth failing for.
            failure isa OutOfGPUMemoryError || rethrow()
            backing, start = Backing(allocate_elements(B, T, size(model))), 0
        end
    end
    move_window!(window, backing, start, length(model) * unit, head * unit, tail * unit)
    a.dims = size(model)
    return a
end

"A model of `n` elements of `unit` bytes, which lie `start` bytes into a backing of `bytes`."
function model_of(bytes::Int, start::Int, n::Int, unit::Int)::Vector{Nothing}
    unit == 0 && return Vector{Nothing}(undef, n)
    first = memoryref(Memory{Nothing}(undef, bytes ÷ unit))
    return Internals.wrap(Array, start == 0 ? first : memoryref(first, start ÷ unit + 1), n)
end

"Give `window` a new place and size, and take its first `head` and last `tail` bytes along."
function move_window!(
    window::Window,
    backing::Backing,
    start::Int,
    bytes::Int,
    head::Int,
    tail::Int,
)
    old = window.backing
    (backing, start, bytes) === (old, window.start, window.bytes) && return
    outdate_graphs(window)
    move!(to, from, count) = move_bytes!(backing.allocation, to, old.allocation, from, count)
    # Within one backing, neither part may land on the other before that has moved.
    start <= window.start && move!(start, window.start, head)
    move!(start + bytes - tail, window.start + window.bytes - tail, tail)
    start > window.start && move!(start, window.start, head)
    window.backing, window.start, window.bytes = backing, start, bytes
    backing === old || release!(old)
    return
end

"""
A graph holds the place and length of each array as they were at the capture, so the graphs that use
`window` are refused once it changes. Within a capture the elements would move only at a replay.
"""
function outdate_graphs(window::Window)::Nothing
    memory = window.backing.allocation
    window.bytes > 0 &&
        is_capturing(stream_for(memory)) &&
        throw(ArgumentError("a vector cannot be resized in a capture; give it its length before"))
    return rearrange!(memory)
end

"Make the view `a` a vector of its own, so that changing its length leaves its parent alone."
function detach!(a::oneVector)
    outdate_graphs(checked_window(a))
    own = copy(a)
    unsafe_free!(a)
    a.window, a.offset, a.dims, a.step, a.is_view = own.window, 0, own.dims, 0, false
    Base.@atomic a.state = COUNTED
    return a
end

"`items` as an array that stays as it is while `a` changes."
function added_elements(a::oneVector{T}, items) where {T}
    items isa AbstractArray && is_on_device(items) && return one_based(separate(a, items))
    # Converted first, so that a failure leaves the vector as it was.
    return items isa Array{T} ? items : append!(T[], items)
end

function Base.append!(a::oneVector, items)
    added, old = added_elements(a, items), length(a)
    return copyto!(resize!(a, old + length(added)), old + 1, added, 1, length(added))
end

"Put `items` in the place of `a[range]`, which may be empty, and move the rest of `a` to suit."
function replace_range!(a::oneVector, range::UnitRange{Int}, items)
    first(range) >= 1 && last(range) <= length(a) || throw(BoundsError(a, range))
    added = added_elements(a, items)
    blanks = Vector{Nothing}(undef, length(added))
    relocate!(model -> splice!(model, range, blanks), a, first(range) - 1, length(a) - last(range))
    return copyto!(a, first(range), added, 1, length(added))
end

function Base.popat!(a::oneVector{T}, i::Integer)::T where {T}
    checkbounds(a, i)
    item = read_element(a, Int(i))
    deleteat!(a, i)
    return item
end

Base.pop!(a::oneVector) = (require_elements(a); popat!(a, length(a)))

function Base.popfirst!(a::oneVector{T})::T where {T}
    require_elements(a)
    item = read_element(a)
    relocate!(popfirst!, a, 0, length(a) - 1)
    return item
end

require_elements(a::oneVector) = isempty(a) && throw(ArgumentError("array must be non-empty"))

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
Base.empty!(a::oneVector) = resize!(a, 0)
