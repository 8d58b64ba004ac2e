# NNlib's convolutions, pooling and batched products, for which it has no kernels of its own.
#
# NNlib brings arrays to three spatial dimensions, then channels, then the batch, before it comes here.
# Each work-item computes one element of a result, so there are no atomics, and every run gives the
# same bits.
module NNlibExt

using NNlib: NNlib, ConvDims, DenseConvDims, PoolDims
using oneAPIRs: oneAPIRs, oneArray
using oneAPIRs.oneL0: DeviceBuffer
using oneAPIRs.oneArrays: Lines, at_least_single, fold_lines, foreach_index, in_precision
using oneAPIRs.oneArrays:
    map_arrays!,
    require_device,
    separate,
    scale_and_add,
    subscripts,
    unflipped

const Batch = unflipped(5)
const oneBatch = oneArray{<:Any, 5}

include("window.jl")
include("convolution.jl")
include("pooling.jl")

function NNlib._batched_gemm!(::Type{<:oneArray}, tA::Char, tB::Char, α::Number, A, B, β::Number, C)
    return oneAPIRs.batched_gemm!(tA, tB, α, A, B, β, C)
end

end
