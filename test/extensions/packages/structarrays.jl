using StructArrays: StructArray, components

let re = sample(Float32, 7), im = sample(Float32, 7)
    joined(re, im) = StructArray{ComplexF32}((re, im))
    for f in (
            s -> abs2.(s),
            s -> real.(s .* s .+ s.re),
            s -> (s .= conj.(s) .* 2; Tuple(components(s))),
            s -> (s.re .= imag.(s); s.re),
            s -> sum(s),
            s -> maximum(abs2, s),
            s -> Tuple(components(s[2:4])),
            s -> Tuple(components(copy(s))),
            s -> (copyto!(s, ComplexF32.(1:7)); s.re),
            s -> map(abs2, s),
        )
        @test agrees((re, im) -> f(joined(re, im)), re, im; equal = ==)
    end
    s = joined(oneArray(re), oneArray(im))
    @test Array(s) == collect(s) == joined(re, im)
    @test Array(s .* s) == joined(re, im).^2
    @test repr(s) == repr(joined(re, im))
end
