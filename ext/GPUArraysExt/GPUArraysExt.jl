# What GPUArrays.jl asks of a back end. A `oneArray` keeps its own methods when that package is loaded,
# so that a program does not change with what else it loads, and gains those that it lacks.
#
# The other packages that trigger this extension are GPUArrays' own dependencies. Naming them has our
# extensions for them loaded first, so that their methods are seen here.
module GPUArraysExt

using GPUArrays: GPUArrays, AbstractGPUArray
using LinearAlgebra: LinearAlgebra, Adjoint, Bidiagonal, Diagonal, Hermitian, Symmetric, Tridiagonal
using oneAPIRs: Internals, oneAPIRs, oneArray, oneMatrix
using oneAPIRs.Compiler: mentions
using oneAPIRs.oneArrays: AnyOneArray, Band, Special, borrow, copy_triangle!, oneDiagonal, retained
using oneAPIRs.oneArrays: common_signature, common_type, define_forwarder, overlapping
using oneAPIRs.oneArrays: signature_types
using Random: Random

# The array keeps its own count of references, so this one only passes a release on.
GPUArrays.storage(a::oneArray) = GPUArrays.DataRef(oneAPIRs.unsafe_free!, a)

function GPUArrays.derive(::Type{T}, a::oneArray, dims::Dims, offset::Int) where {T}
    return retained(borrow(borrow(a, T, (0,)), T, dims, offset + 1))
end

# Without `init`, the reduction starts from what `dest` holds.
function GPUArrays.mapreducedim!(
    f,
    op,
    dest::AnyOneArray,
    source::Internals.AbstractArrayOrBroadcasted;
    init = nothing,
)
    isnothing(init) || fill!(dest, init)
    return Internals._mapreducedim!(f, op, dest, source)
end

# GPUArrays takes over indexing before the stages at which our methods come in. It knows no masks or
# offset axes, and leaves open which value a repeated index gets.
Base.@propagate_inbounds function Base.getindex(a::oneArray, indices...)
    return invoke(getindex, Tuple{AbstractArray, Vararg{Any}}, a, indices...)
end
Base.@propagate_inbounds function Base.setindex!(a::oneArray, x, indices...)
    return invoke(setindex!, Tuple{AbstractArray, Any, Vararg{Any}}, a, x, indices...)
end

# It would take the elements of a mask for indices.
const Mask = Union{oneArray{Bool}, SubArray{Bool, <:Any, <:oneArray}, Adjoint{Bool, <:oneArray}}

function Base.checkindex(::Type{Bool}, bounds::AbstractUnitRange, mask::Mask)
    return ndims(mask) == 1 && axes(mask, 1) == bounds
end

# It does promise that a view by ranges is no `SubArray` if it happens to be contiguous.
Base.@propagate_inbounds function Base.view(a::oneArray, indices::Vararg{Any, N}) where {N}
    by_ranges = indices isa Tuple{Vararg{Union{Int, UnitRange{Int}, Colon}}}
    Array = by_ranges && a isa AbstractGPUArray ? AbstractGPUArray : AbstractArray
    return invoke(view, Tuple{Array, Vararg{Any, N}}, a, indices...)
end

# Its generator has no normal integers, and says so as Random does.
function Random.randn!(rng::GPUArrays.RNG, a::oneArray{<:Integer})
    throw(MethodError(Random.randn!, (rng, a)))
end

# For these, three methods each beat the next in a circle, which no pair of them shows.
function LinearAlgebra.copytrito!(B::oneMatrix{T}, A::oneMatrix{T}, uplo::AbstractChar) where {T}
    return copy_triangle!(B, A, uplo)
end
const Patterned = Union{
    Bidiagonal{T, A},
    Diagonal{T, A},
    Tridiagonal{T, A},
    Internals.UpperOrLowerTriangular{T, A},
} where {T, A <: oneArray}
Base.map(f, A::Patterned, others::Patterned...) = f.(A, others...)

# It takes this form for a map of no arrays.
Base.map!(f, a::AnyOneArray) = map!(f, a, a)

# It would set each element of a symmetric matrix, which only those on the diagonal allow. An entry in
# `PASSED_OVER` would mend that too, but add 0.3 s to loading.
for Kind in (Hermitian, Symmetric)
    @eval function Base.copyto!(dest::$Kind{<:Any, <:oneMatrix}, A::$Kind{<:Any, <:oneMatrix})
        return @invoke copyto!(dest::$Kind, A::$Kind)
    end
end

# Its `diagm` keeps only the last of the vectors for one diagonal, where LinearAlgebra's adds them.
LinearAlgebra.diagm(band::Band, others::Band...) = Internals._diagm(nothing, band, others...)
function LinearAlgebra.diagm(m::Integer, n::Integer, band::Band, others::Band...)
    return Internals._diagm((Int(m), Int(n)), band, others...)
end

include("overlaps.jl")

oneArray <: AbstractGPUArray && settle_overlaps()

end
