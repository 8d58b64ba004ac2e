# The product kernel: `C = A * B * α + C * β`, a tile of `C` at a time.
#
# Each work-item keeps a 4 × 4 tile of sums in registers, so that a loaded element is used four
# times. On a GPU a group first stages slices of `A` and `B` in local memory; on a CPU the caches
# do that. Either way an element is summed in the order of `k`.

const TILE = 4
# A staging group is `GROUP × GROUP` work-items, and takes `GROUP` values of `k` at a time.
const GROUP = 16
const SPAN = GROUP * TILE

"`A` and `B` are matrices, or vectors taken as columns, and `T` is the type of the sums."
function tiled_product!(C, A, B, α, β, ::Type{T}) where {T}
    m, n = size(C, 1), size(C, 2)
    blocks = (cld(m, SPAN), cld(n, SPAN))
    staged = GROUP * SPAN * (sizeof(eltype(A)) + sizeof(eltype(B)))
    arguments = (C, A, B, α, β, zero(T), blocks[1])
    suits = tuning().is_gpu && staged <= device().local_memory && sizeof(T) <= 8
    # A kernel that spills registers, as this one may, takes smaller groups than its device does.
    if suits && launch_configuration(@oneapi launch = false staged_product(arguments...)) >= GROUP^2
        launch_kernel(staged_product, Groups(prod(blocks), (GROUP, GROUP)), arguments...)
    else
        foreach_index((GROUP, cld(n, TILE), blocks[1]), TILE^2 * size(A, 2)) do I
            direct_product(C, A, B, α, β, zero(T), (I[3] - 1) * SPAN + I[1], (I[2] - 1) * TILE + 1)
        end
    end
    return C
end

@inline tile(f) = (f(0), f(1), f(2), f(3))

"`sums` with the outer product of the tuples `a` and `b` added."
@inline function add_products(sums, a, b)
    return tile(j -> @inline tile(i -> @inbounds muladd(a[i + 1], b[j + 1], sums[j + 1][i + 1])))
end

# A tile's rows are `GROUP` apart, so that neighbouring work-items touch neighbouring elements.
# What lies past an edge is computed from filler, and not stored.
@inline function direct_product(C, A, B, α, β, nought, row::Int, column::Int)
    columns = tile(j -> min(column + j, size(C, 2)))
    sums = tile(_ -> tile(_ -> nought))
    for k in axes(A, 2)
        load(r) = r <= size(C, 1) ? @inbounds(A[r, k]) : zero(eltype(A))
        a, b = tile(i -> load(row + i * GROUP)), tile(j -> @inbounds B[k, columns[j + 1]])
        sums = add_products(sums, a, b)
    end
    return store_tile!(C, sums, α, β, row, column)
end

function staged_product(C, A, B, α, β, nought, row_blocks::Int)
    left, right = oneLocalArray(eltype(A), (SPAN, GROUP)), oneLocalArray(eltype(B), (GROUP, SPAN))
    x, y = get_local_id(1), get_local_id(2)
    column_block, row_block = quotient_remainder(get_group_id(1) - 1, row_blocks)
    row, offset = row_block * SPAN + x, (y - 1) * TILE + 1
    column, depth = column_block * SPAN + offset, size(A, 2)
    sums = tile(_ -> tile(_ -> nought))
    done = 0
    while done < depth
        @inbounds for t in 0:(TILE - 1)
            left[x + t * GROUP, y] = A[min(row + t * GROUP, size(C, 1)), min(done + y, depth)]
            right[x, offset + t] = B[min(done + x, depth), min(column + t, size(C, 2))]
        end
        barrier(LOCAL_MEM_FENCE)
        for k in 1:min(GROUP, depth - done)
            a = tile(i -> @inbounds left[x + i * GROUP, k])
            b = tile(j -> @inbounds right[k, offset + j])
            sums = add_products(sums, a, b)
        end
        barrier(LOCAL_MEM_FENCE)
        done += GROUP
    end
    return store_tile!(C, sums, α, β, row, column)
end

@inline function store_tile!(C, sums, α, β, row::Int, column::Int)
    for j in 0:(TILE - 1), i in 0:(TILE - 1)
        r, c = row + i * GROUP, column + j
        if r <= size(C, 1) && c <= size(C, 2)
            @inbounds C[r, c] = scale_and_add(sums[j + 1][i + 1], α, C[r, c], β)
        end
    end
    return
end

"""
`x * α + old * β`, as Base's `mul!` has it. A zero `β` discards `old`. An `α` of one is left out,
for a complex one would make `NaN` of the other part of an infinite `x`.
"""
@inline function scale_and_add(x, α::Number, old, β::Number)
    scaled = isone(α) ? oftype(x * α, x) : x * α
    return iszero(β) ? oftype(scaled + old * β, scaled) : scaled + old * β
end
