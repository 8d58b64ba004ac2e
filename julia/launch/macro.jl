# The `@oneapi` macro. It evaluates each expression once, and leaves the rest to functions.

const COMPILE_KEYWORDS = (:name, :always_inline)
const LAUNCH_KEYWORDS = (:groups, :items, :queue)

"""
    @oneapi [keyword = value ...] f(args...)

Run `f(args...)` on the device, once for each work-item, and return the kernel without waiting
for it. `f` must return `nothing`. It is compiled at its first launch with these argument types,
and again when it or something it calls is redefined. Arguments pass through
[`kernel_convert`](@ref).

| keyword | default | meaning |
|:--|:--|:--|
| `items` | `1` | work-items in a group: an integer, or a tuple of up to three |
| `groups` | `1` | the number of groups, likewise; zero runs nothing |
| `queue` | the task's stream | the stream to launch on |
| `launch` | `true` | with `false`, only compile; see [`zefunction`](@ref) |
| `name` | that of `f` | the kernel's name in errors and in generated code |
| `always_inline` | `false` | accepted; every call is inlined in any case |

A bare `items` stands for `items = items`, and so on.

```julia
function double!(a)
    i = get_global_id()
    i <= length(a) && (a[i] *= 2)
    return
end

a = oneArray(1:1000)
@oneapi items=256 groups=cld(length(a), 256) double!(a)
```
"""
macro oneapi(words...)
    return esc(expand_launch(Any[words...]))
end

function expand_launch(words::Vector{Any})::Expr
    call = isempty(words) ? nothing : pop!(words)
    call isa Expr && call.head === :call ||
        throw(ArgumentError("@oneapi must end with a function call"))
    for argument in call.args
        Meta.isexpr(argument, (:kw, :parameters)) &&
            throw(ArgumentError(
                "a kernel takes no keyword arguments; call it from one that has none",
            ))
    end
    return launch_expression(read_keywords(words), call.args)
end

function read_keywords(words::Vector{Any})::Vector{Pair{Symbol, Any}}
    keywords = Pair{Symbol, Any}[]
    known = (LAUNCH_KEYWORDS..., :launch, COMPILE_KEYWORDS...)
    for word in words
        key, value = Meta.isexpr(word, :(=), 2) ? (word::Expr).args : Any[word, word]
        key isa Symbol && key in known ||
            throw(ArgumentError("@oneapi has no keyword `$key`; it takes $(join(known, ", "))"))
        key::Symbol in map(first, keywords) &&
            throw(ArgumentError("@oneapi was given `$key` twice"))
        push!(keywords, Pair{Symbol, Any}(key, value))
    end
    return keywords
end

function launch_expression(keywords::Vector{Pair{Symbol, Any}}, call::Vector{Any})::Expr
    bindings = Expr(:block)
    given = Dict{Symbol, Any}()
    for (key, value) in keywords
        given[key] = key === :launch ? value : bind!(bindings, value)
    end
    variables, converted = Symbol[], Expr[]
    for argument in call
        splat = Meta.isexpr(argument, :...)
        variable = bind!(bindings, splat ? Expr(:tuple, argument) : argument)
        push!(variables, variable)
        each = Expr(:..., Expr(:call, map, kernel_convert, variable))
        push!(converted, splat ? each : Expr(:call, kernel_convert, variable))
    end
    action = should_launch(given) ? launch_action : compile_action
    return Expr(:let, bindings, action(given, variables, converted))
end

function bind!(bindings::Expr, @nospecialize(value))::Symbol
    variable = gensym()
    push!(bindings.args, Expr(:(=), variable, value))
    return variable
end

function should_launch(given::Dict{Symbol, Any})::Bool
    choice = get(given, :launch, true)
    choice isa Bool || throw(ArgumentError("`launch` must be a literal `true` or `false`"))
    choice ||
        !any(key -> haskey(given, key), LAUNCH_KEYWORDS) ||
        throw(ArgumentError(
            "with `launch=false`, give `groups`, `items` and `queue` to the kernel's call",
        ))
    return choice
end

function compile_action(given::Dict{Symbol, Any}, variables::Vector{Symbol}, converted)::Expr
    name, always_inline = get(given, :name, nothing), get(given, :always_inline, false)
    types = Expr(:call, argument_types, converted[2:end]...)
    return :($zefunction($(variables[1]), $types; name = $name, always_inline = $always_inline))
end

function launch_action(given::Dict{Symbol, Any}, variables::Vector{Symbol}, converted)::Expr
    chosen_name, types = gensym(), gensym()
    shape = Expr(:call, Groups, get(given, :groups, 1), get(given, :items, 1))
    call = Expr(
        :call,
        launch_converted,
        get(given, :queue, nothing),
        shape,
        chosen_name,
        converted...,
    )
    name, always_inline = get(given, :name, nothing), get(given, :always_inline, false)
    # At the top level, a call of the constructor would be compiled for each kernel.
    type = :($HostKernel{$(Internals.Typeof)($(variables[1])), $types})
    return quote
        $chosen_name = $kernel_name($name, $always_inline)
        $types = $(Expr(:gc_preserve, call, variables...))
        $(Expr(:new, type, variables[1], chosen_name))
    end
end

@generated argument_types(args...) = Tuple{args...}
