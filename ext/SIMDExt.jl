# SIMD.jl's loads and stores in kernels, element by element. Its own are LLVM's assembly.
module SIMDExt

using oneAPIRs: @device_override
using oneAPIRs.Internals: LLVMPtr
using SIMD: SIMD, Vec

const Mask{N} = Union{Nothing, Vec{N, Bool}}

is_chosen(::Nothing, ::Int)::Bool = true
is_chosen(mask::Vec, i::Int)::Bool = mask.data[i].value

# The two last arguments are hints of alignment and of caching.
@device_override function SIMD.vload(
    ::Type{Vec{N, T}},
    p::LLVMPtr{T},
    mask::Mask{N},
    ::Val,
    ::Val,
) where {N, T}
    return Vec(ntuple(i -> is_chosen(mask, i) ? unsafe_load(p, i) : zero(T), Val(N)))
end

@device_override function SIMD.vstore(
    v::Vec{N, T},
    p::LLVMPtr{T},
    mask::Mask{N},
    ::Val,
    ::Val,
) where {N, T}
    ntuple(i -> is_chosen(mask, i) && unsafe_store!(p, v.data[i].value, i), Val(N))
    return
end

@device_override Base.@propagate_inbounds Base.getindex(v::Vec, i::Integer) = v.data[i].value

end
