# A case, and its file. rust/corpus/src/case.rs describes the format.

struct Launch
    kernel::CompiledKernel
    shape::Union{oneAPIRs.Groups, oneAPIRs.Extent}
    block::Vector{UInt8}
end

Base.@kwdef mutable struct Case
    const launches::Vector{Launch} = []
    const spans::Vector{Span} = []
    const before::Vector{Snapshot} = []
    const after::Vector{Snapshot} = []
    const printed::Vector{UInt8} = []
    throws::Bool = false
end

"Store `bytes` under their hash, which is returned, so that cases share what they have in common."
function save_blob(folder::String, bytes::Vector{UInt8})::String
    name = bytes2hex(sha1(bytes))
    write(joinpath(mkpath(joinpath(folder, "blobs")), name), bytes)
    return name
end

function describe(folder::String, kernel::CompiledKernel)
    return Dict(
        "entry" => kernel.name,
        "spirv" => save_blob(folder, kernel.spirv),
        "parameters" => [Int[p.kind, p.offset, p.size] for p in kernel.parameters],
    )
end

describe(shape::oneAPIRs.Groups) = Dict("groups" => Dict(
    "groups" => collect(shape.groups),
    "items" => collect(shape.items),
))
describe(shape::oneAPIRs.Extent) = Dict("extent" => collect(shape.items))

describe(launch::Launch, kernels::Vector{CompiledKernel}) = Dict(
    "kernel" => findfirst(kernel -> kernel === launch.kernel, kernels) - 1,
    "shape" => describe(launch.shape),
    "block" => bytes2hex(launch.block),
)

function describe(span::Span, origin::Int)
    return Dict(
        "start" => first(span.addresses) - origin,
        "bytes" => length(span.addresses),
        "stride" => span.layout.stride,
        "floats" => span.layout.floats,
        "complexes" => span.layout.complexes,
    )
end

function describe(folder::String, case::Case, addresses::UnitRange{Int})
    spans = filter(span -> first(span.addresses) in addresses, case.spans)
    buffer = Dict{String, Any}(
        "address" => first(addresses),
        "bytes" => length(addresses),
        "handles" => unique(span.handle % Int64 for span in spans),
        "arrays" => unique(describe(span, first(addresses)) for span in spans)
    )
    if !isempty(case.before)
        buffer["before"] = save_blob(folder, contents(addresses, Iterators.reverse(case.before)))
        buffer["after"] = save_blob(folder, contents(addresses, case.after))
    end
    return buffer
end

function save(folder::String, name::String, case::Case)
    kernels = unique(objectid, map(launch -> launch.kernel, case.launches))
    description = Dict(
        "sub_group_size" => SUB_GROUP_SIZE,
        "throws" => case.throws,
        "printed" => bytes2hex(case.printed),
        "kernels" => [describe(folder, kernel) for kernel in kernels],
        "launches" => [describe(launch, kernels) for launch in case.launches],
        "buffers" => [describe(folder, case, range) for range in covered_ranges(case.spans)],
    )
    open(io -> TOML.print(io, description; sorted = true), joinpath(folder, "$name.toml"), "w")
    return
end
