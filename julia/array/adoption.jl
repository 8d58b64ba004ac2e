# Finding other packages' wrappers, and giving them the methods of adopting.jl.
#
# A wrapper is any array type with a method of its own for `parent` or `BroadcastStyle`, and a type
# parameter for what it holds. Adopting it changes nothing that it does with host arrays.

"A wrapper that has been adopted."
mutable struct Adoptee
    const wrapper::Any
    # The methods that it also has when it holds another wrapper, and how many of those it may hold.
    const nesting::Vector{Adopting}
    holds::Int
end

"What has been adopted so far. Only the holder of `lock` may change it."
mutable struct Adopted
    const lock::ReentrantLock
    const methods_seen::IdSet{Any}
    const wrappers::Vector{Any}
    const adoptees::Vector{Adoptee}
    # The world in which wrappers were last sought, and the one from which all those found work.
    Base.@atomic searched::UInt
    Base.@atomic complete::UInt
end

const ADOPTED = Adopted(ReentrantLock(), IdSet{Any}(), Any[], Adoptee[], 0, 0)

"""
To hold a later wrapper, an earlier one needs all its methods again, which takes some 30 ms. That is
done unasked only for so many, or each further package would take seconds to load.
"""
const FEW_WRAPPERS = 3

"""
    oneAPIRs.adopt_wrappers()

Let the array wrappers defined so far run on the device when they hold a [`oneArray`](@ref), or one
another. This happens by itself when a package is loaded, and when an array is allocated, but for two
cases. An error then asks for this call.

- A wrapper is defined outside a package, and the next allocation is made by the same call that goes on
  to use it. Julia shows a running function no new methods.
- A wrapper holds one that was loaded later, when more than $FEW_WRAPPERS had been adopted.
"""
function adopt_wrappers()::Nothing
    adopt_new_wrappers()
    Internals.generating_output() || @lock ADOPTED.lock renew_nesting()
    return
end

function adopt_new_wrappers()::Nothing
    is_searched() || Internals.generating_output() || @lock ADOPTED.lock search_wrappers()
    return
end

is_searched()::Bool = (Base.@atomic :acquire ADOPTED.searched) == Internals.get_world_counter()

is_behind(adoptee::Adoptee)::Bool = adoptee.holds < length(ADOPTED.wrappers)

"Whether the running code may lack methods that [`adopt_wrappers`](@ref) would have given it."
function has_missed_adoption()::Bool
    adopt_new_wrappers()
    return Internals.tls_world_age() < (Base.@atomic ADOPTED.complete) ||
        @lock ADOPTED.lock any(is_behind, ADOPTED.adoptees)
end

# This runs as packages load, so nothing here is compiled for each type.
@noinline function search_wrappers()::Nothing
    (; methods_seen, wrappers), world = ADOPTED, Internals.get_world_counter()
    known = length(wrappers)
    for f in Any[parent, Broadcast.BroadcastStyle], method in methods(f, Tuple{Any}).ms
        (is_library(method.module) || method in methods_seen) && continue
        push!(methods_seen, method)
        add_wrappers!(wrappers, Internals.unwrap_unionall(method.sig).parameters[2])
    end
    if length(wrappers) > known
        rivals = rival_methods()
        for W in wrappers[(known + 1):end]
            push!(ADOPTED.adoptees, adopt(W, rivals))
        end
        known <= FEW_WRAPPERS && renew_nesting()
        Base.@atomic ADOPTED.complete = Internals.get_world_counter()
    end
    Base.@atomic :release ADOPTED.searched = world
    return
end

is_library(owner::Module)::Bool = nameof(Base.moduleroot(owner)) in LIBRARIES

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
        W <: AbstractArray &&
            !(W in wrappers) &&
            holding(W, oneArray) !== Union{} &&
            push!(wrappers, W)
    end
    return
end

function adopt(@nospecialize(W), rivals::Vector{Method})::Adoptee
    Plain, Direct, Nested = holding(W, oneArray), holding(W, Holdable), holding_any(W)
    nesting = Adopting[]
    for method in ADOPTING
        # A nested wrapper may hold the host's elements, so its methods must be ambiguous with no
        # package's. StaticArrays has a `map` for any first array.
        if method.f !== map && !is_overridden(method, W, rivals)
            define(method, Nested)
            push!(nesting, method)
        elseif method.is_mixed || !is_overridden(method, Plain, rivals)
            define(method, Direct)
        end
    end
    return Adoptee(W, nesting, length(ADOPTED.wrappers))
end

"Let each wrapper hold those that were adopted after it."
function renew_nesting()::Nothing
    for adoptee in filter(is_behind, ADOPTED.adoptees)
        Nested = holding_any(adoptee.wrapper)
        for method in adoptee.nesting
            define(method, Nested)
        end
        adoptee.holds = length(ADOPTED.wrappers)
    end
    return
end

holding_any(@nospecialize(W))::Type = holding(W, Union{Holdable, ADOPTED.wrappers...})

"What a wrapper may hold besides other wrappers."
const Holdable = Union{
    AnyOneArray,
    Union{Diagonal{T, A}, HermOrSym{T, A}, UpperOrLowerTriangular{T, A}} where {T, A <: oneArray},
}

"Packages' methods of the functions that adoption extends. `methods` would also sort ours, slowly."
function rival_methods()::Vector{Method}
    extended, rivals = IdSet{Any}(), Method[]
    for method in ADOPTING
        push!(extended, function_type(method.call))
    end
    Internals.visit(Internals.methodtable) do method::Method
        function_type(method.sig) in extended && !is_library(method.module) && push!(rivals, method)
        return true
    end
    return rivals
end

function function_type(@nospecialize(signature))
    return (Internals.unwrap_unionall(signature)::DataType).parameters[1]
end

"Whether one of `rivals` is a method like `ours` that takes a `Variant`, but no `Array`."
function is_overridden(ours::Adopting, @nospecialize(Variant), rivals::Vector{Method})::Bool
    for rival in rivals
        typeintersect(rival.sig, ours.call) === Union{} && continue
        for argument in (Internals.unwrap_unionall(rival.sig)::DataType).parameters
            type = Internals.rewrap_unionall(Internals.unwrapva(argument), rival.sig)
            Internals.has_bottom_parameter(typeintersect(type, Variant)) && continue
            typeintersect(type, Array) === Union{} && return true
        end
    end
    return false
end

# This waits for the last of a package's dependencies, so that their wrappers are adopted together.
function on_package_loaded(::Internals.PkgId)::Nothing
    isempty(Internals.package_locks) && adopt_new_wrappers()
    return
end

__init__() = push!(Internals.package_callbacks, on_package_loaded)

# These run as the package loads.
precompile(__init__, ())
precompile(on_package_loaded, (Internals.PkgId,))
