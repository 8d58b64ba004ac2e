# Which device and stream each task uses, and what becomes of them when it has finished.
#
# Julia has no hook for the end of a task. So tasks that use a device are listed, and the list is
# swept at each `synchronize()` and whenever it has doubled.

mutable struct TaskState
    const task::Task
    device::oneDevice
    # The one of `streams` that is on `device`, once it has been looked for.
    stream::Union{Nothing, oneStream}
    const streams::Vector{oneStream}
    # Other streams that the task launched on, with the position of its last launch there.
    const visits::Vector{Pair{oneStream, UInt64}}
end

mutable struct TaskList
    const states::Vector{TaskState}
    sweep_at::Int
end

const FEWEST_TO_SWEEP = 16
const TASKS = Base.Lockable(TaskList(TaskState[], FEWEST_TO_SWEEP))

"The state last used on each thread, which saves a launch the look-up in task-local storage."
const RECENT = fill!(Memory{Union{Nothing, TaskState}}(undef, 256), nothing)

recent_slot()::Int = Threads.threadid() % UInt8 + 1

@inline function task_state()::TaskState
    state = @inbounds RECENT[recent_slot()]
    return state !== nothing && state.task === current_task() ? state : find_task_state()
end

@noinline function find_task_state()::TaskState
    state = get!(list_task, task_local_storage(), TaskState)::TaskState
    return RECENT[recent_slot()] = state
end

function list_task()::TaskState
    state = TaskState(current_task(), started_devices()[DEFAULT_DEVICE[]], nothing, [], [])
    crowded = @lock TASKS length(push!(TASKS[].states, state)) >= TASKS[].sweep_at
    crowded && sweep_tasks()
    return state
end

"This task's stream on its device. Unlike `global_stream`, it does not hand it to the program."
@inline function task_stream()::oneStream
    state = task_state()
    stream = state.stream
    return stream === nothing ? (state.stream = own_stream(state, state.device)) : stream
end

"This task's stream on any device. It is also the name by which the runtime knows the task there."
function task_stream(dev::oneDevice)::oneStream
    state = task_state()
    return state.device === dev ? task_stream() : own_stream(state, dev)
end

@noinline function own_stream(state::TaskState, dev::oneDevice)::oneStream
    for stream in state.streams
        stream.device === dev && return stream
    end
    return last(push!(state.streams, oneStream(dev, :in_order, :normal, false)))
end

function switch_device!(state::TaskState, dev::oneDevice)::oneDevice
    state.stream = nothing
    return state.device = dev
end

"The streams that a task's list of visits keeps alive. Older visits count as left behind."
const MAX_VISITS = 64

"Remember that this task has just put work on a stream that may not be its own."
function note_launch(stream::oneStream)::Nothing
    # The root task's work is never left behind: when that task finishes, so does the process.
    current_task() === Internals.roottask && return
    visits = task_state().visits
    visit = stream => @query oneapi_stream_position(stream::Handle)::UInt64
    known = findlast(earlier -> earlier.first === stream, visits)
    isnothing(known) ? push!(visits, visit) : (visits[known] = visit)
    length(visits) > MAX_VISITS && leave(popfirst!(visits)...)
    return
end

function leave(stream::oneStream, position::UInt64)::Nothing
    # The program may have finalized the stream; what it had to report is then kept for it.
    free_error(@capi oneapi_stream_leave(stream::Handle, position::UInt64)::Ptr{Cvoid})
    return
end

"Hand the work of finished tasks to the next `synchronize()`, and their streams to new tasks."
function sweep_tasks()::Nothing
    @lock TASKS begin
        states = filter!(state -> !(istaskdone(state.task) && release_task(state)), TASKS[].states)
        TASKS[].sweep_at = max(FEWEST_TO_SWEEP, 2 * length(states))
    end
    return
end

function release_task(state::TaskState)::Bool
    foreach(visit -> leave(visit...), state.visits)
    for stream in state.streams
        leave(stream, typemax(UInt64))
        (@atomic stream.held) || destroy(stream)
    end
    # Racing with a thread that fills its slot is harmless: an empty slot is only a miss.
    for slot in eachindex(RECENT)
        RECENT[slot] === state && (RECENT[slot] = nothing)
    end
    return true
end
