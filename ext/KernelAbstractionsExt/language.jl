# What the macros of the kernel language expand to, on the device.
#
# Dividing to find an index is dear, so a launch keeps the shape of its range where it can. The
# layout that it got is part of the type of the kernel's context, and takes no room.

"The first two dimensions each have an axis of the launch, and the rest share the third."
struct Shaped end

"All dimensions share the first axis, which is for ranges that the device's other axes cannot hold."
struct Flat end

const Layout = Union{Shaped, Flat}
const Context = CompilerMetadata{<:Any, <:Any, <:Layout}

layout(context::Context) = KA.__groupindex(context)

"The lengths of a launch's three axes that hold a space of these `sizes`."
spread(::Shaped, sizes::Dims)::Dims{3} = (get(sizes, 1, 1), get(sizes, 2, 1), prod(sizes[3:end]))
spread(::Flat, sizes::Dims)::Dims{3} = (prod(sizes), 1, 1)

"The inverse of `spread`: an index into `sizes`, from the function that gives one along each axis."
@inline gather(::Flat, id, sizes::Dims) = unravel(id(1), sizes)
@inline function gather(::Shaped, id, sizes::Dims{N}) where {N}
    N <= 3 && return ntuple(id, Val(N))
    return (id(1), id(2), unravel(id(3), Base.tail(Base.tail(sizes)))...)
end

# An axis is shorter than 2^32, and devices divide such numbers several times faster.
@inline unravel(::Int, ::Dims{0}) = ()
@inline unravel(index::Int, ::Dims{1}) = (index,)
@inline function unravel(index::Int, sizes::Dims)
    rest = Int(div((index - 1) % UInt32, sizes[1] % UInt32))
    return (index - rest * sizes[1], unravel(rest + 1, Base.tail(sizes))...)
end

@inline function position(context::Context, id, space::CartesianIndices)
    return CartesianIndex(gather(layout(context), id, size(space)))
end

@inline linear(index::CartesianIndex, space::CartesianIndices) = oneAPIRs.Device.linear_index(
    Tuple(index),
    size(space),
)

@inline KA.__index_Local_Cartesian(context::Context) = position(
    context,
    oneAPIRs.get_local_id,
    workitems(KA.__iterspace(context)),
)
@inline KA.__index_Group_Cartesian(context::Context) = position(
    context,
    oneAPIRs.get_group_id,
    blocks(KA.__iterspace(context)),
)
@inline function KA.__index_Global_Cartesian(context::Context)
    group, item = KA.__index_Group_Cartesian(context), KA.__index_Local_Cartesian(context)
    return expand(KA.__iterspace(context), group, item)
end

@inline KA.__index_Local_Linear(context::Context) = linear(
    KA.__index_Local_Cartesian(context),
    workitems(KA.__iterspace(context)),
)
@inline KA.__index_Group_Linear(context::Context) = linear(
    KA.__index_Group_Cartesian(context),
    blocks(KA.__iterspace(context)),
)
@inline KA.__index_Global_Linear(context::Context) = linear(
    KA.__index_Global_Cartesian(context),
    KA.__ndrange(context),
)

@inline function KA.__validindex(context::Context)
    KA.__dynamic_checkbounds(context) || return true
    index = KA.__index_Global_Cartesian(context)
    return oneAPIRs.Device.is_within(Tuple(index), size(KA.__ndrange(context)))
end

@inline function KA.Scratchpad(::Context, ::Type{T}, ::Val{dims}) where {T, dims}
    return MArray{Tuple{dims...}, T}(undef)
end

@device_override @inline function KA.SharedMemory(::Type{T}, ::Val{dims}, ::Val) where {T, dims}
    return oneAPIRs.oneLocalArray(T, dims)
end

@device_override @inline KA.__synchronize() = oneAPIRs.barrier()

# `@Const` is a promise that nothing here makes use of, so its wrappers need not be rebuilt.
@device_override @inline KA.constify(argument) = argument

@device_override @inline KA.NDIteration.assume(::Bool) = nothing

"`@print` passes what is literal in it as a `Val`."
@inline printed(::Val{value}) where {value} = value isa Symbol ?
    oneAPIRs.Device.Literal{value}() :
    value
@inline printed(value) = value

@device_override @inline function KA.__print(values::Vararg{Any, N}) where {N}
    return oneAPIRs.Device.write_record(map(printed, values)...)
end
