# Julia's own inference and optimiser, run with the device's methods and a cache of their own.

"Inference for kernels. It is one concrete type, so Julia's compiler is specialised on it once."
struct Interpreter <: Internals.AbstractInterpreter
    world::UInt
    methods::Internals.CachedMethodTable{Internals.OverlayMethodTable}
    results::Vector{Internals.InferenceResult}
end

function Interpreter(world::UInt)
    methods = Internals.CachedMethodTable(Internals.OverlayMethodTable(world, DEVICE_METHODS))
    return Interpreter(world, methods, Internals.InferenceResult[])
end

struct DeviceCache end

"Longer splats are dynamic calls."
const MAX_SPLAT = 256

"A call whose arguments' unions have more combinations is dynamic."
const MAX_CASES = 16

Internals.cache_owner(::Interpreter) = DeviceCache()
Internals.get_inference_world(interpreter::Interpreter) = interpreter.world
Internals.get_inference_cache(interpreter::Interpreter) = interpreter.results
Internals.method_table(interpreter::Interpreter) = interpreter.methods
Internals.may_discard_trees(::Interpreter) = false
Internals.InferenceParams(::Interpreter) = Internals.InferenceParams(;
    max_tuple_splat = MAX_SPLAT,
    max_union_splitting = MAX_CASES,
)

# Overrides agree with the host's methods, so those may fold calls on constants.
Internals.is_nonoverlayed(::Interpreter) = true

# Rust inlines what is left, but only Julia's inlining carries constants and types across a call.
Internals.OptimizationParams(::Interpreter) = Internals.OptimizationParams(;
    inlining = true,
    inline_cost_threshold = 5000,
    max_tuple_splat = MAX_SPLAT,
    compilesig_invokes = false,
)

# Julia stops inferring a method that calls itself with arguments that seem to grow, as `getindex` does when
# a wrapper gives its parent more indices. A call that has lost a layer of its deepest type cannot recur
# for ever, so it is let through.
function Internals.edge_matches_sv(
    interpreter::Interpreter,
    frame::Internals.AbsIntState,
    method::Method,
    @nospecialize(signature),
    variables::Internals.SimpleVector,
    is_strict::Bool,
    caller::Internals.AbsIntState,
)
    earlier = Internals.frame_instance(frame).specTypes
    Base.isdispatchtuple(signature) && type_depth(signature) < type_depth(earlier) && return false
    return @invoke Internals.edge_matches_sv(
        interpreter::Internals.AbstractInterpreter,
        frame::Internals.AbsIntState,
        method::Method,
        signature::Any,
        variables::Internals.SimpleVector,
        is_strict::Bool,
        caller::Internals.AbsIntState,
    )
end

"How many levels of types within types `type` has."
function type_depth(@nospecialize(type))::Int
    type isa DataType || return 0
    deepest = 0
    for parameter in type.parameters
        deepest = max(deepest, type_depth(parameter))
    end
    return deepest + 1
end

"The world in which this package was loaded."
module LoadTime
using ...Internals: Internals
const WORLD = Ref(typemax(UInt))
__init__() = (WORLD[] = Internals.get_world_counter())
end

"""
Call `f` as it was precompiled, whatever the packages loaded since have invalidated. Sealing guards
against earlier packages; see julia/precompile/sealing.jl.
"""
function as_precompiled(@nospecialize(f), @nospecialize(arguments...))
    return Internals.invoke_in_world(LoadTime.WORLD[], f, arguments...)
end

"The match for the method that a kernel calls for `signature`, or `nothing`."
function find_method(@nospecialize(signature::Type), world::UInt)::Union{
    Internals.MethodMatch,
    Nothing,
}
    return first(Internals.findsup(signature, Internals.OverlayMethodTable(world, DEVICE_METHODS)))
end

function infer(interpreter::Interpreter, method::MethodInstance)::CodeInstance
    instance = Internals.typeinf_ext(interpreter, method, Internals.SOURCE_MODE_NOT_REQUIRED)
    instance === nothing || return instance
    # Only a generator can fail. Running it again shows the user its own error.
    Internals.call_get_staged(method, interpreter.world, nothing)
    return error("Julia could not infer $method")
end

function optimized_code(interpreter::Interpreter, instance::CodeInstance)::CodeInfo
    stored = Base.@atomic :monotonic instance.inferred
    stored isa CodeInfo && return stored
    stored isa String && return Internals._uncompressed_ir(instance, stored)
    # Julia keeps no code for a method that only returns a constant.
    return Internals.typeinf_code(interpreter, Internals.get_ci_mi(instance), true)
end

"The type that `f` returns inside a kernel for arguments of the given tuple type."
function device_return_type(@nospecialize(f), @nospecialize(arguments::Type{<:Tuple}))
    return as_precompiled(return_type_of, Internals.signature_type(f, arguments))
end

function return_type_of(@nospecialize(signature::Type))
    world = Internals.get_world_counter()
    match = find_method(signature, world)
    match === nothing && return Union{}
    return infer(Interpreter(world), Internals.specialize_method(match)).rettype
end
