# Acting on the library's error objects: wait, collect, or throw.

status(failure::Ptr{Cvoid})::Symbol = STATUSES[
    @capi oneapi_error_status(failure::Ptr{Cvoid})::UInt32
]

free_error(failure::Ptr{Cvoid}) = @capi oneapi_error_free(failure::Ptr{Cvoid})::Cvoid

"Free `failure`. Return when its call should be tried again, and throw if it should not."
@noinline function recover(failure::Ptr{Cvoid}, blocking::Bool = false)::Nothing
    kind = status(failure)
    if kind === :would_block
        point = @capi oneapi_error_point(failure::Ptr{Cvoid})::Point
        free_error(failure)
        wait_for(point, blocking)
    elseif kind === :collect_quick || kind === :collect_full
        free_error(failure)
        collect_garbage(kind === :collect_full)
    else
        kind === :device_lost && (LOSS_WAS_THROWN[] = true)
        throw(take_exception(failure))
    end
    return
end

@noinline function recover(failure::Ptr{Cvoid}, progress::Progress, blocking::Bool)::Nothing
    try
        recover(failure, blocking)
    catch
        free_error(@capi oneapi_progress_abandon(progress::Ref{Progress})::Ptr{Cvoid})
        rethrow()
    end
end

function take_exception(failure::Ptr{Cvoid})::Exception
    kind = status(failure)
    message = unsafe_string(@capi oneapi_error_message(failure::Ptr{Cvoid})::Cstring)
    site = @capi oneapi_error_site(failure::Ptr{Cvoid})::UInt64
    free_error(failure)
    kind === :kernel_fault && return something(site_exception(site), ZeError(kind, message))
    kind === :out_of_memory && return OutOfGPUMemoryError(message)
    kind in (:invalid_argument, :invalid_handle) && return ArgumentError(message)
    return ZeError(kind, message)
end

function collect_garbage(full::Bool)::Nothing
    # A finished task may be all that keeps its arrays alive.
    sweep_tasks()
    GC.gc(full)
    return
end
