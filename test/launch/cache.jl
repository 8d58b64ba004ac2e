# When kernels are compiled, and when they are not.

using oneAPIRs, Test

function compilations(f)
    return (before = oneAPIRs.stats().compilations; f(); oneAPIRs.stats().compilations - before)
end

constant() = 1
store!(a) = (a[1] = constant(); nothing)
run_store(a) = (@oneapi store!(a); only(Array(a)))

const A = oneAPIRs.zeros(Int, 1)

@testset "one compilation serves every way to launch" begin
    @test compilations(() -> run_store(A)) == 1
    @test compilations(() -> (run_store(A); (@oneapi launch = false store!(A))(A))) == 0
    @test compilations(() -> run_store(oneAPIRs.zeros(Int32, 1))) == 1
    @test compilations(() -> @oneapi name = "other" store!(A)) == 1
    @test compilations(() -> @oneapi name = string("oth", "er") store!(A)) == 0
end

const KERNEL = @oneapi launch = false store!(A)

unrelated() = 0

@testset "an unrelated definition compiles nothing" begin
    @test compilations(() -> run_store(A)) == 0
end

@eval constant() = 2

@testset "redefining a callee takes effect at the next launch" begin
    @test run_store(A) == 2
    KERNEL(fill!(A, 0))
    @test Array(A) == [2]
end

store!(a::AbstractVector{Int}) = (a[1] = 3; nothing)

@testset "so does a more specific method" begin
    @test run_store(A) == 3
end

mended!(a) = (a[1] = not_yet_defined(); nothing)

@testset "a kernel that does not compile fails each time" begin
    for _ in 1:2
        @test_throws "not_yet_defined" @oneapi mended!(A)
    end
end

not_yet_defined() = 4

@testset "until it is mended" begin
    @oneapi mended!(A)
    @test Array(A) == [4]
end

numbered!(a, ::Val{N}) where {N} = (a[N] = N; nothing)

@testset "tasks that race for new kernels compile each once" begin
    arrays = [oneAPIRs.zeros(Int, 3) for _ in 1:8]
    function racing()
        return @sync for a in arrays
            Threads.@spawn for n in 1:3
                @oneapi numbered!(a, Val(n))
            end
        end
    end
    @test compilations(racing) == 3
    @test all(a -> Array(a) == 1:3, arrays)
end
