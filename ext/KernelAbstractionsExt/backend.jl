# The back end as the host sees it: memory, devices and waiting.

struct oneAPIBackend <: KA.GPU
    prefer_blocks::Bool
    always_inline::Bool
end

function oneAPIBackend(; prefer_blocks::Bool = false, always_inline::Bool = false)
    return oneAPIBackend(prefer_blocks, always_inline)
end

KA.get_backend(::Union{oneArray, oneAPIRs.oneAbstractSparseMatrix}) = oneAPIBackend()
KA.functional(::oneAPIBackend) = oneAPIRs.functional()
KA.supports_float64(::oneAPIBackend) = oneAPIRs.device().has_float64
KA.supports_unified(::oneAPIBackend) = true
KA.synchronize(::oneAPIBackend) = oneAPIRs.synchronize()

Base.@constprop :aggressive function KA.allocate(
    ::oneAPIBackend,
    ::Type{T},
    dims::Tuple;
    unified::Bool = false,
) where {T}
    return oneArray{T, length(dims), unified ? oneL0.SharedBuffer : oneL0.DeviceBuffer}(undef, dims)
end

KA.unsafe_free!(a::oneArray) = oneAPIRs.unsafe_free!(a)
KA.copyto!(::oneAPIBackend, dest, source) = copyto!(dest, source)

Adapt.adapt_storage(::oneAPIBackend, a::AbstractArray) = adapt(oneArray, a)
Adapt.adapt_storage(::KA.CPU, a::oneArray) = Array(a)
Adapt.adapt_storage(::KA.CPU, A::oneAPIRs.oneAbstractSparseMatrix) = adapt(Array, A)

KA.ndevices(::oneAPIBackend)::Int = length(oneAPIRs.devices())
KA.device(::oneAPIBackend)::Int = oneAPIRs.device().index

function KA.device!(::oneAPIBackend, index::Int)::Nothing
    oneAPIRs.device!(index)
    return
end

"Give this task a new stream, whose work comes after that of its old one."
function KA.priority!(::oneAPIBackend, priority::Symbol)::Nothing
    priority in oneAPIRs.Runtime.PRIORITIES || error("priority must be one of :high, :normal, :low")
    state, old = oneAPIRs.Runtime.task_state(), oneAPIRs.Runtime.task_stream()
    new = oneAPIRs.oneStream(old.device, :in_order, priority, false)
    oneAPIRs.wait_event(oneAPIRs.record_event(old), new)
    replace!(state.streams, old => new)
    state.stream = new
    # The next `synchronize()` still reports what went wrong on the old stream.
    oneAPIRs.Runtime.leave(old, typemax(UInt64))
    return
end
