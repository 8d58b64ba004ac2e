# The serialised form of an array.

using oneAPIRs, Serialization, Test

serialized(x) = (io = IOBuffer(); serialize(io, x); take!(io))
restored(bytes) = deserialize(IOBuffer(bytes))

@testset "arrays come back with their type, values and identity" begin
    a = oneArray(Float32[1 2 3; 4 5 6])
    for x in (
            a,
            a',
            view(a, 1, :),
            view(a, :, 2),
            oneArray(Int[]),
            oneArray(fill(1)),
            oneVector{Bool, oneL0.SharedBuffer}([true]),
        )
        y = restored(serialized(x))
        @test typeof(y) === typeof(x) && Array(y) == Array(x)
    end
    first, between, second = restored(serialized(Any[a, [1], a]))
    @test first === second && between == [1]
end

# Each version of the format has a stored file, which must never be written again.
# A stream names the module that defines the type, so version 1 has one for each such module.
@testset "$name still opens" for name in ("version1.jls", "version1-onearrays.jls")
    matrix, shared, again = restored(read(joinpath(@__DIR__, "fixtures", name)))
    @test matrix isa oneMatrix{Float32, oneL0.DeviceBuffer} && Array(matrix) == [1 2 3; 4 5 6]
    @test shared isa oneVector{Int16, oneL0.SharedBuffer} && Array(shared) == [258, -1]
    @test again === matrix
end

@testset "a later version, or a cut stream, is an error" begin
    a = oneArray([1, 2, 3])
    bytes, header = serialized(a), length(serialized(nothing)) - 1
    version_at = length(bytes) - (length(serialized(Array(a))) - header)
    @test bytes[version_at] == 1
    @test_throws EOFError restored(bytes[1:(end - 1)])
    bytes[version_at] = 2
    @test_throws "needs a newer oneAPIRs" restored(bytes)
end
