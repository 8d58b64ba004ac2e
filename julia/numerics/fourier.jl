# Fourier transforms over any dimensions of an array. The extension for AbstractFFTs is a thin layer on this.
#
# A library transforms up to three leading dimensions at once, or any one other. So a transform is a few
# *passes*, each with a plan of the library's. The dimension that a real transform halves must lead, and
# where it does not, the arrays are permuted.

"`oneapi_transform_t`."
struct Transform
    lengths::NTuple{3, UInt64}
    inner::UInt64
    outer::UInt64
    kind::UInt32
    is_double::Bool
    in_place::Bool
end

"The kinds of transform, in the order of the `ONEAPI_FOURIER_` codes."
const FOURIER_KINDS = (:fft, :bfft, :rfft, :brfft)

"A library's plan for one pass."
mutable struct NativePlan <: Resource
    const handle::UInt64
    const in_place::Bool
    const process::Ptr{Cvoid}
end

noun(::NativePlan)::String = "plan"

destroy(pass::NativePlan) = is_from_here(pass) && @release oneapi_plan_destroy(pass.handle)

"Plan a pass over the neighbouring dimensions `dims` of an array of that shape."
function NativePlan(
    kind::Symbol,
    is_double::Bool,
    in_place::Bool,
    shape::Vector{Int},
    dims::Vector{Int},
)
    transform = Transform(
        ntuple(place -> get(shape[dims], place, 0), Val(3)),
        prod(shape[1:(first(dims) - 1)]),
        prod(shape[(last(dims) + 1):end]),
        findfirst(==(kind), FOURIER_KINDS) - 1,
        is_double,
        in_place,
    )
    handle = try
        @query gc_safe oneapi_plan_create(
            ordinal(device())::UInt32,
            transform::Ref{Transform},
        )::UInt64
    catch failure
        rethrow(is_unsupported(failure) ? with_setup_path(failure) : failure)
    end
    return finalizer(destroy, NativePlan(handle, in_place, THIS_PROCESS))
end

function execute!(pass::NativePlan, to::oneArray, from::oneArray)::Nothing
    @resumable gc_safe oneapi_plan_execute(
        task_stream()::Handle,
        pass::Handle,
        allocation(to)::Handle,
        byte_offset(to)::UInt64,
        allocation(from)::Handle,
        byte_offset(from)::UInt64,
    )
    return
end

"""
    Fourier{R}(kind, signal, region; in_place = false)

A planned transform with the precision `R`, on this task's device. `kind` is one of `FOURIER_KINDS`, and
`signal` is the size of the side that a real transform does not halve. It halves the first of the
dimensions in `region`.
"""
struct Fourier{R <: BlasReal, N}
    kind::Symbol
    in_place::Bool
    signal::Dims{N}
    spectrum::Dims{N}
    # The order in which the passes see the dimensions, and the region in that order.
    order::Dims{N}
    region::Vector{Int}
    passes::Vector{NativePlan}
end

function Fourier{R}(kind::Symbol, signal::Dims{N}, region; in_place::Bool = false) where {R, N}
    dims, is_real = vec(collect(Int, region)), kind in (:rfft, :brfft)
    allunique(dims) && all(in(1:N), dims) && !(is_real && isempty(dims)) ||
        throw(ArgumentError(
            "$region is not a set of dimensions to transform in an array that has $N",
        ))
    halved = is_real ? first(dims) : 0
    spectrum = ntuple(d -> d == halved ? signal[d] ÷ 2 + 1 : signal[d], Val(N))
    must_lead = is_real && signal[halved] > 1 && prod(signal[1:(halved - 1)]) > 1
    order = must_lead ? [halved; setdiff(1:N, halved)] : collect(1:N)
    dims = invperm(order)[dims]
    shapes = collect(Int, signal)[order], collect(Int, spectrum)[order]
    passes = 0 in signal ?
        NativePlan[] :
        plan_passes(kind, R === Float64, in_place, shapes..., dims)
    return Fourier{R, N}(kind, in_place, signal, spectrum, Dims{N}(order), dims, passes)
end

"The passes in the order in which they run. At most one is not in place."
function plan_passes(
    kind::Symbol,
    is_double::Bool,
    in_place::Bool,
    signal::Vector{Int},
    spectrum::Vector{Int},
    region::Vector{Int},
)::Vector{NativePlan}
    long = findall(>(1), signal)
    leading = first(collect(Int, Iterators.takewhile(in(region), long)), 3)
    groups = [
        isempty(leading) ? Vector{Int}[] : [leading]
        [[d] for d in setdiff(long ∩ region, leading)]
    ]
    complex_kind = kind in (:fft, :rfft) ? :fft : :bfft
    # Along a dimension of one element, a real transform only converts.
    moves = kind === complex_kind ? !in_place : signal[first(region)] > 1
    passes = NativePlan[
        place == 1 && moves ?
            NativePlan(kind, is_double, false, signal, dims) :
            NativePlan(complex_kind, is_double, true, spectrum, dims)
        for (place, dims) in enumerate(groups)
    ]
    return kind === :brfft ? reverse!(passes) : passes
end

input_size(plan::Fourier)::Dims = plan.kind === :brfft ? plan.spectrum : plan.signal
output_size(plan::Fourier)::Dims = plan.kind === :brfft ? plan.signal : plan.spectrum
input_type(plan::Fourier{R}) where {R} = plan.kind === :rfft ? R : Complex{R}
output_type(plan::Fourier{R}) where {R} = plan.kind === :brfft ? R : Complex{R}

"Set `y` to the transform of `x`, which stays as it is unless it is `y`."
function transform!(y::AbstractArray, plan::Fourier, x::AbstractArray)
    storage(x) isa oneArray && storage(y) isa oneArray ||
        throw(ArgumentError(
            "a plan for oneArrays cannot take a host array. Copy it with `oneArray(x)`.",
        ))
    size(x) == input_size(plan) && size(y) == output_size(plan) ||
        throw(DimensionMismatch(
            "the plan takes the size $(input_size(plan)) to $(output_size(plan)), not $(size(x)) to $(size(y))",
        ))
    eltype(x) === input_type(plan) && eltype(y) === output_type(plan) ||
        throw(ArgumentError(
            "the plan takes $(input_type(plan)) to $(output_type(plan)), not $(eltype(x)) to $(eltype(y))",
        ))
    foreach(require_one_based, (x, y))
    0 in plan.signal && return fill!(y, 0)
    if issorted(plan.order)
        run_passes!(y, plan, x)
    else
        when_reached(
            run_passes!,
            PermutedDimsArray(y, plan.order),
            plan,
            PermutedDimsArray(x, plan.order),
        )
    end
    return y
end

function is_packed(a::AbstractArray, ::Fourier{R})::Bool where {R}
    return a isa oneArray && (start_address(a) | byte_offset(a) % UInt) % sizeof(Complex{R}) == 0
end

function run_passes!(y::AbstractArray, plan::Fourier, x::AbstractArray)::Nothing
    if !is_packed(y, plan)
        result = oneArray{eltype(y)}(undef, size(y))
        run_passes!(result, plan, x)
        when_reached(copyto!, y, result)
        unsafe_free!(result)
    elseif eltype(y) <: Real
        run_to_real!(y, plan, x)
    else
        run_to_complex!(y, plan, x)
    end
    return
end

function run_to_complex!(y::oneArray, plan::Fourier, x::AbstractArray)::Nothing
    if all(pass -> pass.in_place, plan.passes)
        same_elements(y, x) && eltype(x) === eltype(y) || when_reached(copyto!, y, x)
    elseif !is_packed(x, plan) || Internals.mightalias(x, y)
        source = when_reached(packed, x)::oneArray
        when_reached(run_to_complex!, y, plan, source)
        return unsafe_free!(source)
    end
    foreach(pass -> execute!(pass, y, pass.in_place ? y : x), plan.passes)
    return
end

function run_to_real!(y::oneArray, plan::Fourier, x::AbstractArray)::Nothing
    # The libraries destroy this input.
    spectrum = real_spectrum(x, plan.region, size(y, first(plan.region)))
    foreach(pass -> execute!(pass, pass.in_place ? spectrum : y, spectrum), plan.passes)
    all(pass -> pass.in_place, plan.passes) && when_reached(broadcast!, real, y, spectrum)
    return unsafe_free!(spectrum)
end

"""
A copy of the half spectrum `x` of a signal with `n` elements in the halved dimension, without the part that
no real signal has. FFTW ignores that part, and AbstractFFTs's adjoints rely on it, but cuFFT does not.
"""
function real_spectrum(x::AbstractArray{T, N}, region::Vector{Int}, n::Int) where {T, N}
    is_halved = ntuple(==(first(region)), Val(N))
    is_mirrored = ntuple(d -> d in region && !is_halved[d], Val(N))
    return tabulate!(oneArray{T}(undef, size(x))) do I
        frequency = sum(map((i, counts) -> (i - 1) * counts, Tuple(I), is_halved))
        # Only these two frequencies are their own negatives.
        frequency == 0 || 2 * frequency == n || return @inbounds x[I]
        opposite = map(
            (i, length, mirrors) -> ifelse(mirrors & (i > 1), length + 2 - i, i),
            Tuple(I),
            size(x),
            is_mirrored,
        )
        return @inbounds x[I] / 2 + conj(x[opposite...]) / 2
    end
end
