# `oneArray`, and Base's array operations on it. Six generic kernels do all the device's work;
# the other files express Base's functions through them.

using Base: AbstractArrayOrBroadcasted, ReinterpretArray, ReshapedArray, ViewIndex, reduce_first
using Base.Broadcast: Broadcasted, broadcasted, instantiate
using Base.Order: Ordering
using Base.ScopedValues: ScopedValue
using LinearAlgebra: LinearAlgebra, Adjoint, Diagonal, Transpose, UniformScaling, dot, mul!, norm
using LinearAlgebra: HermOrSym, UpperOrLowerTriangular
using Random: Random, AbstractRNG

export oneArray, oneMatrix, oneVecOrMat, oneVector, is_device, is_host, is_shared
public @allowscalar, fill, ones, rand, randn, seed!, unsafe_free!, zeros

include("sharing.jl")
include("type.jl")
include("wrappers.jl")
include("mixing.jl")
include("offsets.jl")
include("pointers.jl")
include("scalar.jl")

include("kernels/tuning.jl")
include("kernels/map.jl")
include("kernels/readers.jl")
include("kernels/reduce.jl")
include("kernels/partials.jl")
include("kernels/scan.jl")
include("kernels/compact.jl")
include("kernels/scatter.jl")
include("kernels/sort.jl")
include("kernels/product.jl")

include("construct.jl")
include("copy.jl")
include("resize.jl")
include("views.jl")
include("reinterpret.jl")
include("indexing.jl")
include("broadcast.jl")
include("operands.jl")
include("rearrange.jl")
include("reductions.jl")
include("accumulate.jl")
include("search.jl")
include("sorting.jl")
include("distinct.jl")
include("linalg.jl")
include("diagonal.jl")
include("matmul.jl")
include("structured.jl")
include("random.jl")
include("show.jl")
