# Runs the manual's examples. A block that needs more than this package is fenced as `jl` rather
# than `julia`; those that are whole programs end in a comparison, and run in a child.

using oneAPIRs, Test

include("../support/child.jl")
include("../support/optional.jl")

const ROOT = pkgdir(oneAPIRs)
const PAGES = [joinpath(ROOT, "README.md"); readdir(joinpath(ROOT, "docs"); join = true)]

examples(page) = [block[1] for block in eachmatch(r"^```julia\n(.*?)^```"ms, read(page, String))]

@testset "the examples of $(basename(page)) run" for page in filter(!isempty ∘ examples, PAGES)
    scope = Module()
    Core.eval(scope, :(using oneAPIRs))
    for example in examples(page)
        @test redirect_stdout(devnull) do
            include_string(scope, example, page)
            isnothing(synchronize())
        end
    end
end

function programs(page::String)
    text = read(joinpath(ROOT, "docs", page), String)
    return [block[1] for block in eachmatch(r"^```jl\n(using .*?)^```"ms, text)]
end

@testset "the programs of $page give true" for (page, packages) in (
        "distributed.md" => ("Distributed",),
        "kernelabstractions.md" => ("KernelAbstractions", "Adapt"),
    )
    if has_packages(packages...)
        outputs = [
            julia_output("print(include_string(Main, $(repr(code))))")
            for code in programs(page)
        ]
        # Workers print the leak checker's table first.
        @test unique(last.(split.(outputs, '\n'))) == ["true"]
    end
end

@testset "the links of $(basename(page)) lead somewhere" for page in PAGES
    targets = [link[1] for link in eachmatch(r"\]\(([^)#:]+)(?:#[^)]*)?\)", read(page, String))]
    @test filter(target -> !ispath(joinpath(dirname(page), target)), targets) == []
end

@testset "each public name has a docstring" begin
    @test Docs.undocumented_names(oneAPIRs) == []
    @test Docs.undocumented_names(oneL0) == []
end
