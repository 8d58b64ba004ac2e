# Bringing other wrappers, such as a `Symmetric` or an `OffsetArray`, to the device's methods.
#
# Once a call has reached this package it takes any wrapper. But `sum(w)` names none of our types, so
# Base would loop over `w` on the host. No signature means "whatever holds a `oneArray`", and a method
# for every `AbstractArray` would invalidate every package's compiled code. So a wrapper is adopted:
# each place where Base starts to loop gets a method for that type with a `oneArray` inside.
#
# A wrapper is any array type with a method of its own for `parent` or `BroadcastStyle`, and a type
# parameter for what it holds. Adopting it changes nothing that it does with host arrays.

"The methods that adopt arrays of a type `W`."
const ADOPTING_METHODS = quote
    Internals.combine_styles(a::W) = wrapper_style(a)
    Internals.collect_similar(::W, mapped::Internals.Generator{<:W}) = map_wrapper(
        mapped.f,
        mapped.iter,
    )
    Base.map(f, a::W, b::AbstractArray, others::AbstractArray...) = map_arrays(f, (a, b, others...))

    Internals._mapreduce_dim(f, op, ::NoInit, a::W, ::Colon) = mapreduce(f, op, Opaque(a))
    Internals._mapreduce_dim(f, op, init, a::W, ::Colon) = mapreduce(f, op, Opaque(a); init)
    Internals._mapreduce_dim(f, op, ::NoInit, a::W, dims) = reduce_wrapper(f, op, a, dims)
    Internals._mapreduce_dim(f, op, init, a::W, dims) = reduce_wrapper(f, op, a, dims, init)
    Internals._mapreducedim!(f, op, dest::W, a::AbstractArrayOrBroadcasted) = parent(
        Internals._mapreducedim!(f, op, Opaque(dest), a),
    )
    Internals._any(f, a::W, ::Colon) = any(f, Opaque(a))
    Internals._all(f, a::W, ::Colon) = all(f, Opaque(a))
    Internals._count(f, a::W, ::Colon, init) = count(f, Opaque(a); init)
    Internals._findmax(f, a::W, ::Colon) = findmax(f, Opaque(a))
    Internals._findmin(f, a::W, ::Colon) = findmin(f, Opaque(a))
    Internals._findmax(f, a::W, dims) = findmax(f, Opaque(a); dims)
    Internals._findmin(f, a::W, dims) = findmin(f, Opaque(a); dims)
    LinearAlgebra.norm(a::W, p::Real = 2) = norm(Opaque(a), p)
    LinearAlgebra.dot(a::W, b::W) = sum_of_pairs(dot, a, b)
    Base.:(==)(a::W, b::W) = Opaque(a) == Opaque(b)

    Base.similar(a::W, T::Type, dims::Dims) = similar(storage(a), T, dims)
    Base.fill!(a::W, x) = parent(fill!(Opaque(a), x))
    Internals.copyto_unaliased!(::IndexStyle, dest::W, ::IndexStyle, a::AbstractArray) = copy_all!(
        dest,
        a,
    )
    Internals.copyto_unaliased!(
        ::IndexStyle,
        dest::W,
        ::IndexCartesian,
        a::AdjOrTransAbsMat,
    ) = copy_all!(dest, a)
    Base.copyto!(dest::W, to::Integer, a::AbstractArray, from::Integer, n::Integer) = copy_checked!(
        dest,
        Int(to),
        a,
        Int(from),
        Int(n),
    )
    Internals.unalias(dest::AbstractArray, a::W) = readable_for(dest, a)

    Internals._unsafe_getindex!(
        dest::W,
        a::AbstractArray,
        I::Vararg{ViewIndex, N},
    ) where {N} = take_into!(dest, a, I)
    Internals._unsafe_setindex!(::IndexStyle, a::W, x, I::Vararg{ViewIndex}) = assign!(a, x, I)
    Internals._unsafe_setindex!(::IndexStyle, a::W, x, I::Vararg{ViewIndex, 1}) = assign!(a, x, I)
    Internals._unsafe_setindex!(::IndexStyle, a::W, x, I::Vararg{ViewIndex, 2}) = assign!(a, x, I)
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

"Those for a `W` with one of our own arrays, which the wrapper's package cannot have foreseen."
const MIXED_METHODS = quote
    LinearAlgebra.dot(a::W, b::AnyOneArray) = sum_of_pairs(dot, a, b)
    LinearAlgebra.dot(a::AnyOneArray, b::W) = sum_of_pairs(dot, a, b)
    Base.:(==)(a::W, b::Union{AnyOneArray, Array}) = Opaque(a) == b
    Base.:(==)(a::Union{AnyOneArray, Array}, b::W) = a == Opaque(b)
end

"The type that `W` stands for when the code in `ADOPTING` runs."
const ADOPTEE = Ref{Any}()

"The code that defines each method, after the function that it extends. It is lowered here, once."
const ADOPTING = Pair{Any, Expr}[]

lowered(definitions::Expr)::Expr = Meta.lower(
    @__MODULE__,
    Expr(:let, :(W = ADOPTEE[]), definitions),
)

push!(ADOPTING, nothing => lowered(MIXED_METHODS))
for definition in filter(part -> part isa Expr, ADOPTING_METHODS.args)
    call = definition.args[1]
    f = eval((call.head === :where ? call.args[1] : call).args[1])
    push!(ADOPTING, f => lowered(definition))
end

"Adopt the arrays of type `W`, except in the functions that are `kept` as they are."
function define_adopting(@nospecialize(W), kept::IdSet{Any})::Nothing
    ADOPTEE[] = W
    for (f, code) in ADOPTING
        f in kept || eval(code)
    end
    return
end

"The style that `a` declares, unless that is one which Base would carry out on the host."
function wrapper_style(a::AbstractArray)
    declared = Broadcast.BroadcastStyle(typeof(a))
    is_hosts = declared isa Union{Broadcast.DefaultArrayStyle, Internals.StructuredMatrixStyle}
    return is_hosts ? oneArrayStyle{ndims(a), buftype(a)}() : declared
end

"As `map`, with the result along the axes of `a`."
map_wrapper(f::F, a::AbstractArray) where {F} = ndims(a) > 0 ? f.(a) : map_arrays(f, (a,))

"As `mapreduce` along `dims`, with the result along the axes of `a`."
function reduce_wrapper(f::F, op::Op, a::AbstractArray, dims, init = NoInit()) where {F, Op}
    totals = reduce_sources(f, op, (one_based(a),), dims, init)
    is_offset(a) || return totals
    return copy_all!(new_array(typeof(totals), Internals.reduced_indices(a, dims)), totals)
end

"What has been adopted so far. Only the holder of `lock` may change it."
mutable struct Adopted
    const lock::ReentrantLock
    const methods_seen::IdSet{Any}
    const wrappers::Vector{Any}
    # The world in which wrappers were last sought, and the one from which all those found work.
    Base.@atomic searched::UInt
    Base.@atomic complete::UInt
end

const ADOPTED = Adopted(ReentrantLock(), IdSet{Any}(), Any[], 0, 0)

"""
    oneAPIRs.adopt_wrappers()

Let the array wrappers defined so far run on the device when they hold a [`oneArray`](@ref). This
happens by itself when a package is loaded, and when an array is allocated. Julia shows a running
function no new methods, though. So call this after defining a wrapper outside a package, if the next
allocation is made by the same call that goes on to use the wrapper.
"""
function adopt_wrappers()::Nothing
    is_searched() || Internals.generating_output() || @lock ADOPTED.lock search_wrappers()
    return
end

is_searched()::Bool = (Base.@atomic :acquire ADOPTED.searched) == Internals.get_world_counter()

"Whether a wrapper was adopted too late for the running code to see its methods."
function has_missed_adoption()::Bool
    adopt_wrappers()
    return Internals.tls_world_age() < Base.@atomic ADOPTED.complete
end

# This runs as packages load, so it has no closure or generator, which Julia would compile for each type.
@noinline function search_wrappers()::Nothing
    (; methods_seen, wrappers), world = ADOPTED, Internals.get_world_counter()
    known = length(wrappers)
    for f in Any[parent, Broadcast.BroadcastStyle], method in methods(f, Tuple{Any}).ms
        (is_library(method.module) || method in methods_seen) && continue
        push!(methods_seen, method)
        add_wrappers!(wrappers, Internals.unwrap_unionall(method.sig).parameters[2])
    end
    if length(wrappers) > known
        adopt(wrappers, known + 1)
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

"Adopt `wrappers` from the one at `first` on. Each may hold any of the others, or a special matrix."
function adopt(wrappers::Vector{Any}, first::Int)::Nothing
    Inner = Union{AnyOneArray, PlainSpecial}
    for W in wrappers
        Inner = Union{Inner, holding(W, Parent)}
    end
    for W in wrappers[first:end]
        define_adopting(holding(W, Inner), overridden_functions(W))
    end
    return
end

const PlainSpecial = Union{Diagonal{T, A}, HermOrSym{T, A}, UpperOrLowerTriangular{T, A}} where {
    T,
    A <: oneArray,
}

"The union of the variants of `W` in which some field is an `Inner`, or a tuple that starts with one."
function holding(@nospecialize(W), @nospecialize(Inner))::Type
    declaration, found = Internals.unwrap_unionall(W)::DataType, Union{}
    Several = Tuple{Inner, Vararg{Any}}
    for i in 1:fieldcount(declaration)
        field = fieldtype(declaration, i)
        field isa TypeVar && field !== element_variable(declaration) || continue
        for bound in Any[Inner, Union{Several, NamedTuple{<:Any, <:Several}}]
            typeintersect(Internals.rewrap_unionall(field.ub, W), bound) === Union{} && continue
            found = Union{found, with_bound(declaration, field, bound)}
            break
        end
    end
    return found
end

"The type that `declaration` declares, with `variable <: bound` and its other parameters free."
function with_bound(declaration::DataType, variable::TypeVar, @nospecialize(bound))::Type
    variables = Any[]
    for old in declaration.parameters
        push!(variables, TypeVar((old::TypeVar).name, Union{}, old === variable ? bound : Any))
    end
    type = declaration.name.wrapper{variables...}
    while !isempty(variables)
        type = UnionAll(pop!(variables)::TypeVar, type)
    end
    return type
end

function element_variable(@nospecialize(T::DataType))
    return T.name.wrapper === AbstractArray ? T.parameters[1] : element_variable(supertype(T))
end

"The functions for which some package has a method that takes a `W` on the device, but no `Array`."
function overridden_functions(@nospecialize(W))::IdSet{Any}
    found, variant = IdSet{Any}(), holding(W, oneArray)
    for (f, _) in ADOPTING[2:end], method in methods(f).ms
        (is_library(method.module) || f in found) && continue
        for argument in (Internals.unwrap_unionall(method.sig)::DataType).parameters
            type = Internals.rewrap_unionall(Internals.unwrapva(argument), method.sig)
            Internals.has_bottom_parameter(typeintersect(type, variant)) && continue
            typeintersect(type, Array) === Union{} && push!(found, f)
        end
    end
    return found
end

adopt_wrappers(::Internals.PkgId)::Nothing = adopt_wrappers()

__init__() = push!(Internals.package_callbacks, adopt_wrappers)

# These run as the package loads.
precompile(__init__, ())
precompile(adopt_wrappers, (Internals.PkgId,))
