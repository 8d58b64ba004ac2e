# OpenCL's names for arithmetic, which kernels written for oneAPI.jl use. They work on the host too.

"`1 / sqrt(x)`, to the accuracy of the device's own instruction. It is `NaN` for a negative `x`."
rsqrt(x::Internals.IEEEFloat) = x < 0 ? oftype(x, NaN) : inv(sqrt(x))

@pure_override rsqrt(x::T) where {T <: NativeFloat} = @intrinsic rsqrt(x)::T
@pure_override rsqrt(x::Float16) = Float16(rsqrt(Float32(x)))

"`muladd(a, b, c)`."
mad(a::T, b::T, c::T) where {T <: Internals.IEEEFloat} = muladd(a, b, c)

"`leading_zeros(x)`, in the type of `x`."
clz(x::T) where {T <: Internals.BitInteger} = leading_zeros(x) % T

"`trailing_zeros(x)`, in the type of `x`."
ctz(x::T) where {T <: Internals.BitInteger} = trailing_zeros(x) % T

"`count_ones(x)`, in the type of `x`."
popcount(x::T) where {T <: Internals.BitInteger} = count_ones(x) % T
