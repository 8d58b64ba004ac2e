# AbstractFFTs's plans for `oneArray`s. That package builds the rest of its interface on these: `fft`, the
# normalised transforms, inverses and adjoints. julia/numerics/fourier.jl does the work.
module AbstractFFTsExt

using AbstractFFTs: AbstractFFTs, Plan, ScaledPlan, normalization
using LinearAlgebra: LinearAlgebra, Adjoint, Transpose

using oneAPIRs: oneArray
using oneAPIRs.Internals: ReinterpretArray, ReshapedArray
using oneAPIRs.Numerics: Fourier, Strided, input_size, output_size, packed, transform!
using oneAPIRs.oneArrays: AnyOneArray, storage

"A plan that takes arrays of `T`s to arrays of `S`s."
mutable struct onePlan{T, S, F <: Fourier, Region} <: Plan{T}
    const fourier::F
    const region::Region
    # AbstractFFTs keeps the inverse here.
    pinv::ScaledPlan

    function onePlan{T, S}(kind::Symbol, signal::Dims, region; in_place::Bool = false) where {T, S}
        fourier = Fourier{real(T)}(kind, signal, region; in_place)
        return new{T, S, typeof(fourier), typeof(region)}(fourier, region)
    end
end

const Unstrided{T} = Union{
    SubArray{T, <:Any, <:AnyOneArray},
    PermutedDimsArray{T, <:Any, <:Any, <:Any, <:AnyOneArray},
    Adjoint{T, <:AnyOneArray},
    Transpose{T, <:AnyOneArray},
    ReshapedArray{T, <:Any, <:AnyOneArray},
    ReinterpretArray{T, <:Any, <:Any, <:AnyOneArray},
}

# FFTW has methods for every strided array of these types, and those for `Strided` are the more specific.
# Its options, such as `flags`, are accepted and have no effect.
for R in (Float32, Float64), Input in (Strided, Unstrided)
    C = Complex{R}
    for (planner, kind, in_place) in (
            (:plan_fft, :fft, false),
            (:plan_bfft, :bfft, false),
            (:plan_fft!, :fft, true),
            (:plan_bfft!, :bfft, true),
        )
        @eval function AbstractFFTs.$planner(x::$(Input{C}), region; _...)
            return onePlan{$C, $C}($(QuoteNode(kind)), size(x), region; in_place = $in_place)
        end
    end
    @eval AbstractFFTs.plan_rfft(x::$(Input{R}), region; _...) = onePlan{$R, $C}(
        :rfft,
        size(x),
        region,
    )
    @eval function AbstractFFTs.plan_brfft(x::$(Input{C}), n::Integer, region; _...)
        return onePlan{$C, $R}(:brfft, signal_size(size(x), Int(n), region), region)
    end
end

function signal_size(spectrum::Dims{N}, n::Int, region)::Dims{N} where {N}
    halved = isempty(region) ? 0 : first(region)
    halved in 1:N &&
        (n < 0 || spectrum[halved] != n ÷ 2 + 1) &&
        throw(DimensionMismatch("$(spectrum[halved]) frequencies are not those of $n real numbers"))
    return ntuple(d -> d == halved ? n : spectrum[d], Val(N))
end

# This is how AbstractFFTs converts an input's elements, and it would give an `Array`.
AbstractFFTs.copy1(::Type{T}, x::AnyOneArray) where {T} = packed(x, T)

Base.size(plan::onePlan) = input_size(plan.fourier)

function Base.show(io::IO, plan::onePlan{T}) where {T}
    (; kind, in_place) = plan.fourier
    print(
        io,
        "oneAPIRs plan of ",
        kind,
        in_place ? "!" : "",
        " for a ",
        join(size(plan), '×'),
        " array of ",
        T,
    )
    print(io, ", over ", plan.region)
    return
end

LinearAlgebra.mul!(y::AbstractArray, plan::onePlan, x::AbstractArray) = transform!(
    y,
    plan.fourier,
    x,
)

function Base.:*(plan::onePlan{T, S}, x::AbstractArray) where {T, S}
    input = eltype(x) === T ? x : AbstractFFTs.copy1(T, x)
    T === S && plan.fourier.in_place && return transform!(input, plan.fourier, input)
    return transform!(similar(storage(x), S, output_size(plan.fourier)), plan.fourier, input)
end

const INVERSES = (fft = :bfft, bfft = :fft, rfft = :brfft, brfft = :rfft)

function AbstractFFTs.plan_inv(plan::onePlan{T, S}) where {T, S}
    (; kind, signal, in_place) = plan.fourier
    inverse = onePlan{S, T}(INVERSES[kind], signal, plan.region; in_place)
    return ScaledPlan(inverse, normalization(real(T), signal, plan.region))
end

function AbstractFFTs.AdjointStyle(plan::onePlan{T, S}) where {T, S}
    T <: Real && return AbstractFFTs.RFFTAdjointStyle()
    S <: Real && return AbstractFFTs.IRFFTAdjointStyle(plan.fourier.signal[first(plan.region)])
    return AbstractFFTs.FFTAdjointStyle()
end

end
