# The end of the process: finishing the device's work, and making sure that nothing fails unheard.

"How long a program that has ended waits for unfinished work."
const EXIT_PATIENCE_NS = 10 * 10^9
"The same after an uncaught exception or a signal, either of which may be a Ctrl-C."
const FAILED_PATIENCE_NS = 10^9 ÷ 2

"After a signal, an alarm ends the process this much later at the latest."
const SIGNAL_DEADLINE_S = 10

is_signal(exit_code::Integer)::Bool = exit_code >= 128

"The runtime reports a lost device at every exit, since it cannot tell who has heard."
const LOSS_WAS_THROWN = Ref(false)

function shut_down(exit_code::Integer)::Nothing
    # No lock: a signal runs this on top of whatever the main thread was doing.
    started = DEVICES.value
    isempty(started) && return
    # That may have been inside Julia's compiler or its allocator, whose locks this then waits for.
    is_signal(exit_code) && @ccall alarm(SIGNAL_DEADLINE_S::Cuint)::Cuint
    finished = stop_devices(exit_code)
    problems = String[sprint(showerror, exception) for exception in unthrown_exceptions()]
    finished || push!(problems, ABANDONED)
    try
        foreach(print_output, started)
        flush(stdout)
    finally
        foreach(problem -> print(stderr, "ERROR: oneAPIRs, at exit: ", problem, "\n"), problems)
        flush(stderr)
        isempty(problems) || exit_code != 0 || exit(1)
    end
    return
end

const ABANDONED = "the device had not finished, and its work was abandoned. \
                   To wait for it, call `synchronize()` before the program ends."

"Refuse more work, wait a while for the rest, and say whether it finished."
function stop_devices(exit_code::Integer)::Bool
    if is_signal(exit_code)
        return @ccall gc_safe = true library().oneapi_interrupt(FAILED_PATIENCE_NS::UInt64)::Bool
    end
    # The wait below cannot throw an `InterruptException`, so Ctrl-C must end the process itself.
    Base.exit_on_sigint(true)
    patience = exit_code == 1 ? FAILED_PATIENCE_NS : EXIT_PATIENCE_NS
    return @ccall gc_safe = true library().oneapi_shutdown(patience::UInt64)::Bool
end

function unthrown_exceptions()::Vector{Exception}
    exceptions = Exception[]
    while (failure = @capi oneapi_take_unreported()::Ptr{Cvoid}) != C_NULL
        is_old_news = status(failure) === :device_lost && LOSS_WAS_THROWN[]
        is_old_news ? free_error(failure) : push!(exceptions, take_exception(failure))
    end
    return exceptions
end
