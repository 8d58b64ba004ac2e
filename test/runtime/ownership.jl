using oneAPIRs, Test

include("../support/streams.jl")

const HOST_VISIBLE = (oneL0.SharedBuffer, oneL0.HostBuffer)

gated("host access waits only while memory is dirty, and only for its owner") do
    accesses = (
        a -> a[1],
        value,
        a -> view(a, 1:1)[1],
        a -> only(unsafe_wrap(Array, a)),
        a -> unsafe_load(pointer(a; type = oneL0.HostBuffer)),
    )
    for B in HOST_VISIBLE, access in accesses
        clean, busy, stuck, held = cell(7, B), cell(0, B), cell(0, B), oneAPIRs.oneStream()
        with_gate(held) do open
            add!(stuck, 2; queue = held)
            add!(busy, 5)
            @test (access(clean), access(busy)) == (7, 5)
            waiting = Threads.@spawn access(stuck)
            @test sleeps(waiting)
            open()
            @test fetch(waiting) == 2
        end
    end
end

struct Wrapper{A}
    inner::A
end

unwrap(a::AbstractArray) = a
unwrap(t::Tuple) = unwrap(last(t))
unwrap(w::Wrapper) = unwrap(w.inner)

function nested_kernel(container)
    @inbounds unwrap(container)[1] += 1
    return
end

gated("arrays count wherever they sit in the arguments") do
    launches = (
        (a, queue) -> @oneapi(queue = queue, nested_kernel((1, Wrapper(a)))),
        (a, queue) -> @oneapi(queue = queue, nested_kernel(view(a, 1:1:1))),
        (a, queue) -> @oneapi(queue = queue, nested_kernel(reshape(a, 1, 1))),
        (a, queue) -> @oneapi(queue = queue, (() -> nested_kernel(a))()),
        (a, queue) -> (@oneapi launch = false (() -> nested_kernel(a))())(; queue),
        (a, queue) -> (@oneapi launch = false nested_kernel((cell(),)))((a,); queue),
    )
    for launch in launches
        x, held = cell(), oneAPIRs.oneStream()
        with_gate(held) do open
            launch(x, held)
            affine!(x, x, 10, 0)
            @test !isready(oneAPIRs.record_event())
            open()
            @test value(x) == 10
        end
    end
end

gated("a device pointer takes ownership and does not wait") do
    x, held = cell(), oneAPIRs.oneStream()
    with_gate(held) do _
        add!(x, 1; queue = held)
        @test pointer(x) isa oneL0.ZePtr{Int}
        @test !isready(oneAPIRs.record_event())
    end
end

gated("a library's work on the native list is ordered with ours") do
    from, to, other = cell(), cell(), oneAPIRs.oneStream()
    add!(from, 3)
    oneAPIRs.with_native_handles(other) do (; list)
        @ze zeCommandListAppendMemoryCopy(
            list::Handle,
            UInt(pointer(to))::UInt,
            UInt(pointer(from))::UInt,
            8::Csize_t,
            C_NULL::Handle,
            0::UInt32,
            C_NULL::Handle,
        )
        @test_throws "borrowed" add!(from, 1)
    end
    add!(from, 2)
    @test (value(from), value(to)) == (5, 3)
end

gated("an unordered stream runs independent work past a held lane") do
    stuck, free, held = cell(), cell(), oneAPIRs.oneStream()
    queue = oneAPIRs.oneStream(; in_order = false)
    with_gate(held) do open
        add!(stuck, 1; queue = held)
        add!(stuck, 2; queue)
        add!(free, 5; queue)
        @test value(free) == 5
    end
    @test value(stuck) == 3
end
