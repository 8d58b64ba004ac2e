# The runner's command line, and the files that it selects.

@kwdef mutable struct Options
    files::Vector{String} = String[]
    jobs::Int = 2
    timeout::Int = 900
    loader::Bool = true
    # Pkg.test replaces the load path, so test/run hands over the one that it was given.
    load_path::Vector{String} = String[]
end

function parse_options(arguments::Vector{String})
    options = Options()
    paths = filter(!startswith("--"), arguments)
    for argument in setdiff(arguments, paths)
        name, value = [split(argument, '='; limit = 2); ""]
        if name == "--jobs"
            options.jobs = positive(name, value)
        elseif name == "--timeout"
            options.timeout = positive(name, value)
        elseif name == "--load-path"
            options.load_path = split(value, ':'; keepempty = false)
        elseif argument == "--no-loader"
            options.loader = false
        else
            error("there is no option $argument. See test/run --help.")
        end
    end
    isempty(paths) && push!(paths, joinpath(ROOT, "test"))
    options.files = unique(mapreduce(test_files, vcat, paths))
    return options
end

function positive(name::AbstractString, value::AbstractString)
    number = something(tryparse(Int, value), 0)
    return number > 0 ? number : error("$name takes a whole number from 1, not $(repr(value))")
end

"The test files at `path`, which is taken from the current folder or else from the checkout."
function test_files(path::String)
    found = filter(ispath, [path, joinpath(ROOT, path)])
    isempty(found) && error("there is no file or folder $(repr(path))")
    path = realpath(first(found))
    tests = realpath(joinpath(ROOT, "test"))
    files = if path in (tests, joinpath(tests, "runtests.jl"))
        areas = filter(isdir, readdir(tests; join = true))
        mapreduce(julia_files, vcat, filter(area -> basename(area) != "support", areas))
    else
        isdir(path) ? julia_files(path) : [path]
    end
    return isempty(files) ? error("there is no Julia test in $path") : files
end

julia_files(folder::String) = filter(endswith(".jl"), readdir(folder; join = true))
