"A module with an example's definitions, without running the example."
function load_example(name::String)::Module
    path = joinpath(@__DIR__, "..", "..", "examples", name * ".jl")
    example = Module(Symbol(name))
    Base.include(expression -> expression == :(main()) ? nothing : expression, example, path)
    return example
end
