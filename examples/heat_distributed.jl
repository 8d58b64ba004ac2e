# The plate of heat.jl, cut into strips of columns with one Distributed worker for each. Every step,
# neighbours send each other their edge columns, as `oneArray`s.
#
#     deps/julia examples/heat_distributed.jl       # starts two workers
#     deps/julia -p 4 examples/heat_distributed.jl

using Distributed

nprocs() == 1 && addprocs(2)

@everywhere module Plate

using Distributed, oneAPIRs

const RATE = 0.2f0

"One step for the inner columns of `u`. Its first and last columns are the halos."
function step_kernel!(new, u)
    i, j = get_global_id(1), get_global_id(2) + 1
    m, n = size(u)
    if i <= m && j < n
        around = u[max(i - 1, 1), j] + u[min(i + 1, m), j] + u[i, j - 1] + u[i, j + 1]
        new[i, j] = u[i, j] + RATE * (around - 4 * u[i, j])
    end
    return
end

"The way to and from a neighbouring strip."
struct Link
    outgoing::RemoteChannel
    incoming::RemoteChannel
end

"The two ends of a link between workers. Each channel lives with its reader."
function link(left::Int, right::Int)
    to_left, to_right = RemoteChannel(left), RemoteChannel(right)
    return Link(to_right, to_left), Link(to_left, to_right)
end

# A strip at the plate's insulated edge has no neighbour there, and its halo repeats its own edge.
send(::Nothing, edge) = nothing
send(link::Link, edge) = put!(link.outgoing, edge)
receive(::Nothing, edge) = edge
receive(link::Link, edge) = take!(link.incoming)

"Advance a strip on this process's device. `left` and `right` are links, or `nothing`."
function diffuse(strip::oneMatrix, steps::Int, left = nothing, right = nothing)
    m, n = size(strip)
    u, new = similar(strip, m, n + 2), similar(strip, m, n + 2)
    copyto!(view(u, :, 2:(n + 1)), strip)
    items = (64, 4)
    for _ in 1:steps
        first_column, last_column = view(u, :, 2), view(u, :, n + 1)
        send(left, first_column)
        send(right, last_column)
        copyto!(view(u, :, 1), receive(left, first_column))
        copyto!(view(u, :, n + 2), receive(right, last_column))
        @oneapi items groups = cld.((m, n), items) step_kernel!(new, u)
        u, new = new, u
    end
    return view(u, :, 2:(n + 1))
end

"Take the device for the worker of this rank on its machine, for all later calls."
pick_device(rank::Int)::String = string(device!(mod1(rank, length(devices())); default = true))

end

using oneAPIRs

const SIDE = 128
const STEPS = 200

"A hot disc on a cold plate, where the strips meet."
function plate(side)
    along = range(0, 1, side)
    return Float32[hypot(x - 0.45, y - 0.4) < 0.3 for y in along, x in along]
end

function diffuse_on(team::Vector{Int}, start::oneMatrix, steps::Int)
    links = [Plate.link(team[k], team[k + 1]) for k in 1:(length(team) - 1)]
    lefts, rights = [nothing; last.(links)], [first.(links); nothing]
    cuts = size(start, 2) .* (0:length(team)) .÷ length(team)
    columns = [(cuts[k] + 1):cuts[k + 1] for k in eachindex(team)]
    field = similar(start)
    tasks = map(team, columns, lefts, rights) do worker, own, left, right
        Threads.@spawn begin
            strip = remotecall_fetch(Plate.diffuse, worker, view(start, :, own), steps, left, right)
            copyto!(view(field, :, own), strip)
        end
    end
    # A worker that fails would leave its neighbours waiting.
    waitall(tasks; failfast = true)
    return field
end

function main()
    team = first(workers(), SIDE)
    chosen = asyncmap(k -> remotecall_fetch(Plate.pick_device, team[k], k), eachindex(team))
    foreach((worker, name) -> println("worker $worker: $name"), team, chosen)

    start = oneArray(plate(SIDE))
    field, expected = Array(diffuse_on(team, start, STEPS)), Array(Plate.diffuse(start, STEPS))
    difference = maximum(abs, field - expected)
    difference < 1.0f-5 || error("the field differs from a single process's by $difference")
    println("result: total heat $(sum(field)), largest difference from one process $difference")
    return
end

main()
