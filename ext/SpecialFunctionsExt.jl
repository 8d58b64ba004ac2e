# The functions of SpecialFunctions.jl that call a C library on the host, and that every device's
# own maths library has.
module SpecialFunctionsExt

using oneAPIRs.Device: @intrinsic, @pure_override, NativeFloat
using oneAPIRs.Internals: BitInteger
using SpecialFunctions: SpecialFunctions

@pure_override SpecialFunctions.erf(x::T) where {T <: NativeFloat} = @intrinsic erf(x)::T
@pure_override SpecialFunctions.erfc(x::T) where {T <: NativeFloat} = @intrinsic erfc(x)::T

@pure_override function SpecialFunctions.gamma(x::T) where {T <: NativeFloat}
    x < 0 && x == trunc(x) && throw(DomainError(x, "the argument of gamma is outside its domain"))
    return @intrinsic tgamma(x)::T
end

for f in (:erf, :erfc, :gamma)
    @eval @pure_override SpecialFunctions.$f(x::Float16) = Float16(SpecialFunctions.$f(Float32(x)))
    @eval @pure_override SpecialFunctions.$f(n::BitInteger) = SpecialFunctions.$f(Float64(n))
end

end
