# From `ndrange` and `workgroupsize` to a kernel's context and the shape of its launch.
#
# Everything here takes a kernel without its function, so all kernels with the same kinds of size
# share one compiled copy.

const Template{Items, Range} = Kernel{oneAPIBackend, Items, Range, Nothing}

template(kernel::Kernel{oneAPIBackend})::Template = similar(kernel, nothing)

"Items in a group whose size is left open. A CPU runs a group as one loop, and so wants more."
default_items(dev::oneDevice)::Int = min(dev.is_cpu ? 1024 : 256, dev.max_items)

as_sizes(::Nothing) = nothing
as_sizes(size::Integer) = (Int(size),)
as_sizes(sizes::Tuple{Vararg{Integer}}) = map(Int, sizes)

@noinline function as_sizes(@nospecialize(sizes))
    throw(ArgumentError(
        "`ndrange` and `workgroupsize` take an integer or a tuple of them, not $(repr(sizes))",
    ))
end

"The sizes that hold: those that the kernel was made with, or else those of the call."
settled(::Type{StaticSize{sizes}}, _) where {sizes} = sizes
settled(::Type{DynamicSize}, given) = given

function check_sizes(kernel::Template, given_range, given_items)::Nothing
    range = settled(KA.ndrange(kernel), given_range)
    items = something(settled(KA.workgroupsize(kernel), given_items), ())
    isnothing(range) && refuse_sizes("the kernel needs an `ndrange`", range, items)
    all(>=(0), range) || refuse_sizes("`ndrange` cannot be negative", range, items)
    all(>(0), items) || refuse_sizes("a group cannot be empty", range, items)
    length(items) <= length(range) ||
        refuse_sizes("a group cannot have more dimensions than `ndrange`", range, items)
    something(given_range, range) == range ||
        refuse_sizes("the kernel was made for another `ndrange` than $given_range", range, items)
    something(given_items, items) == items ||
        refuse_sizes("the kernel was made for another group than $given_items", range, items)
    return
end

@noinline function refuse_sizes(problem::String, @nospecialize(range), @nospecialize(items))
    throw(ArgumentError("$problem: ndrange is $range, and workgroupsize is $items"))
end

"A group of at most `budget` items, filled from the first dimension on."
@inline fill_group(::Dims{0}, ::Int, ::Dims) = ()
@inline function fill_group(range::Dims, budget::Int, limits::Dims)
    side = max(1, min(range[1], budget, limits[1]))
    later = length(limits) > 1 ? Base.tail(limits) : (limits[1] ÷ side,)
    return (side, fill_group(Base.tail(range), budget ÷ side, later)...)
end

function choose_group(backend::oneAPIBackend, range::Dims, dev::oneDevice, budget::Int)::Dims
    if backend.prefer_blocks
        share = prevpow(2, max(prod(range) ÷ dev.compute_units, dev.sub_group_size, 1))
        budget = min(budget, share)
    end
    return fill_group(range, budget, dev.max_items_per_dim)
end

"The groups and their items, and whether any item may lie outside the range."
@inline function partition(kernel::Template, range, items)
    return first(KA.partition(kernel, range, items)), DynamicCheck()
end

# The number of groups must stay out of the type, since it depends on a value.
@inline function partition(kernel::Template{DynamicSize, <:StaticSize}, range, items)
    dynamic = Template{DynamicSize, DynamicSize}(kernel.backend, nothing)
    return partition(dynamic, settled(KA.ndrange(kernel), range), items)
end

@inline partition(::T, _, _) where {T <: Template{<:StaticSize, <:StaticSize}} = static_partition(T)

Base.@assume_effects :foldable function static_partition(::Type{T}) where {T}
    return KA.partition(T(oneAPIBackend(), nothing), nothing, nothing)
end

function make_context(kernel::Kernel, range, space, ::Check = DynamicCheck()) where {Check}
    Range = KA.ndrange(kernel)
    return CompilerMetadata{Range, Check}(Shaped(), Range <: StaticSize ? nothing : range, space)
end

"The type of the same context with the other layout."
function flattened(::Type{CompilerMetadata{S, C, Shaped, R, I}}) where {S, C, R, I}
    return CompilerMetadata{S, C, Flat, R, I}
end

"One launch, but for the kernel's function and arguments. Its context's bytes serve either layout."
struct Plan{C <: Context}
    context::C
    shape::Groups
    is_flat::Bool
    # Whether the group's size was chosen here, and so may be chosen again.
    is_open::Bool
end

fits(sizes::Dims{3}, limits::Dims{3})::Bool = all(map(<=, sizes, limits))

@noinline function make_plan(kernel::Template, range, items, dev::oneDevice, budget::Int)::Plan
    check_sizes(kernel, range, items)
    is_open = isnothing(settled(KA.workgroupsize(kernel), items))
    whole = settled(KA.ndrange(kernel), range)
    group = is_open ? choose_group(kernel.backend, whole, dev, budget) : items
    space, check = partition(kernel, range, group)
    arranged(how) = Groups(spread(how, size(blocks(space))), spread(how, size(workitems(space))))
    shape = arranged(Shaped())
    is_flat = !(fits(shape.groups, dev.max_groups) && fits(shape.items, dev.max_items_per_dim))
    context = make_context(kernel, range, space, check)
    return Plan(context, is_flat ? arranged(Flat()) : shape, is_flat, is_open)
end

# KernelAbstractions' reflection, and packages that launch kernels their own way, call these.

function KA.launch_config(kernel::Kernel{oneAPIBackend}, ndrange, workgroupsize)
    range, items, dev = as_sizes(ndrange), as_sizes(workgroupsize), oneAPIRs.device()
    (; context) = make_plan(template(kernel), range, items, dev, default_items(dev))
    check = KA.__dynamic_checkbounds(context) ? DynamicCheck() : NoDynamicCheck()
    return KA.ndrange(kernel) <: StaticSize ? nothing : range, items, KA.__iterspace(context), check
end

KA.mkcontext(kernel::Kernel{oneAPIBackend}, range, space) = make_context(kernel, range, space)
function KA.mkcontext(kernel::Kernel{oneAPIBackend}, _, range, space, check)
    return make_context(kernel, range, space, check)
end
