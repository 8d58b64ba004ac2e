# Turning a host value into what a kernel receives.
#
# One rule serves every immutable container: convert its fields, and change the type parameters
# that name their types. Only types are walked, so at run time a conversion is a few loads.

"""
    kernel_convert(x)

The value that a kernel receives when it is passed `x`. A `oneArray` becomes a `oneDeviceArray`,
and a `Ref` an immutable copy. This also happens inside tuples, named tuples, closures, array
wrappers, and any immutable struct that has a type parameter for the field:

```julia
struct Particles{V}
    position::V
    velocity::V
end
```

Once Adapt.jl is loaded, a type's own rule is applied first, whether or not it is isbits.

A `ZePtr` that is itself an argument becomes a `Ptr`. The result does not keep the arrays of
`x` alive.
"""
function kernel_convert end

kernel_convert(::Type{T}) where {T} = T
kernel_convert(pointer::ZePtr{T}) where {T} = Ptr{T}(UInt(pointer))
kernel_convert(::Base.RefValue{Type{T}}) where {T} = TypeRef{T}()
kernel_convert(ref::Base.RefValue{<:Union{DataType, UnionAll}}) = TypeRef{ref[]}()

"A `Ref` as a kernel sees it: a copy of the value, which cannot be assigned."
struct ValueRef{T} <: Ref{T}
    value::T
end

"A `Ref` to a type, which takes no space."
struct TypeRef{T} <: Ref{Type{T}} end

Base.getindex(ref::ValueRef) = ref.value
Base.getindex(::TypeRef{T}) where {T} = T

"""
A function that returns `value`, which no rule may change. It carries to a kernel what is to become
an array's element, and so must keep the type that it has on the host.
"""
struct Verbatim{T} <: Function
    value::T
end

(verbatim::Verbatim)(ignored...) = verbatim.value

"An array with one field, which a kernel receives in its place."
abstract type Envelope{T, N} <: AbstractArray{T, N} end

is_host_part(@nospecialize(T))::Bool = isconcretetype(T) && !isbitstype(T)

"Whether [`kernel_convert`](@ref) has to look inside a `T` for arrays and `Ref`s."
Base.@assume_effects :foldable Base.@nospecializeinfer function has_host_parts(
    @nospecialize(T),
)::Bool
    is_host_part(T) && isstructtype(T) || return false
    return !ismutabletype(T) || T <: Base.RefValue && !(eltype(T) <: Type)
end

"Whether it has to look inside a `T` at all. An isbits value changes only if a part has a rule."
Base.@assume_effects :foldable Base.@nospecializeinfer function has_parts(@nospecialize(T))::Bool
    isbitstype(T) || return has_host_parts(T)
    T <: Verbatim && return false
    for i in 1:fieldcount(T)
        (may_have_rule(fieldtype(T, i)) || has_parts(fieldtype(T, i))) && return true
    end
    return false
end

@inline convert_fields(x) = has_parts(Internals.Typeof(x)) ? convert_parts(x, Val(false)) : x

"Convert what a rule has left of the host's. Its isbits parts are final, so no rule runs twice."
@inline after_rule(x) = has_host_parts(Internals.Typeof(x)) ? convert_parts(x, Val(true)) : x

"What Adapt.jl's rules are given as `to` when a value is converted for a kernel."
struct KernelAdaptor end

# The extension for Adapt.jl adds the methods that look for a rule and apply it.
has_rule(x, to = KernelAdaptor()) = false
function apply_rule end

"Whether a `T` is a user's to convert. Closures, Julia's containers and this package's are not."
Base.@assume_effects :foldable Base.@nospecializeinfer function may_have_rule(
    @nospecialize(T),
)::Bool
    isconcretetype(T) || return false
    Base.moduleroot(parentmodule(T::DataType)) ∈
        (Core, Base, LinearAlgebra, parentmodule(@__MODULE__)) &&
        return false
    return !startswith(String(nameof(T::DataType)), '#')
end

# Where the type of `x` is not known, Julia takes the second branch. A direct call there would let the
# extension's methods invalidate all the code that was precompiled for any function.
@inline function kernel_convert(x)
    if @generated
        return may_have_rule(x) ? :(convert_by_rule(x)) : :(convert_fields(x))
    else
        may_have_rule(Internals.Typeof(x)) || return convert_fields(x)
        return Internals.inferencebarrier(convert_by_rule)(x)
    end
end

@inline convert_by_rule(x) = has_rule(x) ? after_rule(apply_rule(x)) : convert_fields(x)

"Throw if the view `v` has become unfit for a kernel since it was made."
check_argument(v::SubArray) = nothing

"`T` as it was declared, with its type variables free."
template(@nospecialize(T::DataType))::DataType = Internals.unwrap_unionall(T.name.wrapper)

"""
Code that reads field `i` of `value`, which is a `T`. A field that may be left undefined, as the spare
diagonal of a `Tridiagonal` is, then stands for the first of its type.
"""
function field_value(@nospecialize(T), @nospecialize(value), i::Int)::Expr
    own = :(getfield($value, $i))
    i > Internals.datatype_min_ninitialized(T) || return own
    like = findfirst(Field -> Field === fieldtype(T, i), fieldtypes(T))
    return :(isdefined($value, $i) ? $own : getfield($value, $like))
end

# The whole tree is one expression, because inference gives up on recursion through fields.
# `is_adapted` says that `value` is, or is part of, what a rule has returned.
function conversion(@nospecialize(T), value, is_adapted::Bool)
    fields = Expr(:tuple)
    for i in 1:fieldcount(T)
        Field, field = fieldtype(T, i), field_value(T, value, i)
        if is_host_part(Field) || isbitstype(Field) && !is_adapted
            field = field_conversion(Field, field, is_adapted)
        elseif T <: Broadcast.Broadcasted && Internals.isType(Field)
            field = Internals.maybeconstructor(Field.parameters[1])
        end
        push!(fields.args, field)
    end
    T <: Tuple && return fields
    T <: Envelope && return only(fields.args)
    T <: NamedTuple && return :(NamedTuple{$(fieldnames(T))}($fields))
    T <: Base.RefValue && return :(ValueRef($(only(fields.args))))
    T <: SubArray && return :(check_argument($value); rebuild($value, $fields))
    return :(rebuild($value, $fields))
end

"""
What `@inline call` or `@noinline call` expands to, for generated code. Those macros take a second to
compile again once a package has invalidated them, as SIMD.jl does.
"""
function hinted(hint::Symbol, call::Expr)::Expr
    result = gensym()
    return Expr(:block, Expr(hint, true), :(local $result = $call), Expr(hint, false), result)
end

function field_conversion(@nospecialize(T), value, is_adapted::Bool)
    if !may_have_rule(T)
        has_parts(T) && return conversion(T, value, is_adapted)
        # A call is precompiled, while inlined code is compiled again for every new container.
        T <: DenseArray && !isbitstype(T) && return hinted(:noinline, :(kernel_convert($value)))
        return isbitstype(T) ? value : :(kernel_convert($value))
    end
    # Adapt.jl does not look inside a struct that has no rule, so its parts are still untouched.
    without_rule = has_parts(T) ? conversion(T, value, false) : value
    return :(has_rule($value) ? after_rule(apply_rule($value)) : $without_rule)
end

@generated function convert_parts(x, ::Val{is_adapted}) where {is_adapted}
    return Expr(:block, Expr(:meta, :inline), conversion(x, :x, is_adapted))
end

# Constructors are passed over: the original has met their checks, and closures have none.
@eval @inline function rebuild(original::T, fields::Tuple) where {T}
    Rebuilt = rebuilt_type(T, typeof(fields))
    return Rebuilt === nothing ? original : $(Expr(:splatnew, :Rebuilt, :fields))
end

"""
The variant of the struct `T` that can hold `Fields`. If there is none, an isbits `T` is fit for a
kernel as it is, and this gives `nothing`.
"""
Base.@assume_effects :foldable Base.@nospecializeinfer function rebuilt_type(
    @nospecialize(T),
    @nospecialize(Fields),
)
    declaration, parameters = template(T), Any[T.parameters...]
    for i in 1:fieldcount(T)
        field = fieldtype(Fields, i)
        fits(field, fieldtype(T, i)) ||
            bind_variables!(parameters, declaration.parameters, fieldtype(declaration, i), field)
    end
    rebuilt = try
        T.name.wrapper{parameters...}
    catch failure
        failure isa TypeError ? T : rethrow()
    end
    for i in 1:fieldcount(T)
        fits(fieldtype(Fields, i), fieldtype(rebuilt, i)) && continue
        return isbitstype(T) ? nothing : throw_rigid_field(T, i, fieldtype(Fields, i))
    end
    return rebuilt
end

function fits(@nospecialize(actual), @nospecialize(declared))::Bool
    return actual <: declared || Internals.isType(declared) && actual <: Type
end

"Set each of `parameters` whose variable occurs in `declared` to its counterpart in `actual`."
function bind_variables!(parameters, variables, @nospecialize(declared), @nospecialize(actual))
    if declared isa TypeVar
        for i in eachindex(parameters)
            variables[i] === declared && (parameters[i] = actual)
        end
    elseif declared isa Internals.TypeofVararg
        bind_variables!(parameters, variables, Internals.unwrapva(declared), actual)
    elseif declared isa Union
        bind_variables!(parameters, variables, declared.a, actual)
        bind_variables!(parameters, variables, declared.b, actual)
    elseif declared isa DataType && actual isa DataType && declared.name === actual.name
        for (inner_declared, inner_actual) in zip(declared.parameters, actual.parameters)
            bind_variables!(parameters, variables, inner_declared, inner_actual)
        end
    end
    return
end

@noinline function throw_rigid_field(@nospecialize(T), i::Int, @nospecialize(needed))
    name = fieldname(T, i)
    throw(ArgumentError(
        """
        cannot pass a $T to a kernel: there its field `$name` must hold a $needed, which the \
        struct does not allow. Give the field a type parameter, as in \
        `struct $(nameof(T)){A}; $name::A; end`.""",
    ))
end
