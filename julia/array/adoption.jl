# Finding other packages' wrappers, and giving them the methods of adopting.jl.
#
# A wrapper is any array type with a method of its own for `parent` or `BroadcastStyle`, and a type
# parameter for what it holds. Adopting it changes nothing that it does with host arrays.
#
# One set of methods serves all wrappers, each of which may hold any other. A new wrapper replaces the
# set. Adding to it would take longer with each package, since Julia compares overlapping methods slowly.

"What has been adopted so far. Only the holder of `lock` may change it."
mutable struct Adopted
    const lock::ReentrantLock
    const methods_seen::IdSet{Any}
    const wrappers::Vector{Any}
    # How many wrappers and rival methods the methods in force take account of.
    counts::NTuple{2, Int}
    # The world in which both were last sought, and the one from which all those found work.
    Base.@atomic searched::UInt
    Base.@atomic complete::UInt
end

const ADOPTED = Adopted(ReentrantLock(), IdSet{Any}(), Any[], (0, 0), 0, 0)

"""
    oneAPIRs.adopt_wrappers()

Let the array wrappers defined so far run on the device when they hold a [`oneArray`](@ref), or one
another. This happens by itself when a package is loaded, and when an array is allocated.

It is needed only for a wrapper outside a package, if the next allocation is made by the same call that
goes on to use the wrapper. Julia shows a running function no new methods.
"""
function adopt_wrappers()::Nothing
    is_searched() || Internals.generating_output() || @lock ADOPTED.lock search_wrappers()
    return
end

"Give adopted wrappers these `methods` too, from the next search on."
function adopt_with(methods::Vector{Adopting})::Nothing
    @lock ADOPTED.lock begin
        append!(ADOPTING, methods)
        ADOPTED.counts = (0, 0)
        Base.@atomic ADOPTED.searched = UInt(0)
    end
    return
end

is_searched()::Bool = (Base.@atomic :acquire ADOPTED.searched) == Internals.get_world_counter()

"Whether the running code lacks methods that [`adopt_wrappers`](@ref) would have given it."
function has_missed_adoption()::Bool
    adopt_wrappers()
    return Internals.tls_world_age() < Base.@atomic ADOPTED.complete
end

# This runs as packages load, so nothing here is compiled for each type.
@noinline function search_wrappers()::Nothing
    (; methods_seen, wrappers), world = ADOPTED, Internals.get_world_counter()
    for f in Any[parent, Broadcast.BroadcastStyle], method in methods(f, Tuple{Any}).ms
        (is_library(method.module) || method in methods_seen) && continue
        push!(methods_seen, method)
        add_wrappers!(wrappers, Internals.unwrap_unionall(method.sig).parameters[2])
    end
    isempty(wrappers) || adopt(wrappers)
    Base.@atomic :release ADOPTED.searched = world
    return
end

"Add the wrappers that a method's argument of this type stands for, or whose type it is."
function add_wrappers!(wrappers::Vector{Any}, @nospecialize(argument))::Nothing
    type = Internals.unwrap_unionall(argument)
    if type isa TypeVar
        add_wrappers!(wrappers, type.ub)
    elseif type isa Union
        add_wrappers!(wrappers, type.a)
        add_wrappers!(wrappers, type.b)
    elseif Internals.isType(type)
        add_wrappers!(wrappers, type.parameters[1])
    elseif type isa DataType && isstructtype(type) && !is_library(type.name.module)
        W = type.name.wrapper
        # A range may know an array, as an axis does, but its elements are not there.
        W <: AbstractArray &&
            !(W <: AbstractRange) &&
            !(W in wrappers) &&
            holding(W, oneArray) !== Union{} &&
            push!(wrappers, W)
    end
    return
end

"""
Replace each method whose union no longer suits the `wrappers`, or its *rivals*: the methods that
packages have for the same function.
"""
function adopt(wrappers::Vector{Any})::Nothing
    rivals, rival_count = IdDict{Any, Vector{Method}}(), 0
    for (; family) in ADOPTING
        haskey(rivals, family) && continue
        rivals[family] = filter!(method -> !is_library(method.module), overlapping(family))
        rival_count += length(rivals[family])
    end
    counts = (length(wrappers), rival_count)
    counts == ADOPTED.counts && return
    # Each wrapper has two *variants*: one holds a `oneArray`, and one another wrapper.
    Stackable, variants = Union{wrappers...}, Any[]
    for W in wrappers
        push!(variants, holding(W, oneArray), holding(W, Stackable))
    end
    world, unions = Internals.get_world_counter(), Dict{Vector{Bool}, Any}()
    for method in ADOPTING
        meeting = filter(
            rival -> typeintersect(rival.sig, method.signature) !== Union{},
            rivals[method.family],
        )
        # A union takes a millisecond to build, and most methods have the same.
        open = open_variants(variants, meeting)
        W = get!(() -> adopted_union(wrappers, open), unions, open)
        W === method.union || redefine(method, W)
    end
    # This comes last, since one of our methods may settle an ambiguity of another.
    foreach(give_way, ADOPTING)
    ADOPTED.counts, now = counts, Internals.get_world_counter()
    now == world || Base.@atomic ADOPTED.complete = now
    return
end

"For each of the `variants`, whether none of `rivals` was written for it."
function open_variants(variants::Vector{Any}, rivals::Vector{Method})::Vector{Bool}
    taken = Any[]
    for rival in rivals
        append!(taken, special_arrays(rival))
    end
    return Bool[!overlaps_any(variant, taken) for variant in variants]
end

"The union of those variants of the `wrappers` that are `open`."
function adopted_union(wrappers::Vector{Any}, open::Vector{Bool})::Type
    Stackable, members = Union{wrappers...}, Any[]
    for (i, wrapper) in enumerate(wrappers)
        Inner = Union{open[2i - 1] ? Holdable : Union{}, open[2i] ? Stackable : Union{}}
        Inner === Union{} || push!(members, holding(wrapper, Inner))
    end
    return Union{members...}
end

"What a wrapper may hold besides other wrappers."
const Holdable = Union{
    AnyOneArray,
    Union{Diagonal{T, A}, HermOrSym{T, A}, UpperOrLowerTriangular{T, A}} where {T, A <: oneArray},
}

# This waits for the last of a package's dependencies, so that their wrappers are adopted together.
function on_package_loaded(::Internals.PkgId)::Nothing
    isempty(Internals.package_locks) && adopt_wrappers()
    return
end

__init__() = push!(Internals.package_callbacks, on_package_loaded)

# These run as the package loads.
precompile(__init__, ())
precompile(on_package_loaded, (Internals.PkgId,))
