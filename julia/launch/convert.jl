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

Once Adapt.jl is loaded, a struct's own `adapt_structure` rule is applied first.

A `ZePtr` that is itself an argument becomes a `Ptr`. The result does not keep the arrays of
`x` alive.
"""
@inline kernel_convert(x) = convert_fields(may_have_rule(Core.Typeof(x)) ? apply_rule(x) : x)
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

is_host_part(@nospecialize(T))::Bool = isconcretetype(T) && !isbitstype(T)

"Whether [`kernel_convert`](@ref) has to look inside a `T`."
Base.@assume_effects :foldable Base.@nospecializeinfer function has_host_parts(
    @nospecialize(T),
)::Bool
    is_host_part(T) && isstructtype(T) || return false
    return !ismutabletype(T) || T <: Base.RefValue && !(eltype(T) <: Type)
end

@inline convert_fields(x) = has_host_parts(Core.Typeof(x)) ? convert_parts(x) : x

"What Adapt.jl's rules are given as `to` when a value is converted for a kernel."
struct KernelAdaptor end

"`x` after its own rule, if it has one. The extension for Adapt.jl adds the method that looks."
apply_rule(x, to = KernelAdaptor()) = x

"Whether a `T` is a user's to convert. Closures, Julia's containers and this package's are not."
Base.@assume_effects :foldable Base.@nospecializeinfer function may_have_rule(
    @nospecialize(T),
)::Bool
    is_host_part(T) && !startswith(String(nameof(T::DataType)), '#') || return false
    return Base.moduleroot(parentmodule(T::DataType)) ∉ (Core, Base, LinearAlgebra, @__MODULE__)
end

"`T` as it was declared, with its type variables free."
template(@nospecialize(T::DataType))::DataType = Base.unwrap_unionall(T.name.wrapper)

# The whole tree is one expression, because inference gives up on recursion through fields.
function conversion(@nospecialize(T), value)
    has_host_parts(T) || return :(kernel_convert($value))
    fields = Expr(:tuple)
    for i in 1:fieldcount(T)
        field = :(getfield($value, $i))
        if is_host_part(fieldtype(T, i))
            field = field_conversion(fieldtype(T, i), field)
        elseif T <: Broadcast.Broadcasted && Base.isType(fieldtype(T, i))
            field = Base.maybeconstructor(fieldtype(T, i).parameters[1])
        end
        push!(fields.args, field)
    end
    T <: Tuple && return fields
    T <: NamedTuple && return :(NamedTuple{$(fieldnames(T))}($fields))
    T <: Base.RefValue && return :(ValueRef($(only(fields.args))))
    return :(rebuild($T, $fields))
end

function field_conversion(@nospecialize(T), value)
    may_have_rule(T) || return conversion(T, value)
    without_rule = has_host_parts(T) ? conversion(T, :part) : :part
    return :(
        let part = apply_rule($value)
            part isa $T ? $without_rule : convert_fields(part)
        end
    )
end

@generated convert_parts(x) = Expr(:block, Expr(:meta, :inline), conversion(x, :x))

# Constructors are passed over: the original has met their checks, and closures have none.
@eval @inline function rebuild(::Type{T}, fields::Tuple) where {T}
    return $(Expr(:splatnew, :(rebuilt_type(T, typeof(fields))), :fields))
end

"The variant of the struct `T` that can hold `Fields`."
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
        fits(fieldtype(Fields, i), fieldtype(rebuilt, i)) ||
            throw_rigid_field(T, i, fieldtype(Fields, i))
    end
    return rebuilt
end

function fits(@nospecialize(actual), @nospecialize(declared))::Bool
    return actual <: declared || Base.isType(declared) && actual <: Type
end

"Set each of `parameters` whose variable occurs in `declared` to its counterpart in `actual`."
function bind_variables!(parameters, variables, @nospecialize(declared), @nospecialize(actual))
    if declared isa TypeVar
        for i in eachindex(parameters)
            variables[i] === declared && (parameters[i] = actual)
        end
    elseif declared isa Core.TypeofVararg
        bind_variables!(parameters, variables, Base.unwrapva(declared), actual)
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
