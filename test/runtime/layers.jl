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

@testset "Julia's private names come through julia/internals.jl alone" begin
    names_in(file) = private_names(Meta.parseall(read(file, String)))
    gathered = joinpath(pkgdir(oneAPIRs), "julia", "internals.jl")
    @test "Base.aligned_sizeof" in names_in(gathered)
    folders = joinpath.(pkgdir(oneAPIRs), ("julia", "ext"))
    files = [
        joinpath(root, file)
        for top in folders
        for (root, _, files) in walkdir(top)
        for file in files
    ]
    @test isempty([file => name for file in setdiff(files, [gathered]) for name in names_in(file)])
end
