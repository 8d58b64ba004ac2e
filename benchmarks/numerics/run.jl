# Products, factorisations and Fourier transforms, each beside its library called directly in the same run.
#
#     deps/julia benchmarks/numerics/run.jl
#
# A time is the least of several by the clock, from an idle device until the result is there. On an NVIDIA
# card, with AbstractFFTs on the load path and CuPy in `python3`, a last row times a pseudo-spectral step.

using LinearAlgebra, oneAPIRs, Printf
using oneAPIRs.Numerics: Fourier, transform!

"The least seconds that `work` takes, in at least four tries and about half a second."
function least(work, prepare = Returns(nothing); finish = synchronize)::Float64
    best, tries, start = Inf, 0, time()
    while (tries += 1) <= 4 || time() - start < 0.5
        prepare()
        synchronize()
        best = min(best, @elapsed (work(); finish()))
        tries == 1 && (start = time())
    end
    return best
end

include("direct.jl")

const IS_CARD = device().info.vendor == 0x10de
IS_CARD ||
    device().is_cpu ||
    error("only the CPU's and NVIDIA's libraries can be called directly from here")
const Direct, N = IS_CARD ? (Nvidia, 4096) : (Host, 1024)

function row(name::String, ours::Float64, theirs::Float64)
    return @printf("%-34s %10.3f %10.3f %7.2f\n", name, 1000ours, 1000theirs, ours / theirs)
end

function dense_rows(::Type{T}) where {T}
    A = oneArray(T.(randn(N, N) / sqrt(N)))
    work = similar(A)
    row("product, $(N)², $T", least(() -> mul!(work, A, A)), Direct.product(A))
    T === Float16 && return
    row("LU, $(N)², $T", least(() -> lu!(work), () -> copyto!(work, A)), Direct.lu(A))
    P = A' * A + I
    return row(
        "Cholesky, $(N)², $T",
        least(() -> cholesky!(Hermitian(work, :L)), () -> copyto!(work, P)),
        Direct.cholesky(P),
    )
end

function fourier_row(name::String, dims::Dims)
    x, plan = oneAPIRs.ones(ComplexF32, dims),
        Fourier{Float32}(:fft, dims, eachindex(dims); in_place = true)
    work = similar(x)
    return row(
        name,
        least(() -> transform!(work, plan, work), () -> copyto!(work, x)),
        Direct.fft(x),
    )
end

println(device().name)
@printf("%-34s %10s %10s %7s\n", "", "ours, ms", "direct, ms", "ratio")
foreach(dense_rows, IS_CARD ? (Float32, Float64, Float16) : (Float32, Float64))
fourier_row("FFT, 2^24, ComplexF32", (2^24,))
fourier_row("FFT, 256³, ComplexF32", (256, 256, 256))

if IS_CARD && !isnothing(Base.find_package("AbstractFFTs"))
    include("spectral.jl")
    plain, replayed, size_of_modes = spectral_step()
    cupy, their_size = parse.(
        Float64,
        split(read(`python3 $(joinpath(@__DIR__, "spectral.py"))`, String)),
    )
    size_of_modes ≈ their_size ||
        error("CuPy's modes have the norm $their_size, and ours $size_of_modes")
    row("spectral step, 128², beside CuPy", plain, cupy)
    row("the same, replayed as a graph", replayed, cupy)
end
