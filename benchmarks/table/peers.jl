# Python's GPU libraries as rivals. Each runs in a process of its own, peer.py, and times itself.

function start_peer(library::Symbol)
    script = joinpath(@__DIR__, "peer.py")
    return open(pipeline(`python3 $script $library`; stderr), "r+")
end

# All are started at once, since they are slow to import.
const PEERS = Dict(
    library => start_peer(library)
    for library in (:cupy, :torch, :jax)
    if occursin("NVIDIA", device().name) && !isnothing(Sys.which("python3"))
)

"""
    Python(library, setup, statement; device_time = false)

A rival in `:cupy`, `:torch` or `:jax`. That module and `numpy` are imported. `setup` runs once, and
`statement` is timed; for JAX, its value is what is waited for. With `device_time`, CuPy's calls are
all queued before the clock starts, so that only the library beneath it is timed.
"""
struct Python
    library::Symbol
    setup::String
    statement::String
    device_time::Bool
end

function Python(library::Symbol, setup::String, statement::String; device_time::Bool = false)
    return Python(library, setup, statement, device_time)
end

"The three libraries as rivals, each given as `setup => statement`. Any may be left out."
function peers(; programs...)
    names = (cupy = "CuPy", torch = "PyTorch", jax = "JAX")
    return Pair{String, Any}[names[it] => Python(it, program...) for (it, program) in programs]
end

function ask(rival::Python, words...)::String
    println(PEERS[rival.library], join(bytes2hex.(codeunits.(string.(words))), ' '))
    answer = readline(PEERS[rival.library])
    isempty(answer) && error("$(rival.library) failed at `$(rival.statement)`")
    return answer
end

function is_ready(rival::Python)::Bool
    return haskey(PEERS, rival.library) &&
        ask(rival, "prepare", rival.setup, rival.statement) == "ready"
end

function seconds(rival::Python, count::Int)::Float64
    return parse(Float64, ask(rival, rival.device_time ? "device_time" : "time", count))
end

release(rival::Python) = ask(rival, "prepare", "", "None")

"A Python expression for a NumPy vector with the elements of `v`."
function numpy(v::Vector{T})::String where {T}
    path = tempname()
    write(path, v)
    return "numpy.fromfile('$path', '$(lowercase(string(T)))')"
end
