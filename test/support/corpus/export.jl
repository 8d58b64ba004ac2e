# Saves what kernels did as cases for `oneapi-corpus`.
#
#     ONEAPI_DEVICE=cpu deps/julia test/support/corpus/export.jl FOLDER [PART...]
#
# A part is a Julia file, or the word `examples`. With none, it saves the whole corpus: the examples,
# and the tests of the kernel language and of arrays.

using oneAPIRs, Test

include("Corpus.jl")
include("examples.jl")

"Tests whose launches are in other processes, are too large, or are among the examples."
const LEFT_OUT = ("ocloc.jl", "pocl.jl", "float32.jl", "large.jl", "examples.jl")

function all_parts()::Vector{String}
    files(area) = readdir(joinpath(pkgdir(oneAPIRs), "test", area); join = true)
    is_wanted(path) = endswith(path, ".jl") && basename(path) ∉ LEFT_OUT
    return ["examples"; filter(is_wanted, [files("kernels"); files("arrays")])]
end

# Each launch is waited for, and has the same seed, so the tests' own verdicts mean nothing here.
struct Unjudged <: Test.AbstractTestSet
    name::String
end
Unjudged(name::AbstractString; options...) = Unjudged(name)
Test.finish(set::Unjudged) = set

# An error outside a test ends its set, whose later launches are then missing.
function Test.record(set::Unjudged, result)
    if result isa Test.Error && result.test_type === :nontest_error
        println(stderr, "\"$(set.name)\" ended early: ", first(result.value, 200))
    end
    return
end

function export_file(folder::String, path::String)
    name = basename(dirname(path)) * '-' * first(splitext(basename(path)))
    sandbox = Core.eval(Main, :(module $(Symbol(name)) end))
    seconds = @elapsed saved = Corpus.record_launches(folder, name) do
        @testset Unjudged "$name" Base.include(sandbox, path)
    end
    println(stderr, "$name: $saved cases in $(round(Int, seconds)) s")
    flush(stderr)
    return
end

function main(folder::String, parts::Vector{String})
    for part in (isempty(parts) ? all_parts() : parts)
        part == "examples" ? export_examples(folder) : export_file(folder, abspath(part))
    end
    return
end

isempty(ARGS) && error("usage: export.jl FOLDER [PART...]")
Corpus.as_on_gpu(() -> main(abspath(mkpath(ARGS[1])), ARGS[2:end]))
