# The two ways in which device code differs from host code: operations that only the compiler can
# carry out, and methods that replace others inside kernels.

Internals.Experimental.@MethodTable DEVICE_METHODS

"""
    @device_override f(args...) = ...

Define a method that kernels call in place of the host's, whatever the host's specificity. A package
extension may add its own, before any kernel has called the host's method: Julia does not then
invalidate that kernel. If inference finds the method foldable, a call on constants is evaluated
with the host's method, so the two must agree.
"""
macro device_override(definition)
    overlay = GlobalRef(Internals.Experimental, Symbol("@overlay"))
    table = GlobalRef(@__MODULE__, :DEVICE_METHODS)
    return esc(Expr(:macrocall, overlay, __source__, table, definition))
end

outside_kernel(name::Symbol) = error("The device operation `$name` only works inside a kernel.")

# Inference must learn nothing from this body, so that it neither folds nor drops a call. It is
# inferred once for all argument types.
Base.@constprop :none Base.@nospecializeinfer @noinline function intrinsic(
    name::Symbol,
    @nospecialize(result),
    @nospecialize(arguments...),
)
    return Internals.inferencebarrier(outside_kernel)(name)
end

"""
    @intrinsic name(arguments...)::Result

Ask the compiler for one of the primitives of rust/compiler/src/typed/primitive.rs.
"""
macro intrinsic(typed::Expr)
    call, result = typed.args
    name, arguments... = call.args
    return esc(:($intrinsic($(QuoteNode(name)), $result, $(arguments...))::$result))
end
