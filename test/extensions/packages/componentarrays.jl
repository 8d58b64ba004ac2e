using Adapt: adapt
using ComponentArrays: ComponentArray, getaxes, getdata

let host = ComponentArray(a = sample(Float32, 3), b = sample(Float32, 2, 2))
    named(data) = ComponentArray(data, getaxes(host))
    for f in (
            c -> (c .* 2 .+ c).b,
            c -> (c .= c .* c; c.a),
            c -> (c.b .+= 1; getdata(c)),
            c -> c.b * c.a[1:2],
            c -> getdata(map(abs, c)),
            c -> getdata(copy(c)),
            c -> getdata(zero(c)),
            c -> (sum(c), maximum(abs, c), dot(c, c), dot(c, getdata(c)), c == c),
            c -> c[2:5],
            c -> getdata(mul!(zero(c), getdata(c) .* getdata(c)', c)),
            c -> (getdata(cumsum(c)), getdata(sort(c)), getdata(clamp!(c, 0, 3))),
        )
        @test agrees(data -> f(named(data)), getdata(host); equal = ==)
    end
    c = adapt(oneArray, host)
    @test norm(c) ≈ norm(host)
    @test Array(c) == getdata(host)
    @test repr(c) == repr(host)
end
