# Small programs like those that users write first. They are compiled, and never run.

module Workload

using ..oneAPIRs

const Vec = oneVector{Float32, oneL0.DeviceBuffer}
const Mat = oneMatrix{Float32, oneL0.DeviceBuffer}

function add_scaled!(y, x, factor)
    i = get_global_id()
    if i <= length(y)
        @inbounds y[i] += factor * x[i]
    end
    return
end

function smooth!(new, old)
    i, j = get_global_id(1), get_global_id(2)
    m, n = size(old)
    if 1 < i < m && j <= n
        beside = old[i, max(j - 1, 1)] + old[i, min(j + 1, n)]
        new[i, j] = (old[i - 1, j] + old[i + 1, j] + beside) / 4
    end
    return
end

function launches(x::Vec, u::Mat)
    @oneapi items = 64 groups = cld(length(x), 64) add_scaled!(similar(x), x, 2.0f0)
    kernel = @oneapi launch = false smooth!(u, u)
    kernel(similar(u), u; items = (16, 16), groups = cld.(size(u), 16))
    return oneAPIRs.launch_configuration(kernel)
end

# The functions are new ones, so what the image gains from these serves all expressions alike.
twice(x) = 2x
combine(x, y) = x + y

function expressions(a::oneArray)
    b = combine.(a, twice.(a) .* 2)
    b .= combine.(b, 0.5f0 .* a)
    return sum(twice, b), maximum(twice, b), map(twice, b)
end

end
