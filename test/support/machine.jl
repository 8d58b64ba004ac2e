# A bare machine for testing the scripts: a copy of them in a path with a space, an empty home, and a
# PATH that holds the basic tools and whichever fakes a test adds. Nothing reaches the network.

include("processes.jl")

const CHECKOUT = dirname(dirname(@__DIR__))

const BASIC_TOOLS = split(
    """
    awk bash cat chmod cksum cut dirname env find flock grep head id ln mkdir mktemp mv realpath rm
    sed sha256sum sort tee uname xargs
    """,
)

struct Machine
    folder::String
end

Base.joinpath(machine::Machine, parts::AbstractString...) = joinpath(machine.folder, parts...)

"Call `f` with a new machine, and remove it afterwards."
function with_machine(f)
    mktempdir() do folder
        machine = Machine(joinpath(realpath(folder), "a machine"))
        for part in ("bin", "home", "elsewhere", "checkout/test", "checkout/rust")
            mkpath(joinpath(machine, part))
        end
        for tool in BASIC_TOOLS
            symlink(Sys.which(tool), joinpath(machine, "bin", tool))
        end
        for part in ("deps", "test/run", "Cargo.toml", "Cargo.lock")
            cp(joinpath(CHECKOUT, part), joinpath(machine, "checkout", part))
        end
        return f(machine)
    end
end

cache(machine::Machine, parts::String...) = joinpath(machine, "home/.cache/oneAPIRs", parts...)

"Write a file, and the folders above it; return its path."
function add_file(machine::Machine, path::String, text::String = "")
    path = joinpath(machine, path)
    mkpath(dirname(path))
    write(path, text)
    return path
end

add_script(machine::Machine, path::String, body::String) = chmod(
    add_file(machine, path, "#!/usr/bin/env bash\n$body\n"),
    0o755,
)

"Put a program on the PATH that notes its arguments for [`calls`](@ref) and then runs `body`."
add_fake(machine::Machine, name::String, body::String = "") = add_script(
    machine,
    "bin/$name",
    "echo \"\$*\" >>\"\$HOME/$name.calls\"\n$body",
)

function calls(machine::Machine, name::String)
    log = joinpath(machine, "home", "$name.calls")
    return isfile(log) ? readlines(log) : String[]
end

"Make a prefix with a Julia that knows its version, and otherwise runs `body`."
function add_julia(machine::Machine, prefix::String, version::String, body::String = "")
    check = "if [[ \$1 == --version ]]; then echo 'julia version $version'; exit; fi"
    add_script(machine, "$prefix/bin/julia", "$check\n$body")
    mkpath(joinpath(machine, prefix, "share/julia"))
    return joinpath(machine, prefix)
end

"Add a conda client that runs `midway` between beginning a prefix and finishing it."
function add_conda(machine::Machine, name::String = "micromamba"; midway::String = "")
    return add_fake(
        machine,
        name,
        """
        echo chatter on stdout
        prefix=\$4
        [[ -e \$prefix ]] && echo "the prefix exists" && exit 1
        mkdir -p "\$prefix" && : >"\$prefix/begun"
        $midway
        : >"\$prefix/finished"
        """,
    )
end

"The command that runs `program`, a path on the machine, with only the machine's variables and `env`."
function command(machine::Machine, program::String, arguments::String...; env = (), dir = "home")
    variables = Dict(
        "HOME" => joinpath(machine, "home"),
        "PATH" => joinpath(machine, "bin"),
        "ONEAPI_DEVICE" => "null",
        env...,
    )
    return setenv(
        `$(joinpath(machine, program)) $arguments`,
        variables;
        dir = joinpath(machine, dir),
    )
end

run_on(machine::Machine, words::String...; input::String = "", options...) = run_captured(
    command(machine, words...; options...);
    input,
    timeout = 120,
)
