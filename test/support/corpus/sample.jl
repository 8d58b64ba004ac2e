# A short program that uses each thing that a case can hold, for the test of the corpus itself.

using oneAPIRs

function cooperate!(totals, roots, x)
    i, tile = get_local_id(), oneLocalArray(Int32, 64)
    tile[i] = i
    barrier()
    oneAPIRs.atomic_add!(pointer(totals), tile[65 - i])
    roots[i] = sqrt(x[i]) + Float16(sin(Float64(i)))
    i == 1 && oneAPIRs.@println("first of ", get_local_size())
    return
end

function shuffle!(lanes)
    lanes[get_global_id()] = sub_group_shuffle(get_sub_group_local_id(), get_sub_group_size())
    return
end

x = oneArray(Float16.(0:64))
@oneapi items = 64 cooperate!(oneArray(Int32[0]), similar(x), view(x, 2:65))
lanes = oneArray{Int}(undef, 64)
@oneapi items = 64 shuffle!(lanes)
println("sub-groups of ", unique(Array(lanes)))
try
    @oneapi items = 64 cooperate!(oneArray(Int32[0]), similar(x), oneArray(-ones(Float16, 64)))
    synchronize()
catch error
    println(nameof(typeof(error)))
end
