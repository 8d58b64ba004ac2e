# The package's modules use one another in one direction, and Julia's private names through one file.

using LinearAlgebra, oneAPIRs, Random, Test

const LAYERS = getglobal.(
    Ref(oneAPIRs),
    (:Internals, :oneL0, :Runtime, :Device, :Compiler, :Launch, :oneArrays, :Numerics),
)

is_within(inner, layer) = inner === layer || parentmodule(inner) === layer

"Each global that some method of `layer` names."
function globals(layer)
    found = Set{GlobalRef}()
    visit(x) = x isa GlobalRef ? push!(found, x) : x isa Expr && foreach(visit, x.args)
    for table in (Core.methodtable, oneAPIRs.Device.DEVICE_METHODS)
        Base.visit(table) do method
            is_within(method.module, layer) &&
                isdefined(method, :source) &&
                foreach(visit, Base.uncompressed_ast(method).code)
        end
    end
    return found
end

@testset "$layer names only what is defined, and nothing above it" for layer in LAYERS[3:end]
    above = (oneAPIRs, LAYERS[(findfirst(==(layer), LAYERS) + 1):end]...)
    named = globals(layer)
    @test length(named) > 50
    @test isempty(filter(it -> !isdefined(it.mod, it.name), named))
    @test isempty(filter(it -> it.mod in above || it.name === :oneAPIRs, named))
end

# Julia's manual describes these, although Julia does not mark them as public.
const DOCUMENTED = (
    Symbol("@nospecializeinfer"),
    :AbstractArrayStyle,
    :AdjointFactorization,
    :Broadcasted,
    :DefaultArrayStyle,
    :HasShape,
    :RefValue,
    :TransposeFactorization,
    :broadcasted,
    :checked_mul,
    :eval,
    :ifelse,
    :instantiate,
    :materialize!,
    :rand,
    :randn,
    :sizeof,
)

"The parts of a dotted name."
path(name::Symbol) = Any[name]
path(name::QuoteNode) = path(name.value)
path(name) = Meta.isexpr(name, :.) ? mapreduce(path, vcat, name.args) : Any[nothing]

function is_private((first, rest...))
    first in (:Base, :Broadcast, :Core, :Iterators, :LinearAlgebra, :Random) || return false
    owner = getglobal(@__MODULE__, first)
    for name in rest
        owner isa Module && name isa Symbol || return false
        Base.ispublic(owner, name) || name in DOCUMENTED || return true
        owner = getglobal(owner, name)
    end
    return false
end

function private_names(code, found = String[])
    code isa Expr || return found
    note(parts) = is_private(parts) && push!(found, join(parts, '.'))
    if code.head === :(:) && Meta.isexpr(code.args[1], :.)
        foreach(name -> note([path(code.args[1]); path(name)]), code.args[2:end])
    elseif code.head === :.
        note(path(code))
    end
    foreach(part -> private_names(part, found), code.args)
    return found
end

function source_files(folder)
    top = joinpath(pkgdir(oneAPIRs), folder)
    return [joinpath(root, file) for (root, _, files) in walkdir(top) for file in files]
end

@testset "Julia's private names come through julia/internals.jl alone" begin
    names_in(file) = private_names(Meta.parseall(read(file, String)))
    gathered = joinpath(pkgdir(oneAPIRs), "julia", "internals.jl")
    @test "Base.aligned_sizeof" in names_in(gathered)
    files = [source_files("julia"); source_files("ext")]
    @test isempty([file => name for file in setdiff(files, [gathered]) for name in names_in(file)])
end

"What the names that `owner` defines or imports stand for."
function definitions(owner)
    is_automatic(name) = startswith(String(name), '#') || name in (:eval, :include, :__init__)
    own = filter(name -> isdefined(owner, name) && !is_automatic(name), names(owner; all = true))
    return [name => getglobal(owner, name) for name in own]
end

@testset "no name has two meanings" begin
    outer = mapreduce(definitions, vcat, LAYERS[2:end])
    inner = [value for (_, value) in outer if value isa Module && parentmodule(value) in LAYERS]
    found = [outer; mapreduce(definitions, vcat, inner)]
    meanings = Dict(found)
    @test length(meanings) > 1000
    @test isempty([name for (name, value) in found if meanings[name] !== value])
end

"The path of each name that `code` imports, as in `using oneAPIRs.Launch: Groups`."
function imports(code)
    code isa Expr || return []
    Meta.isexpr(code, (:using, :import)) && Meta.isexpr(code.args[1], :(:)) ||
        return mapreduce(imports, vcat, code.args; init = [])
    owner, names... = code.args[1].args
    return [[path(owner); path(name)] for name in names]
end

# Most of their packages are absent here, so no other test would notice a name that has gone.
@testset "extensions import only what exists" begin
    all = mapreduce(file -> imports(Meta.parseall(read(file, String))), vcat, source_files("ext"))
    ours = filter(==(:oneAPIRs) ∘ first, all)
    exists(parts) = isdefined(foldl(getglobal, parts[2:(end - 1)]; init = oneAPIRs), last(parts))
    @test length(ours) > 50
    @test isempty(filter(!exists, ours))
end
