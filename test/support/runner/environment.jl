# What the workers run under: the device, Intel's loader with its checks, and Julia's flags.

"The prefix of `component`, which is installed if need be."
function setup(component::String)
    script = joinpath(ROOT, "deps", "setup")
    return readchomp(pipeline(`bash $script $component`; stderr))
end

"A variable, without the spaces and quotes that the libraries also ignore."
setting(name::String) = strip(c -> isspace(c) || c in "\"'", get(ENV, name, ""))

"The variables that put the tests on the CPU, or on the device that `ONEAPI_DEVICE` names."
function device_variables(loader::Bool)
    device = lowercase(setting("ONEAPI_DEVICE"))
    device in ("", "auto") && (device = "cpu")
    device == "cuda" && setup("libdevice")
    libraries = setup("libraries")
    variables = Dict("ONEAPI_DEVICE" => device)
    loader || return variables

    if isempty(setting("ONEAPI_LOADER_LIBRARY"))
        variables["ONEAPI_LOADER_LIBRARY"] = joinpath(setup("loader"), "lib", "libze_loader.so.1")
    end
    if device != "intel"
        variables["ZE_ENABLE_ALT_DRIVERS"] = joinpath(libraries, "libze_portable.so")
    end
    variables["ZE_ENABLE_VALIDATION_LAYER"] = "1"
    variables["ZE_ENABLE_PARAMETER_VALIDATION"] = "1"
    variables["ZEL_ENABLE_BASIC_LEAK_CHECKER"] = "1"
    return variables
end

"""
The command that starts a Julia for tests.

It undoes the `--check-bounds=yes` of `Pkg.test`, under which `@inbounds` means nothing and the
package is precompiled a second time.
"""
function worker_command(options::Options)
    threads = max(2, Threads.nthreads())
    load_path = unique([Base.load_path(); options.load_path; Sys.STDLIB; ROOT])
    julia = `$(Base.julia_cmd()) --startup-file=no --check-bounds=auto --threads=$threads`
    return addenv(
        addenv(julia, device_variables(options.loader)),
        "JULIA_LOAD_PATH" => join(load_path, ':'),
    )
end
