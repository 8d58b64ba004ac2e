# Adapt.jl's rules, for moving values to a device and for passing them to kernels.
#
# A rule only says how to rebuild a struct. Ownership needs nothing here: it travels in each
# `oneDeviceArray`, wherever the rule puts that.
module AdaptExt

using Adapt: Adapt, adapt
using oneAPIRs: oneAPIRs, KernelAdaptor, ZePtr, kernel_convert, oneArray

oneAPIRs.apply_rule(x, to::KernelAdaptor) = adapt(to, x)

# Adapt takes any function with no rule for a closure, which a callable struct need not resemble.
function oneAPIRs.apply_rule(f::F, to::KernelAdaptor) where {F <: Function}
    # `applicable` always holds, but has Julia compile this again when a rule is added.
    return applicable(Adapt.adapt_structure, to, f) && has_own_rule(F) ? adapt(to, f) : f
end

Base.@assume_effects :foldable function has_own_rule(F::Type)::Bool
    signature = Tuple{typeof(Adapt.adapt_structure), KernelAdaptor, F}
    return Base._which(signature; world = Base.tls_world_age()).method.module !== Adapt
end

Adapt.adapt_storage(::KernelAdaptor, x::Union{oneArray, ZePtr, Base.RefValue}) = kernel_convert(x)

# An isbits array, such as an `SVector`, can be given to a kernel as it is.
Adapt.adapt_storage(::Type{A}, xs::AbstractArray) where {A <: oneArray} = isbits(xs) ?
    xs :
    convert(A, xs)

end
