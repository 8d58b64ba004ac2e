# What Julia says of the C ABI agrees with the header: each struct, number and call.

using oneAPIRs, Test

const ABI = parentmodule(oneAPIRs.oneStream)
const HEADER = replace(
    read(joinpath(pkgdir(oneAPIRs), "rust/capi/include/oneapirs.h"), String),
    r"//.*" => "",
)

const STRUCTS = Dict(
    "oneapi_argument_t" => ABI.Argument,
    "oneapi_dense_t" => oneAPIRs.Numerics.DenseProblem,
    "oneapi_device_info_t" => ABI.DeviceInfo,
    "oneapi_extent_t" => Dims{3},
    "oneapi_kernel_info_t" => ABI.KernelInfo,
    "oneapi_matrix_t" => oneAPIRs.Numerics.Operand,
    "oneapi_memory_usage_t" => ABI.MemoryUsage,
    "oneapi_native_t" => ABI.NativeHandles,
    "oneapi_parameter_t" => ABI.Parameter,
    "oneapi_point_t" => ABI.Point,
    "oneapi_progress_t" => ABI.Progress,
    "oneapi_settings_t" => ABI.Settings,
    "oneapi_stats_t" => ABI.Stats,
    "oneapi_transform_t" => oneAPIRs.Numerics.Transform,
)

const SCALARS = Dict(
    "bool" => Bool,
    "char" => UInt8,
    "double" => Float64,
    "int64_t" => Int64,
    "uint8_t" => UInt8,
    "uint32_t" => UInt32,
    "uint64_t" => UInt64,
    "size_t" => Csize_t,
    "void" => Cvoid,
    "oneapi_error_t" => Cvoid,
    "oneapi_status_t" => UInt32,
    (found[1] => UInt64 for found in eachmatch(r"typedef uint64_t (\w+);", HEADER))...
)

"The name and the Julia type of a C declaration, such as `const char *name` or `uint32_t sizes[3]`."
function declared(text)
    type, stars, name, count = match(r"(\w+) +(\**)(\w+)(?:\[(\d+)\])?\s*$", text)
    T = merge(SCALARS, STRUCTS)[type]
    T = foldl((pointee, _) -> Ptr{pointee}, stars; init = T)
    return Symbol(name) => isnothing(count) ? T : NTuple{parse(Int, count), T}
end

"Whether C code that expects a `C` can be given a `J`."
function agrees(J, C)
    (C <: Ptr && J <: Union{Ref, Cstring}) || return isprimitivetype(C) ? same_bits(J, C) : J === C
    pointee = J === Cstring ? UInt8 : eltype(J)
    return eltype(C) === Cvoid || agrees(pointee, eltype(C))
end

same_bits(J, C) = isbitstype(J) && sizeof(J) == sizeof(C) && (J === Bool) == (C === Bool)

@testset "$name" for (body, name) in eachmatch(r"typedef struct \{([^}]*)\} (\w+);", HEADER)
    J, fields = STRUCTS[name], declared.(split(body, ';')[1:(end - 1)])
    @test J <: Tuple || collect(fieldnames(J)) == first.(fields)
    @test fieldcount(J) == length(fields) && all(agrees.(fieldtypes(J), last.(fields)))
end

@testset "the numbers" begin
    numbers = Dict(
        Symbol(lowercase(name)) => parse(UInt64, value)
        for (name, value) in eachmatch(r"ONEAPI_(\w+) (?:= )?(\d+)", HEADER)
    )
    number(parts...) = numbers[Symbol(parts...)]
    statuses = match(r"enum[^{]*\{([^}]*)\}", HEADER)[1]
    @test number.(ABI.STATUSES) == Tuple(1:(count('=', statuses) - 1))
    @test number.(:stream_, ABI.STREAM_KINDS) == (0, 1, 2)
    @test number.(:priority_, ABI.PRIORITIES) == (0, 1, 2)
    @test number.(:fourier_, (:forward, :backward, :from_real, :to_real)) == (0, 1, 2, 3)
    buffers = (oneL0.DeviceBuffer, oneL0.SharedBuffer, oneL0.HostBuffer)
    @test number.(:memory_, (:device, :shared, :host)) == ABI.memory_code.(buffers)
    @test number.(:parameter_, (:value, :pointer, :uses, :local)) ==
        (ABI.BY_VALUE, ABI.POINTER, ABI.USES, ABI.LOCAL_BYTES)
    @test number(:memory_overwritten) == ABI.overwritten(ABI.MemoryHandle(0)).bits
end

"The name, result and argument types of each call of the library in the package's methods."
function calls()
    found = Set()
    Base.visit(Core.methodtable) do method
        Base.moduleroot(method.module) === oneAPIRs && isdefined(method, :source) || return
        for statement in Base.uncompressed_ast(method).code
            call = Meta.isexpr(statement, :(=)) ? statement.args[2] : statement
            Meta.isexpr(call, :foreigncall) || continue
            name = match(r"oneapi_(?!private)\w+", string(call.args[1]))
            isnothing(name) || push!(found, (name.match, call.args[2], call.args[3]))
        end
    end
    return found
end

@testset "the calls" begin
    @test length(calls()) > 50
    for (name, result, arguments) in calls()
        text = replace(HEADER, r"void \(\*(\w+)\)\([^)]*\)" => s"void *\1")
        head, list = match(Regex("(\\w+ \\**$name)\\(([^)]*)\\)"), text)
        expected = last.(declared.([head; filter(!=("void"), split(list, ','))]))
        given = [result, arguments...]
        @test (name, length(given) == length(expected) && all(agrees.(given, expected))) ==
            (name, true)
    end
end
