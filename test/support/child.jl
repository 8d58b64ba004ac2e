# Runs Julia code in a new process, for whatever is settled once in a process: settings, start-up, exit.

include("processes.jl")

"Variables for [`run_julia`](@ref) that take Intel's loader and its checks away."
const WITHOUT_LOADER = Pair{
    String,
    Union{String, Nothing},
}[
    "ONEAPI_LOADER_LIBRARY" => nothing,
    "ZE_ENABLE_ALT_DRIVERS" => nothing,
    "ZE_ENABLE_VALIDATION_LAYER" => nothing,
    "ZE_ENABLE_PARAMETER_VALIDATION" => nothing,
    "ZEL_ENABLE_BASIC_LEAK_CHECKER" => nothing,
]

# The leak checker prints this at every exit, clean or not.
const LEAK_CHECKER_TABLE = r"Check balance of create/destroy calls\n-+\n(?: +.*ze\w+ = \d.*\n)+"

"""
    run_julia(code; env = [], flags = [], timeout = 300) -> (; ok, exitcode, out, err)

Run `code` in a new Julia that has this one's packages and variables. `env` holds `name => value`
pairs that change them, where `nothing` unsets. A leak or a timeout in the child is an error here.
"""
function run_julia(code::AbstractString; env = (), flags = (), timeout::Real = 300)
    julia = `$(Base.julia_cmd()) --startup-file=no --color=no $(collect(String, flags)) -e $code`
    variables = Dict{String, Union{String, Nothing}}("JULIA_LOAD_PATH" => join(
        Base.load_path(),
        ':',
    ))
    for (name, value) in env
        variables[name] = isnothing(value) ? nothing : string(value)
    end
    result = run_captured(addenv(julia, variables); timeout)
    output = result.out * result.err
    occursin("LEAK", output) && error("the child leaked:\n$output")
    out, err = replace.((result.out, result.err), LEAK_CHECKER_TABLE => "")
    return (; result..., out, err)
end

"The standard output of `code`, which is run as by [`run_julia`](@ref) and must succeed."
function julia_output(code::AbstractString; options...)
    result = run_julia(code; options...)
    result.ok || error("the child exited with $(result.exitcode):\n$(result.out)$(result.err)")
    return result.out
end
