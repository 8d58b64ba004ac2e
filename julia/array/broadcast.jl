# Broadcasts and `map`: a fused expression becomes one launch of the map kernel.

"The style of a broadcast that has `N` dimensions and whose result is in memory of the kind `B`."
struct oneArrayStyle{N, B} <: StyleSupertype{N} end

oneArrayStyle{M, B}(::Val{N}) where {M, B, N} = oneArrayStyle{N, B}()

storage_type(::Type{A}) where {A <: oneArray} = A
storage_type(::Type{W}) where {W <: AnyWrapper} = storage_type(fieldtype(W, 1))
storage_type(::Type{W}) where {W} = Internals.promote_op(storage, W)

"The style of arrays of the type `A`, which are on the device."
style_of(::Type{A}) where {A} = oneArrayStyle{ndims(A), buftype(storage_type(A))}()

Broadcast.BroadcastStyle(A::Type{<:AnyOneArray}) = style_of(A)

# Shared memory is the one kind that serves the users of all three.
function Broadcast.BroadcastStyle(::oneArrayStyle{M, A}, ::oneArrayStyle{N, B}) where {M, A, N, B}
    return oneArrayStyle{max(M, N), A === B ? A : SharedBuffer}()
end

# Where a style such as StaticArrays' has no rule for ours, its arrays become the kernel's arguments.
const AnyStyle, NoRule = Broadcast.AbstractArrayStyle, Internals.Unknown

Internals.result_join(ours::oneArrayStyle, other::AnyStyle, ::NoRule, ::NoRule) = over(ours, other)
Internals.result_join(other::AnyStyle, ours::oneArrayStyle, ::NoRule, ::NoRule) = over(ours, other)
Internals.result_join(a::oneArrayStyle, b::oneArrayStyle, ::NoRule, ::NoRule) = over(a, b)

function over(::oneArrayStyle{M, B}, ::AnyStyle{N}) where {M, B, N}
    return oneArrayStyle{N isa Int ? max(M, N) : M, B}()
end

# `getindex.(Ref(a), keys(a))` has no operand on the device, and would read `a` from the host.
function Broadcast.broadcasted(
    style::Broadcast.DefaultArrayStyle{N},
    ::typeof(getindex),
    table::Base.RefValue{<:AnyOneArray},
    indices::Union{Subscript, AbstractArray{<:Subscript}}...,
) where {N}
    chosen = N > 0 && isbits(indices) ? oneArrayStyle{N, buftype(table[])}() : style
    return Broadcasted(chosen, getindex, (table, indices...))
end

function Base.similar(::Broadcasted{oneArrayStyle{N, B}}, ::Type{T}, shape) where {N, B, T}
    return new_array(oneArray{T, length(shape), B}, Tuple(shape))
end

@inline Base.copy(bc::Broadcasted{<:oneArrayStyle}) = evaluate(bc)
# As in Base, the result has no container.
Base.copy(bc::Broadcasted{<:oneArrayStyle{0}}) = read_element(evaluate(bc))

@inline function evaluate(bc::Broadcasted{<:oneArrayStyle})
    axes(bc) isa PlainShape && require_device(bc)
    dest = similar(bc, checked_type(value_type(bc), first_element, bc))
    return axes(bc) isa PlainShape ? map_into!(dest, bc) : broadcast_into!(dest, bc)
end

first_element(bc::Broadcasted) = bc[first(CartesianIndices(axes(bc)))]

# The destination has a say in the style, so this also serves `a .= 1:n`.
@inline function Broadcast.materialize!(style::oneArrayStyle, dest, bc::Broadcasted)
    return broadcast_into!(
        dest,
        instantiate(Broadcasted(style, bc.f, assigned(dest, bc), axes(dest))),
    )
end

"The arguments of `bc`. A lone number is converted here, since the device may lack its type."
assigned(dest, bc::Broadcasted) = bc.args
function assigned(
    ::AbstractArray{T},
    bc::Broadcasted{<:Any, <:Any, typeof(identity), <:Tuple{Union{Float64, ComplexF64}}},
) where {T <: Number}
    return (convert(T, only(bc.args)),)
end

Base.copyto!(dest::AbstractArray, bc::Broadcasted{<:oneArrayStyle}) = broadcast_into!(dest, bc)
Base.copyto!(dest::AbstractArray, bc::Broadcasted{<:oneArrayStyle{0}}) = broadcast_into!(dest, bc)

@inline function broadcast_into!(dest::AbstractArray, bc::Broadcasted)
    axes(dest) == axes(bc) || Internals.throwdm(axes(dest), axes(bc))
    if is_offset(dest)
        when_reached(broadcast_into!, one_based(dest), when_reached(one_based, bc))
        return dest
    end
    require_device(dest)
    require_device(bc)
    safe = unaliased(dest, bc)
    may_repeat(dest) && varies(safe) || return map_into!(dest, safe)
    when_reached(scatter_broadcast!, dest, safe)
    return dest
end

function scatter_broadcast!(dest::AbstractArray, bc::Broadcasted)
    return scatter!(dest, 1, reader(bc), 1, length(dest), reads(dest, bc))
end

"Whether `source` has an operand with dimensions, and so can differ from element to element."
varies(source::Broadcasted)::Bool = any(map(varies, source.args))
varies(source)::Bool = source isa Tuple || source isa AbstractArray && ndims(source) > 0

"Whether `dest` itself is an operand of `source`."
reads(dest::AbstractArray, source::Broadcasted)::Bool = any(x -> reads(dest, x), source.args)
reads(dest::AbstractArray, source)::Bool = same_elements(dest, source)

"`source`, with a copy in place of each array that writing `dest` could disturb."
@inline function unaliased(dest, source::Broadcasted)
    return Broadcasted(source.style, source.f, all_unaliased(dest, source.args), source.axes)
end
@inline unaliased(dest, source) = same_elements(dest, source) ? source : separate(dest, source)
# The test of the addresses is a call, since inlined it would be compiled with every new expression.
@inline unaliased(dest, source::oneArray) = dest === source ? source : unaliased_array(dest, source)
@noinline unaliased_array(dest, a::oneArray) = same_elements(dest, a) ? a : separate(dest, a)

@inline function all_unaliased(dest, sources::Tuple)
    return (unaliased(dest, first(sources)), all_unaliased(dest, Base.tail(sources))...)
end
@inline all_unaliased(dest, sources::Tuple{Any}) = (unaliased(dest, first(sources)),)
all_unaliased(dest, ::Tuple{}) = ()

# LinearAlgebra maps over a transposed vector by mapping over the vector.
const Mappable = Union{Unflipped, FlippedMatrix}

Base.map(f, a::Mappable) = map_arrays(f, (a,))
Base.map(f, a::Mappable, others::AbstractArray...) = map_arrays(f, (a, others...))
function Base.map(f, a::AbstractRange, b::AnyOneArray, others::AbstractArray...)
    return map_arrays(f, (a, b, others...))
end

function map_arrays(f::F, sources::Tuple) where {F}
    input = mapped_reader(f, sources)
    T = checked_type(value_type(input), input, 1)
    return map_readers!(similar_to_device(sources, T, zipped_size(sources)), input)
end

"The size of `zip(sources...)`: vectors stop at the shortest, and other arrays must agree."
zipped_size(sources::Tuple) = zipped_size(zip(map(a -> CartesianIndices(axes(a)), sources)...))
function zipped_size(zipped::Internals.Zip)
    return Base.IteratorSize(zipped) isa Base.HasShape ? size(zipped) : (length(zipped),)
end

"An array in the kind of memory of the first of `sources` that is on the device."
function similar_to_device(sources::Tuple, ::Type{T}, dims::Dims) where {T}
    return oneArray{T, length(dims), memory_kind(sources...)}(undef, dims)
end

memory_kind(source, others...) = is_on_device(source) ? buftype(source) : memory_kind(others...)
memory_kind(::Broadcasted{oneArrayStyle{N, B}}, others...) where {N, B} = B

# Base has methods of its own for one source and for two.
Base.map!(f::F, dest::AnyOneArray, a::AbstractArray) where {F} = map_arrays!(f, dest, (a,))
function Base.map!(f::F, dest::AnyOneArray, a::AbstractArray, b::AbstractArray) where {F}
    return map_arrays!(f, dest, (a, b))
end
function Base.map!(
    f::F,
    dest::AnyOneArray,
    a::AbstractArray,
    b::AbstractArray,
    c::AbstractArray,
    others::AbstractArray...,
) where {F}
    return map_arrays!(f, dest, (a, b, c, others...))
end

function map_arrays!(f::F, dest::AbstractArray, sources::Tuple) where {F}
    input = mapped_reader(f, all_unaliased(dest, sources))
    n = min(length(dest), map(length, sources)...)
    if may_repeat(dest)
        when_reached(scatter!, flat(dest), 1, input, 1, n, any(a -> reads(dest, a), sources))
    elseif n == length(dest)
        map_readers!(dest, input)
    else
        when_reached(copy_run!, flat(dest), 1, input, 1, n)
    end
    return dest
end

Base.clamp!(a::AnyOneArray, low, high) = a .= clamp.(a, low, high)

# Every form of `replace` and `replace!` comes here.
function Internals._replace!(
    f::Union{Function, Type},
    dest::AnyOneArray,
    a::AbstractArray,
    limit::Int,
)
    new = Internals.maybeconstructor(f)
    limit >= length(a) && return map_arrays!(new, dest, (a,))
    changes = accumulate(+, map_arrays(x -> x !== new(x), (a,)))
    return map_arrays!((x, nth) -> nth <= limit ? new(x) : x, dest, (a, changes))
end
