# The libraries called directly. Each function gives the least seconds for its work, on a copy of the input.

module Host

    using LinearAlgebra, oneAPIRs
    using Main: least

    function product(A::oneMatrix)
        H = Array(A)
        C = similar(H)
        return least(() -> BLAS.gemm!('N', 'N', one(eltype(H)), H, H, zero(eltype(H)), C))
    end

    function factorise(routine, A::oneMatrix)
        H = Array(A)
        work = similar(H)
        return least(() -> routine(work), () -> copyto!(work, H))
    end

    lu(A::oneMatrix) = factorise(work -> LAPACK.getrf!(work; check = false), A)
    cholesky(A::oneMatrix) = factorise(work -> LAPACK.potrf!('L', work), A)

    function fft(x::oneArray)
        example = `cargo run --quiet --release --package oneapi-fourier --example rustfft-baseline`
        return parse(
            Float64,
            read(Cmd(`$example $(size(x, 1)) $(ndims(x))`; dir = pkgdir(oneAPIRs)), String),
        )
    end

end

module Nvidia

    using Libdl, oneAPIRs
    using Main: least

    "Call a function of whichever of NVIDIA's libraries `name` begins with, which oneAPIRs has loaded by now."
@generated function call(library::String, name::String, arguments...)
        types = map(T -> T <: Union{Ref, Array} ? Ptr{Cvoid} : T <: oneArray ? UInt : T, arguments)
        values = [
            T <: oneArray ? :(UInt(pointer(arguments[$i]))) : :(arguments[$i])
            for (i, T) in enumerate(arguments)
        ]
        return :(
            ccall(address(library, name), Cint, ($(types...),), $(values...)) == 0 ||
                error(name, " failed")
        )
    end

    const ADDRESSES = Dict{String, Ptr{Cvoid}}()

    address(library::String, name::String) = get!(ADDRESSES, name) do
        dlsym(dlopen(first(filter(contains("/lib$library.so"), dllist()))), name)
    end

    wait_for_card() = call("cuda", "cuCtxSynchronize")

    function create(library::String, name::String)::Ptr{Cvoid}
        handle = Ref(C_NULL)
        call(library, name, handle)
        return handle[]
    end

    timed(work, prepare = Returns(nothing)) = least(
        () -> (work(); wait_for_card()),
        prepare;
        finish = Returns(nothing),
    )

    function product(A::oneMatrix{T}) where {T}
        handle, C, n, S = create("cublas", "cublasCreate_v2"),
            similar(A),
            Cint(size(A, 1)),
            promote_type(T, Float32)
        kind, sums = Cint(findfirst(==(T), (Float32, Float64, Float16)) - 1),
            Cint(T === Float64 ? 70 : 68)
        a, c, none = UInt(pointer(A)), UInt(pointer(C)), Cint(0)
        return GC.@preserve C timed() do
            call(
                "cublas",
                "cublasGemmEx",
                handle,
                none,
                none,
                n,
                n,
                n,
                S[1],
                a,
                kind,
                n,
                a,
                kind,
                n,
                S[0],
                c,
                kind,
                n,
                sums,
                Cint(-1),
            )
        end
    end

    "`head` are the routine's arguments before the matrix, and `tail` gives those after its workspace."
function factorise(tail, routine::String, A::oneMatrix{T}, head...) where {T}
        name = "cusolverDn$(T === Float32 ? 'S' : 'D')$routine"
        handle, work, n, size_needed = create("cusolver", "cusolverDnCreate"),
            similar(A),
            Cint(size(A, 1)),
            Ref{Cint}()
        call("cusolver", name * "_bufferSize", handle, head..., n, work, n, size_needed)
        arrays = (work, similar(A, size_needed[]), similar(A, Cint, n + 1))
        a, room, status = map(UInt ∘ pointer, arrays)
        solve() = call(
            "cusolver",
            name,
            handle,
            head...,
            n,
            a,
            n,
            room,
            tail(size_needed[], status + 4),
            status,
        )
        return GC.@preserve arrays timed(solve, () -> copyto!(work, A))
    end

    lu(A::oneMatrix) = factorise((_, pivots) -> pivots, "getrf", A, Cint(size(A, 1)))
    cholesky(A::oneMatrix) = factorise((size_needed, _) -> size_needed, "potrf", A, Cint(0))

    function fft(x::oneArray{ComplexF32})
        plan, work, lengths, layout = Ref{Cint}(),
            similar(x),
            collect(Cint, size(x)),
            (C_NULL, Cint(1), Cint(0))
        call(
            "cufft",
            "cufftPlanMany",
            plan,
            Cint(ndims(x)),
            lengths,
            layout...,
            layout...,
            Cint(0x29),
            Cint(1),
        )
        data = UInt(pointer(work))
        return timed(
            () -> call("cufft", "cufftExecC2C", plan[], data, data, Cint(-1)),
            () -> copyto!(work, x),
        )
    end

end
