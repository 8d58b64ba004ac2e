# What has gone wrong on Intel's driver, for test/dry-gpu and test/report.

using oneAPIRs

"Allocate and collect on every thread at once. Julia stops threads for that by a page fault."
function collect_on_all_threads(rounds::Int)::Bool
    function churn()
        for _ in 1:rounds
            garbage = [zeros(100) for _ in 1:2000]
            GC.@preserve garbage GC.gc(false)
        end
        return true
    end
    return all(fetch, [Threads.@spawn(churn()) for _ in 1:Threads.nthreads()])
end

@noinline descend(depth::Int)::Int = descend(depth + 1) + 1

"`x` after steps that keep 128 numbers live, which is more than a GPU has registers for."
function heavy(x::Float32, steps::Int)::Float32
    values = ntuple(i -> x + i, Val(128))
    for _ in 1:steps
        values = mix(values)
    end
    return total(values)
end

@generated function mix(v::NTuple{N}) where {N}
    return Expr(:tuple, (:(v[$i] * 0.5f0 + v[$(mod1(7i + 1, N))] * 0.25f0) for i in 1:N)...)
end

@generated total(v::NTuple{N}) where {N} = foldl((sum, i) -> :($sum + v[$i]), 2:N; init = :(v[1]))

heavy!(a, steps) = (i = get_global_id(); a[i] = heavy(a[i], steps); nothing)

"Reverse one group's part of `a` through a local array of so many bytes. It can throw if `checked`."
function reverse_locally!(a, ::Val{bytes}, ::Val{checked}) where {bytes, checked}
    tile, i = oneLocalArray(Int32, bytes ÷ 4), get_local_id()
    value = checked ? a[i] : @inbounds a[i]
    @inbounds tile[end + 1 - i] = value
    barrier(oneAPIRs.LOCAL_MEM_FENCE)
    @inbounds a[i] = tile[end - get_local_size() + i]
    return nothing
end

count_up!(a) = (oneAPIRs.@atomic a[1] += one(eltype(a)); nothing)
speak(x) = (oneAPIRs.@println("got ", x); nothing)
