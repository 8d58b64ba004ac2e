# Errors while compiling: each gives its cause, the usual remedy and the Julia call chain.

using oneAPIRs, Test

include("../support/kernels.jl")

"The message with which a kernel over these argument types is refused."
function refusal(@nospecialize(f), @nospecialize(types...); float64::Bool = true)::String
    error = thrown_by(oneAPIRs.Compiler.compile, Tuple{typeof(f), types...}, float64)
    return error isa oneAPIRs.KernelError ? sprint(showerror, error) : "no KernelError, but $error"
end

mentions(message::String, parts::String...) = filter(part -> !occursin(part, message), parts) == ()

const Ints = DeviceVector{Int}
const HOST_VECTOR = [1, 2, 3]
const HOST_CELL = Ref(1)
changeable = 1
typed_global::Int = 1

mutable struct Link
    value::Int
end

struct Vague
    value::Real
end

factorial_of(n) = n <= 1 ? 1 : n * factorial_of(n - 1)
@noinline bump!(link::Link) = (link.value += 1; link)
@noinline vague(x) = Vague(x)

function boxed!(a)
    total = 0
    add = @noinline x -> (total += x)
    @noinline add(a[1])
    a[1] = total
    return nothing
end

function carried!(a)
    previous = Link(0)
    for i in eachindex(a)
        current = bump!(Link(a[i]))
        a[i] = bump!(previous).value
        previous = current
    end
    return nothing
end

function caught!(a)
    try
        a[1] = 1
    catch
        a[2] = 2
    end
    return nothing
end

function either_space!(a)
    cell = Ref(1)
    p = a[1] > 0 ? Ptr{Int}(pointer_from_objref(cell)) : reinterpret(Ptr{Int}, pointer(a))
    a[2] = GC.@preserve cell unsafe_load(p)
    return nothing
end

@testset "$(parts[1])" for (kernel, parts) in (
        (a -> (a[1] = Base.inferencebarrier(abs)(a[1]); nothing)) => (
            "dynamic call",
            "type-stable",
        ),
        (a -> (a[1] = vague(a[1]).value; nothing)) => (
            "dynamic type, Real",
            "`value`",
            "concrete type",
        ),
        (a -> (a[1] = abs(a); nothing)) => ("matches no method", "abs(::", "DeviceVector"),
        (a -> (a[1] = a[2] + nothing; nothing)) => ("matches no method", "+(::Int64, ::Nothing)"),
        (a -> (a[2] > 0 && (a[1] = missing); nothing)) => ("matches no method", "::Missing"),
        (a -> (foreach(i -> a[i] = barrier(), 1:a[1]); nothing)) => ("no method", "::Nothing"),
        (a -> (a[1] = abs(a, findfirst(iszero, a)); nothing)) => ("matches no method", "abs(::"),
        (a -> (a[1] = sum(zeros(Int, a[2])); nothing)) => (
            "heap allocation",
            "zeros",
            "oneLocalArray",
        ),
        (a -> (a[1] = ncodeunits("a is $(a[2])"); nothing)) => ("a String", "heap", "@println"),
        (a -> (println(a[1]); nothing)) => ("stdout", "@println"),
        (a -> (a[1] = factorial_of(a[2]); nothing)) => ("recursive", "factorial_of", "loop"),
        (a -> (a[1] = getglobal(@__MODULE__, :misspelt); nothing)) => (
            "`misspelt` is undefined",
            "spelling",
        ),
        (a -> (a[1] = Link(a[2]).valeu; nothing)) => ("has no field `valeu`", "spelling"),
        (a -> (a[1] = changeable; nothing)) => ("`changeable` is not constant", "`const`"),
        (a -> (a[1] = typed_global; nothing)) => ("`typed_global` is not constant", "`const`"),
        (a -> (a[1] = HOST_VECTOR[a[2]]; nothing)) => (
            "Vector{Int64}",
            "host's memory",
            "oneArray",
        ),
        (a -> (a[1] = HOST_CELL[]; nothing)) => ("RefValue{Int64}", "host's memory"),
        (a -> (a[1] = ccall(:getpid, Cint, ()); nothing)) => ("C function", "getpid"),
        (a -> a[1] = 1) => ("returns a value", "Int64", "return nothing"),
        (a -> (a[1] = oneLocalArray(Int, a[2])[1]; nothing)) => ("must be a constant", "Val(n)"),
        (a -> (oneAPIRs.@atomic oneLocalArray(Int128, 1)[1] += 1; nothing)) => (
            "1, 2, 4 or 8 bytes",
        ),
        (a -> throw()) => ("cannot run throw()",),
        boxed! => ("Core.Box", "`let`"),
        carried! => ("outlives its iteration", "heap allocation"),
        caught! => ("cannot catch",),
        either_space! => ("global, local or private",),
    )
    message = refusal(kernel, Ints)
    @test mentions(message, parts..., "Call chain", "$(@__FILE__):") || message
end

@testset "a $type is no argument" for (type, parts) in (
        Vector{Float32} => ("Argument 2 is a Vector{Float32}, which is not isbits", "oneArray("),
        Tuple{Int, @NamedTuple{data::Vector{Int}}} => ("field .2.data is a Vector{Int64}",),
        Vague => ("field .value is a Real", "concrete type"),
        Link => ("Link, which is not isbits",),
        Symbol => ("Val(symbol)",),
        NTuple{300, Int} => ("more than 2048 bytes of arguments", "oneArray"),
    )
    message = refusal((a, x) -> (a[1] = x[a[2]]; nothing), Ints, type)
    @test mentions(message, parts...) || message
end

const DOUBLING_LINE = @__LINE__() + 1
@noinline doubled(x) = x * 2.0
doubling!(a) = (a[1] = doubled(a[1]); nothing)

@testset "Float64 on a device without it names the line" begin
    message = refusal(doubling!, DeviceVector{Float32}; float64 = false)
    here = @__FILE__
    @test mentions(
        message,
        "Float64",
        "`doubling!` at $here:$DOUBLING_LINE\n",
        "doubling! at $here:$(DOUBLING_LINE + 1)",
    ) ||
        message
end

@testset "the user's own Float64 is not emulated: $line" for (line, f) in (
        @__LINE__() => x -> x * 2.0,
        @__LINE__() => x -> Int(x) / 3,
        @__LINE__() => x -> sqrt(Int(x)),
        @__LINE__() => x -> (0:0.1:1)[Int(x)],
        @__LINE__() => x -> sum(y -> Float32(y * 0.1), 0:x:1),
        @__LINE__() => x -> sum(Float32.((Int(x), 2) ./ 3)),
        @__LINE__() => x -> (0:x:1).step + 1,
    )
    kernel!(a) = (a[1] = hash(a[1]); a[2] = f(a[2]); nothing)
    message = refusal(kernel!, DeviceVector{Float32}; float64 = false)
    @test mentions(message, "uses Float64", "at $(@__FILE__):$line\n") || message
end

@testset "Float64 that is folded or unused needs no support" begin
    folded!(a, unused) = (a[1] = a[1] * Float32(log(2) * sqrt(3.0)^-2); nothing)
    @test !isempty(spirv_of(
        Tuple{typeof(folded!), DeviceVector{Float32}, Float64};
        float64 = false,
    ))
end

@testset "a kernel with no such method" begin
    @test_throws MethodError @oneapi doubling!(1, 2)
end

@testset "device functions on the host" begin
    @test_throws "only works inside a kernel" get_global_id()
end
