using Adapt: Adapt, adapt

# Only its rule can convert this: it is mutable, and its name cannot go to a device.
mutable struct Field{A}
    values::A
    name::String
end

struct DeviceField{A}
    values::A
    letters::Int
end

Adapt.adapt_structure(to, field::Field) = DeviceField(adapt(to, field.values), length(field.name))

struct Model{F, S}
    field::F
    scale::S
end

Adapt.@adapt_structure Model

struct Unruled{A}
    content::A
end

struct Shift{A} <: Function
    by::A
    times::Int
end

(shift::Shift)(x) = x + shift.times * shift.by[1]

struct Lookup <: Function
    table::oneVector{Int, oneL0.DeviceBuffer}
end

(lookup::Lookup)(i) = lookup.table[i]

Adapt.adapt_structure(to, lookup::Lookup) = Base.Fix1(getindex, adapt(to, lookup.table))

function spell!(model)
    model.field.values[get_global_id()] += model.scale[] * model.field.letters
    return
end

spell_now!(model) = (@oneapi items = 4 spell!(model); nothing)

@testset "a struct reaches a kernel through its rule, and the launch allocates nothing" begin
    model = Model(Field(oneArray(1:4), "abc"), Ref(10))
    spell_now!(model)
    @test Array(model.field.values) == 31:34
    @test @allocated(spell_now!(model)) == 0
end

@testset "rules are followed at any depth, and structs without one are converted as ever" begin
    a = oneArray(1:4)
    field, expected = Field(a, "ab"), DeviceField(kernel_convert(a), 2)
    @test @inferred(kernel_convert((1, (; field))))[2].field === expected
    @test @inferred(kernel_convert(Unruled(Unruled(field)))).content.content === expected
    @test @inferred(kernel_convert(Model(Unruled(a), 1))).field.content === kernel_convert(a)
    @test kernel_convert(() -> field).field === expected
    @test kernel_convert(Field(view(a, 1:2:3), "")).values === kernel_convert(view(a, 1:2:3))
end

@testset "a callable struct works with a rule and without" begin
    @test Array(map(Shift(oneArray([10]), 2), oneArray(1:3))) == 21:23
    @test Array(map(Lookup(oneArray([5, 6, 7])), oneArray([3, 1]))) == [7, 5]
end

@testset "a rule that is added after a refusal is used" for Kind in (Any, Function)
    Rigid = Symbol(:Rigid, Kind)
    @eval struct $Rigid <: $Kind
        values::oneVector{Int, oneL0.DeviceBuffer}
    end
    rigid = @eval $Rigid(oneArray(1:2))
    @test_throws "type parameter" invokelatest(kernel_convert, (rigid,))
    @eval Adapt.adapt_structure(to, rigid::$Rigid) = (adapt(to, rigid.values),)
    @test invokelatest(kernel_convert, (rigid,)) === ((kernel_convert(rigid.values),),)
end

# Its rule keeps the type, and counts how often it has been applied.
struct Counter
    count::Int
end

Adapt.adapt_structure(::oneAPIRs.KernelAdaptor, counter::Counter) = Counter(counter.count + 1)

struct Double
    value::Float64
end

Adapt.adapt_storage(::oneAPIRs.KernelAdaptor, double::Double) = Float32(double.value)

store_count!(a, counter) = (a[1] = counter.count; nothing)

struct Marked end
struct HoldsMarked
    part::Marked
end

Adapt.adapt_storage(::oneAPIRs.KernelAdaptor, ::Marked) = 1

@testset "an isbits struct that cannot hold its converted part stays as it is" begin
    @test kernel_convert((Marked(), HoldsMarked(Marked()))) === (1, HoldsMarked(Marked()))
end

@testset "the rule of an isbits type is followed, once, at any depth" begin
    a, once = oneArray([0, 0, 0]), Counter(1)
    @test @inferred(kernel_convert(Double(1))) === 1.0f0
    @test @inferred(kernel_convert((Unruled((; x = Counter(0))), 2))) === (Unruled((; x = once)), 2)
    @test kernel_convert(Ref(Counter(0)))[] === once
    @test kernel_convert(Model(Counter(0), Double(1))) === Model(once, 1.0f0)
    @test kernel_convert(Model((Unruled(a), Counter(0)), 1)).field[2] === once
    @oneapi store_count!(a, Counter(0))
    @test Array(a) == [1, 0, 0]
    counter = Counter(6)
    @test Array(map(x -> x + counter.count, a)) == [8, 7, 7]
    # An element is data, and not an argument.
    counters = oneAPIRs.fill(once, 3)
    fill!(view(counters, 1:2:3), counter)
    @test Array(counters) == [counter, once, counter]
end

@testset "arrays behind a rule are owned, so streams are ordered by them" begin
    model = Model(Field(oneAPIRs.zeros(Int, 4), "a"), Ref(1))
    streams = (oneAPIRs.oneStream(), oneAPIRs.oneStream())
    for turn in 1:200
        @oneapi items = 4 queue = streams[mod1(turn ÷ 5, 2)] spell!(model)
    end
    @test Array(model.field.values) == fill(200, 4)
end

@testset "adapt moves arrays both ways, and keeps their wrappers" begin
    moved = adapt(oneArray, Model([1 2; 3 4]', 1:3))
    @test parent(moved.field) isa oneMatrix{Int} && moved.scale === 1:3
    @test adapt(oneArray, moved.field.parent) === moved.field.parent
    @test adapt(Array, moved).field == [1 3; 2 4]
    @test adapt(oneArray{Float32}, [1.0, 2.0]) isa oneVector{Float32}
    @test is_shared(adapt(oneArray{Int, 1, oneL0.SharedBuffer}, [1]))
end
