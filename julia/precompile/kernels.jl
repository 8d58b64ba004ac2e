# Kernels that call what most kernels call. They are taken as far as their IR, so that the image
# holds the compiler's own code, and what it inferred of those functions.

module KernelWorkload

using ..oneAPIRs
using ..oneAPIRs: @atomic, @printf, @println, AS, GLOBAL_MEM_FENCE, LOCAL_MEM_FENCE

function indexing!(vector, matrix, cube, n::Int32)
    i = (get_group_id() - 1) * get_local_size() + get_local_id()
    for j in 1:n, k in i:get_global_size():length(vector)
        vector[j] += matrix[i, k] * cube[i, k, get_global_id(3)] - 2 * matrix[k]
    end
    for index in eachindex(vector)
        cube[CartesianIndices(cube)[index]] = index
    end
    return nothing
end

function maths!(a)
    x, y = a[1], a[2]
    a[1] = sqrt(abs(x)) + exp(x) + log(x) + sin(x) + cos(x) + tanh(x) + x^y + x^4 + max(x, y) / 2
    a[2] = floor(Int, x) + rand(typeof(x))
    return nothing
end

function cooperating!(a)
    t, shared = get_local_id(), oneLocalArray(eltype(a), 256)
    shared[t] = a[t]
    barrier(LOCAL_MEM_FENCE)
    barrier(LOCAL_MEM_FENCE | GLOBAL_MEM_FENCE)
    barrier(0)
    @atomic a[1] += shared[mod1(t ÷ 2, 256)]
    t > 256 && error("item $t is beyond the local array")
    @println("item $t")
    @printf("%d\n", t)
    return nothing
end

end
