# Runs Julia files, and saves what their kernels did as cases for `oneapi-corpus`.
#
#     ONEAPI_DEVICE=cpu deps/julia test/support/corpus/export.jl FOLDER [FILE...]
#
# It also saves 200 steps of the heat example as one case.

using oneAPIRs, Test

include("Corpus.jl")

const Heat = Corpus.load_example("heat")

# Each launch is waited for, and has the same seed, so the tests' own verdicts mean nothing here.
struct Unjudged <: Test.AbstractTestSet end
Unjudged(::AbstractString; options...) = Unjudged()
Test.record(::Unjudged, ::Any) = nothing
Test.finish(set::Unjudged) = set

function export_file(folder::String, path::String)
    name = basename(dirname(path)) * '-' * first(splitext(basename(path)))
    sandbox = Core.eval(Main, :(module $(Symbol(name)) end))
    saved = Corpus.record_launches(folder, name) do
        @testset Unjudged "$name" Base.include(sandbox, path)
    end
    println(stderr, "$name: $saved cases")
    return
end

function main(folder::String, paths::String...)
    Corpus.record_sequence(() -> Heat.diffuse!(oneArray(Heat.plate(256)), 200), folder, "heat")
    foreach(path -> export_file(folder, abspath(path)), paths)
    return
end

isempty(ARGS) && error("usage: export.jl FOLDER [FILE...]")
Corpus.as_on_gpu(() -> main(abspath(mkpath(ARGS[1])), ARGS[2:end]...))
