# Runs the manual's examples. A block that cannot run here is fenced as `jl` rather than `julia`.

using oneAPIRs, Test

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

@testset "the links of $(basename(page)) lead somewhere" for page in PAGES
    targets = [link[1] for link in eachmatch(r"\]\(([^)#:]+)(?:#[^)]*)?\)", read(page, String))]
    @test filter(target -> !ispath(joinpath(dirname(page), target)), targets) == []
end

@testset "each public name has a docstring" begin
    @test Docs.undocumented_names(oneAPIRs) == []
    @test Docs.undocumented_names(oneL0) == []
end
