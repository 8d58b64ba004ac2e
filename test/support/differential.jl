# Checks functions on the device against Base on the host. A whole list shares one kernel.

include("kernels.jl")

"Room for any one result."
const Slot = NTuple{4, UInt128}

@inline function store_result!(results, j, i, value)
    slot = pointer(results, j + (i - 1) * size(results, 1))
    unsafe_store!(reinterpret(Core.LLVMPtr{typeof(value), oneAPIRs.AS.CrossWorkgroup}, slot), value)
    return nothing
end

@generated function evaluate(results, wanted, inputs, functions::Tuple)
    calls = map(1:fieldcount(functions)) do j
        :(wanted[$j, i] && store_result!(results, $j, i, functions[$j](arguments...)))
    end
    return quote
        i = get_global_id()
        i <= length(inputs) || return nothing
        arguments = inputs[i]
        $(calls...)
        return nothing
    end
end

struct Threw
    kind::Symbol
end

function on_host(@nospecialize(f), @nospecialize(arguments))
    try
        return f(arguments...)
    catch exception
        return Threw(nameof(typeof(exception)))
    end
end

"How far `found` is from `expected`, in units of the last place. Only `isequal` values give 0."
function distance(found::T, expected::T)::Float64 where {T <: AbstractFloat}
    isequal(found, expected) && return 0
    isfinite(found) && isfinite(expected) && found != expected || return Inf
    return abs(Float64(found) - Float64(expected)) / eps(expected)
end

# A complex result's error is measured against its larger part.
function distance(found::Complex{T}, expected::Complex{T})::Float64 where {T <: AbstractFloat}
    parts = map(distance, reim(found), reim(expected))
    isinf(expected) && !isnan(expected) && return maximum(parts .* isinf.(reim(expected)))
    isfinite(found) && isfinite(expected) && found != expected || return maximum(parts)
    return maximum(abs, reim(ComplexF64(found) - expected)) / eps(maximum(abs, reim(expected)))
end

distance(found::Tuple, expected::Tuple) = maximum(map(distance, found, expected); init = 0.0)
distance(@nospecialize(found), @nospecialize(expected)) = isequal(found, expected) ? 0.0 : Inf

function read_slot(results::Matrix{Slot}, index::Int, @nospecialize(type))
    return GC.@preserve results @ccall jl_new_bits(
        type::Any,
        pointer(results, index)::Ptr{Slot},
    )::Any
end

"""
    differences(functions, inputs; ulps = 0, float64 = false)

Where the device disagrees with Base, at most once for each function. `inputs` are tuples of
arguments. Each kind of exception that a function throws on the host must reach us from the device
too. Unless `float64` is set, all this holds for a device that lacks Float64 as well.
"""
function differences(
    @nospecialize(functions),
    inputs::Vector;
    ulps::Real = 0,
    float64::Bool = false,
)
    functions = Tuple(functions)
    expected = Any[on_host(f, arguments) for f in collect(Any, functions), arguments in inputs]
    wanted = Matrix{Bool}(map(value -> !(value isa Threw), expected))
    results, data = oneArray{Slot}(undef, size(expected)), oneArray(inputs)
    signature = signature_of(evaluate, results, oneArray(wanted), data, functions)
    shape = (items = 32, groups = cld(length(inputs), 32))
    kernels = Any[zefunction(evaluate, Tuple{signature.parameters[2:end]...})]
    float64 || push!(kernels, emulating_kernel(signature))
    reports = String[]
    for kernel in filter(!isnothing, kernels)
        function launch(mask::Matrix{Bool})
            kernel(results, oneArray(mask), data, functions; shape...)
            return Array(results)
        end
        lists = collect(Any, functions), collect(Any, inputs)
        append!(reports, compare(launch, lists..., expected, wanted, Float64(ulps)))
    end
    return reports
end

"What launches `evaluate` as it is compiled for a device without Float64, if that makes a difference."
function emulating_kernel(@nospecialize(signature))
    (; has_float64, has_float16) = device()
    lesser, usual = (
        oneAPIRs.Compiler.compile(signature, x; float16 = has_float16)
        for x in (false, has_float64)
    )
    lesser.spirv == usual.spirv && return nothing
    native = oneAPIRs.Runtime.NativeKernel(
        device(),
        lesser.spirv,
        lesser.name,
        lesser.parameters,
        lesser.indirect,
    )
    return function (arguments...; items, groups)
        block = oneAPIRs.Compiler.argument_block(evaluate, kernel_convert(arguments)...)
        GC.@preserve arguments oneAPIRs.Launch.launch_block(
            oneAPIRs.Runtime.task_stream(),
            native,
            oneAPIRs.Launch.Groups(groups, items),
            block,
        )
    end
end

function compare(@nospecialize(launch), functions, inputs, expected, wanted, ulps)
    found, reports = launch(wanted)::Matrix{Slot}, String[]
    for (j, f) in enumerate(functions)
        kinds = Symbol[]
        for (i, arguments) in enumerate(inputs)
            value = expected[j, i]
            if value isa Threw
                value.kind in kinds && continue
                push!(kinds, value.kind)
                only_this = zero(wanted)
                only_this[j, i] = true
                actual = thrown_by(launch, only_this)
                actual isa KernelException && actual.kind === value.kind && continue
            else
                actual = read_slot(found, LinearIndices(found)[j, i], typeof(value))
                distance(actual, value) <= ulps && continue
            end
            push!(reports, "$j: $f$arguments is $(repr(actual)), not $(repr(value))")
            break
        end
    end
    return reports
end

singles(values) = [(x,) for x in values]
pairs_of(firsts, seconds = firsts) = vec([(x, y) for x in firsts, y in seconds])

"Values at which integer code tends to go wrong."
function edges(::Type{T}) where {T <: Integer}
    half = one(T) << (4 * sizeof(T))
    small = [0, 1, 2, 3, 7, 10, 64, 100, -1, -2, -7] .% T
    mixed = [0x9e3779b97f4a7c15f39cc0605cedc835, 0x243f6a8885a308d313198a2e03707344] .% T
    large = T[typemin(T), typemin(T) + true, typemax(T), typemax(T) - true, half, half - true]
    return unique!(T[small; mixed; large])
end

edges(::Type{Bool}) = [false, true]

function edges(::Type{T}) where {T <: AbstractFloat}
    plain = [0, 0.1, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 7.3, 10, 127.5, 255, 256, 1000.25, 30000]
    limits = [
        floatmin(T),
        nextfloat(zero(T)),
        floatmax(T),
        maxintfloat(T),
        nextfloat(one(T)),
        T(Inf),
    ]
    positive = T[plain; limits; exp2.([31, 32, 63, 64])]
    return unique!(T[positive; -positive; NaN])
end
