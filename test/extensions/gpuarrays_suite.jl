# GPUArrays' own suite. All of it takes half an hour on one core, so `GPUARRAYS_SETS` is a pattern for the
# sets to run, and `GPUARRAYS_TYPES` lists the element types, or is `all`.
#
# With Float16, `cov` and `cor` can fail there: the suite's data overflow the host's sums, and not ours.

using oneAPIRs, Test

include("../support/optional.jl")

# These need sparse types of the suite's own, its cache of allocations, or JLD2.
const LEFT_OUT = r"sparse|alloc.cache|jld2"i

function load_suite()
    path = joinpath(dirname(dirname(Base.find_package("GPUArrays"))), "test", "testsuite.jl")
    code = replace(
        read(path, String),
        "using JLD2\n" => "",
        "include(\"testsuite/jld2ext.jl\")" => "",
    )
    return task_local_storage(() -> include_string(@__MODULE__, code, path), :SOURCE_PATH, path)
end

function element_types(all::Tuple)
    chosen = split(get(ENV, "GPUARRAYS_TYPES", "Float32"))
    return filter(all) do T
        is_there = (real(T) !== Float64 || device().has_float64) &&
            (real(T) !== Float16 || device().has_float16)
        return is_there && (chosen == ["all"] || string(T) in chosen)
    end
end

const suite = has_packages("GPUArrays") ? load_suite() : nothing

if suite !== nothing
    eltypes, sets = element_types(suite.supported_eltypes()), Regex(get(ENV, "GPUARRAYS_SETS", ""))
    names = filter(
        name -> occursin(sets, name) && !occursin(LEFT_OUT, name),
        collect(keys(suite.tests)),
    )
    @testset "$name" for name in sort(names)
        suite.tests[name](oneArray; eltypes)
    end
end
