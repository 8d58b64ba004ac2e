# Deadlines for child processes.

"""
Call `f`, and end `process` with all its descendants if `f` has not returned after `seconds`.
Return `f`'s value and whether that happened.
"""
function with_deadline(f, process::Base.Process, seconds::Real)
    late = Ref(false)
    timer = Timer(seconds) do _
        late[] = true
        end_process(process)
    end
    try
        return f(), late[]
    finally
        close(timer)
    end
end

# On SIGTERM, Julia prints where it was.
function end_process(process::Base.Process)
    process_running(process) || return
    for pid in descendants(getpid(process))
        @ccall kill(pid::Cint, Base.SIGKILL::Cint)::Cint
    end
    kill(process, Base.SIGTERM)
    timedwait(() -> process_exited(process), 5)
    kill(process, Base.SIGKILL)
end

function descendants(ancestor::Integer)
    pids = filter(!isnothing, tryparse.(Int, readdir("/proc")))
    parents = Dict(pid => parent_of(pid) for pid in pids)
    family = Int[ancestor]
    for member in family
        append!(family, findall(==(member), parents))
    end
    return family[2:end]
end

"The parent of a process, or 0 if the process has gone."
function parent_of(pid::Int)
    status = try
        read("/proc/$pid/status", String)
    catch exception
        exception isa Union{SystemError, Base.IOError} || rethrow()
        ""
    end
    found = match(r"^PPid:\s*(\d+)"m, status)
    return isnothing(found) ? 0 : parse(Int, found[1])
end

"""
Run `command` to its end, with `input` on its stdin, and return `(; ok, exitcode, out, err)`.
Death by a signal gives the exit code 128 + signal. Running past `timeout` seconds is an error.
"""
function run_captured(command::Cmd; input::AbstractString = "", timeout::Real = 300)
    return mktempdir() do folder
        stdin, stdout, stderr = joinpath.(folder, ("in", "out", "err"))
        write(stdin, input)
        process = run(pipeline(command; stdin, stdout, stderr); wait = false)
        _, late = with_deadline(() -> wait(process), process, timeout)
        out, err = read(stdout, String), read(stderr, String)
        late && error("$(Cmd(command.exec)) timed out after $timeout s:\n$out$err")
        exitcode = process.termsignal == 0 ? Int(process.exitcode) : 128 + process.termsignal
        return (; ok = exitcode == 0, exitcode, out, err)
    end
end
