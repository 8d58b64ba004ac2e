# Work that is recorded once and run many times.

"Recorded work, from [`capture`](@ref)."
mutable struct oneGraph <: Resource
    const handle::UInt64
    const process::Ptr{Cvoid}
end

noun(::oneGraph)::String = "graph"

destroy(graph::oneGraph) = @release oneapi_graph_destroy(graph.handle)

Base.show(io::IO, ::oneGraph) = print(io, "graph")

is_capturing(stream::oneStream)::Bool = @query oneapi_capture_is_active(stream::Handle)::Bool

"""
    oneAPIRs.capture(f, [stream]) -> graph

Call `f`, and record the launches, copies and fills that it puts on a stream, by default this
task's, without running them. Streams that wait for an event of that one are recorded too, as are
tasks from [`@spawn`](@ref). The graph keeps its arrays and kernels alive.

Values are fixed when they are recorded: scalar arguments, and data copied from the host. Reading
an array or synchronising inside `f` is an error.

```julia
graph = oneAPIRs.capture() do
    u .= u .+ dt .* v
    v .= v .- dt .* u
end
foreach(_ -> oneAPIRs.replay(graph), 1:1000)
```
"""
function capture(f, stream::oneStream = task_stream())::oneGraph
    @checked oneapi_capture_begin(stream::Handle)
    try
        f()
    catch
        destroy(end_capture(stream))
        rethrow()
    end
    return finalizer(destroy, end_capture(stream))
end

end_capture(stream::oneStream)::oneGraph = oneGraph(
    @query(oneapi_capture_end(stream::Handle)::UInt64),
    THIS_PROCESS,
)

"""
    oneAPIRs.replay(graph, [stream])

Run a graph from [`capture`](@ref) on a stream, by default this task's, as one submission. It is
ordered with other work on its arrays as a launch is, and does not wait.
"""
function replay(graph::oneGraph, stream::oneStream = task_stream())::Nothing
    @checked oneapi_graph_replay(stream::Handle, graph::Handle)
    stream === task_state().stream || note_launch(stream)
    return
end
