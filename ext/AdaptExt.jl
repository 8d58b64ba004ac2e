# Adapt.jl's rules, for moving values to a device and for passing them to kernels.
#
# A rule only says how to rebuild a struct. Ownership needs nothing here: it travels in each
# `oneDeviceArray`, wherever the rule puts that.
module AdaptExt

using Adapt: Adapt, adapt
using oneAPIRs: Internals, KernelAdaptor, kernel_convert, oneAPIRs, oneArray
using oneAPIRs.oneL0: ZePtr

oneAPIRs.Launch.apply_rule(x) = adapt(KernelAdaptor(), x)

# Adapt's own methods are no rules. They leave a value as it is, or take a callable struct for a
# closure, which it need not resemble.
function oneAPIRs.Launch.has_rule(x::T, to::KernelAdaptor) where {T}
    # `applicable` always holds, but has Julia compile this again when a rule is added.
    return applicable(Adapt.adapt_structure, to, x) && is_own(typeof(Adapt.adapt_structure), T) ||
        applicable(Adapt.adapt_storage, to, x) && is_own(typeof(Adapt.adapt_storage), T)
end

"Whether the method that the function of type `F` has for a `T` comes from outside Adapt."
Base.@assume_effects :foldable function is_own(F::Type, T::Type)::Bool
    signature = Tuple{F, KernelAdaptor, T}
    return Internals._which(signature; world = Internals.tls_world_age()).method.module !== Adapt
end

Adapt.adapt_storage(::KernelAdaptor, x::Union{oneArray, ZePtr, Base.RefValue}) = kernel_convert(x)

# Base's constructors put a wrapper in a new box if it still needs one.
Adapt.adapt_structure(to, box::oneAPIRs.oneArrays.Opaque) = adapt(to, parent(box))

# An isbits array, such as an `SVector`, can be given to a kernel as it is.
Adapt.adapt_storage(::Type{A}, xs::AbstractArray) where {A <: oneArray} = isbits(xs) ?
    xs :
    convert(A, xs)

end
