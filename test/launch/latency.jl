# What is compiled on the way to a result. Bytes of machine code and kernels are counted, not time.

using oneAPIRs, Test

include("../support/child.jl")

# Methods of the kinds that packages add, on types of their own. Any one of several of them would
# make Julia drop the whole of an unsealed image.
const RIVAL_METHODS = """
    struct Row <: AbstractVector{Int} end
    struct Count <: Integer end
    struct Text <: AbstractString end
    struct Sink <: IO end
    struct Thing end
    for T in (Row, Count, Text, Sink, Thing)
        for f in (:!, :length, :size, :isempty, :iterate, :first, :string, :Int, :Symbol, :keys)
            @eval Base.\$f(::\$T) = nothing
        end
        for f in (:any, :all, :map, :filter, :findfirst)
            @eval Base.\$f(::Function, ::\$T) = nothing
        end
        for f in (:(==), :isequal, :<, :>=, :+, :-, :&, :getindex, :push!)
            @eval Base.\$f(::\$T, other) = nothing
        end
        for S in (Int, Bool, String, Symbol)
            @eval Base.convert(::Type{\$S}, ::\$T) = nothing
        end
        @eval Base.convert(::Type{\$T}, other) = nothing
        @eval Base.hash(::\$T, ::UInt) = nothing
        @eval Base.show(::IO, ::\$T) = nothing
        @eval Base.getproperty(::\$T, ::Symbol) = nothing
    end
    """

# What the extensions for Adapt and StaticArrays add.
const EXTENSION_METHODS = """
    oneAPIRs.Launch.has_rule(x, ::oneAPIRs.KernelAdaptor) = false
    oneAPIRs.Launch.apply_rule(x) = x
    oneAPIRs.oneArrays.stored_type(::Type{Base.RefValue{T}}) where {T} = T
    """

"The bytes of machine code that a new process makes for its first results, with code run around `using`."
function first_bytes(; before::String = "", after::String = "")
    code = """
        $before
        using oneAPIRs
        $after
        host = ones(Float32, 3)
        start = Base.jit_total_bytes()
        x = oneArray(host)
        results = Array(x .+ 1), sum(sqrt, x)
        bytes = Base.jit_total_bytes() - start
        results[1][3] === 2.0f0 && results[2] === 3.0f0 && Core.print(Int(bytes))
        """
    return parse(Int, julia_output(code))
end

@testset "other packages' methods leave the precompiled code in use" begin
    bare = first_bytes()
    # Julia's inference alone is several megabytes.
    @test 0 < bare < 50_000
    @test first_bytes(; before = "using REPL; $RIVAL_METHODS") < 1.5 * bare
    @test first_bytes(; after = "using REPL; $RIVAL_METHODS$EXTENSION_METHODS") < 1.5 * bare
end

@testset "a new broadcast compiles its own calls and no helper" begin
    code = """
        using oneAPIRs
        x = oneAPIRs.ones(Float32, 3)
        Array(x .+ 1)
        Core.print(Core.stderr, "start\\n")
        Array(sqrt.(x) .- 2 .* x)
        Core.print(Core.stderr, "stop\\n")
        """
    log = run_julia(code; flags = ["--trace-compile=stderr"]).err
    compiled = split(match(r"start\n(.*)\nstop"s, log)[1], '\n')
    @test any(contains("Broadcast.materialize)"), compiled)
    @test all(contains(r"Broadcast.(materialize|broadcasted)\)"), compiled)
end

@testset "precompiled code still heeds methods that are meant for it" begin
    code = """
        using oneAPIRs
        x = oneArray(Float32[1, 2])
        oneAPIRs.oneArrays.take_total(::typeof(Base.add_sum), ::oneVector{Float32}) = 42.0f0
        Base.similar(::oneVector{Float32}, ::Type{Float32}, ::Dims{1}) = error("heeded")
        print(sum(x), try copy(x) catch failure; failure.msg end)
        """
    @test julia_output(code) == "42.0heeded"
end

function new_kernels(f)
    before = oneAPIRs.stats().compilations
    f()
    return oneAPIRs.stats().compilations - before
end

@testset "a new expression builds few kernels" begin
    # No other test has these elements, so no kernel for them exists yet.
    host = [(Int16(i), Int8(j)) for i in 1:70, j in 1:90]
    a, mask = oneArray(host), oneArray(isodd.(sum.(host)))
    @test new_kernels(() -> @test Array(a[mask]) == host[Array(mask)]) in 1:2
    @test new_kernels(() -> @test Array(a[2:(end - 1), :]) == host[2:(end - 1), :]) == 1
    @test new_kernels(() -> @test sum(first, a) == sum(first, host)) in 1:2
    @test new_kernels(() -> @test sum(last, a) == sum(last, host)) == 1
end
