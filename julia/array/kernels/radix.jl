# The radix sort, for orderings that come down to comparing numbers.
#
# Each element has a *key*, an unsigned integer that sorts as the element should. A *pass* moves the
# elements to another vector, stably, in the order of one byte of their keys, called the *digit*. The
# passes go from the lowest digit to the highest.
#
# A line is cut into *chunks*. A pass counts each digit in each chunk, and the running totals of the
# counts tell it where each chunk's elements go. So no chunk waits for another.

const DIGITS = 256

"The key of `x`."
radix_key(::Base.Order.ForwardOrdering, x) = ordered_bits(x)
radix_key(order::Base.Order.ReverseOrdering, x) = ~radix_key(order.fwd, x)
radix_key(order::Base.Order.By, x) = radix_key(order.order, order.by(x))

"The type of what `order` gives to `isless` for a `T`, or `Any` if it compares in another way."
compared_type(::Base.Order.ForwardOrdering, T::Type) = T
compared_type(order::Base.Order.ReverseOrdering, T::Type) = compared_type(order.fwd, T)
function compared_type(order::Base.Order.By, ::Type{T}) where {T}
    return compared_type(order.order, Internals.promote_op(order.by, T))
end
compared_type(::Ordering, ::Type) = Any

ordered_bits(x::Union{Bool, Internals.BitUnsigned64}) = x
ordered_bits(x::Internals.BitSigned64) = unsigned(x ⊻ typemin(x))
ordered_bits(x::Char) = reinterpret(UInt32, x)

# As `isless` has it, -0.0 comes before 0.0, and all NaNs come last and tie.
function ordered_bits(x::T) where {T <: Internals.IEEEFloat}
    bits = reinterpret(Signed, x)
    return ifelse(
        isnan(x),
        ~zero(unsigned(bits)),
        unsigned(ifelse(bits < 0, ~bits, bits ⊻ typemin(bits))),
    )
end

"The type of the keys that `order` gives a `T`, or `nothing` if the merge sort is to sort `lines`."
function radix_key_type(order::Ordering, ::Type{T}, lines::Lines) where {T}
    Compared = compared_type(kernel_convert(order), T)
    # The keys of two types would not order a number of one among those of the other.
    Key = isconcretetype(Compared) ? Internals.promote_op(ordered_bits, Compared) : Union{}
    isconcretetype(Key) && line_count(lines) > 0 || return nothing
    # A GPU needs many launches for a pass, has a whole group work on each chunk, and counts in 32 bits.
    suits = if tuning().is_gpu
        2048 <= lines.length <= typemax(UInt32) && lines.length * line_count(lines) >= 1 << 16
    else
        lines.length >= 16 * sizeof(Key)
    end
    return suits ? Key : nothing
end

"The distance between the elements of a line, or `nothing` for neighbours, which take less arithmetic."
line_stride(lines::Lines) = lines.inner == 1 ? nothing : lines.inner

"The index of the element at each position, counted from 1, of line number `line`."
@inline function line_indices(line_length::Int, stride::Union{Nothing, Int}, line::Int)
    slab, lane = quotient_remainder(line - 1, something(stride, 1))
    start = (slab * line_length - 1) * something(stride, 1) + lane + 1
    return position -> start + position * something(stride, 1)
end

"Set `dest`, which may be `source`, to its `lines` in the order of their keys. `key` must be pure."
function radix_sort!(dest::oneVector, source::oneVector, lines::Lines, key::K) where {K}
    scratch, chunk, stride = similar(dest), chunk_length(eltype(dest), lines), line_stride(lines)
    if lines.length <= min(chunk, typemax(UInt32)) && !tuning().is_gpu
        arguments = (dest, scratch, source, lines.length, stride, key)
        when_reached(launch_kernel, sort_line, Groups(line_count(lines), 1), arguments...)
    else
        when_reached(sort_by_passes!, dest, scratch, source, lines, stride, key, chunk)
    end
    unsafe_free!(scratch)
    return dest
end

"The elements in a chunk. There are a few chunks for each core, or each group that a GPU holds."
function chunk_length(::Type{T}, lines::Lines)::Int where {T}
    tune, n, tile = tuning(), lines.length * line_count(lines), radix_depth(T) * GROUP_ITEMS
    return tune.is_gpu ?
        tile * cld(n, tile * (tune.items ÷ 64)) :
        max(cld(16n, tune.items), 1 << 15)
end

"""
The digits that begin `shift` bits up in the keys. They are taken after subtracting the least key, so
that keys which are close together need few passes.
"""
struct Digits{K, U <: Unsigned}
    key::K
    least::U
    shift::Int32
end

@inline function (digits::Digits{K, U})(x)::UInt32 where {K, U}
    above_least = digits.key(x) % U - digits.least
    return (above_least >> (digits.shift % UInt32 & (8sizeof(U) - 1) % UInt32)) % UInt8
end

"The key of `x` twice, as the bounds of the keys of `x` alone. No device is quicker below 32 bits."
@inline key_bounds(key, x) = (wide = key(x) | 0x00000000; (wide, wide))
@inline joint_bounds(a::Tuple, b::Tuple) = (min(a[1], b[1]), max(a[2], b[2]))
is_commutative(::typeof(joint_bounds), ::Type) = true

# Passes are made or left out in pairs, so the elements end in `dest` however many there are. That
# lets the device decide, and the host need not wait for the bounds.
@inline is_needed(shift::Int, (least, greatest)::Tuple) = shift < 16 ||
    (greatest - least) >> (shift & -16) != 0

"One pass, which a group or a work-item for each chunk takes part in."
struct RadixPass{K, D, S, L, B, C}
    key::K
    dest::D
    source::S
    line_length::Int
    stride::L
    chunk::Int
    shift::Int
    # Its one element has a lower and an upper bound of the keys.
    bounds::B
    # By chunk, digit and line. They are counts at first, and then running totals along each line.
    counts::C
end

function sort_by_passes!(dest, scratch, source, lines::Lines, stride, key::K, chunk::Int) where {K}
    Key, chunks = Internals.promote_op(key, eltype(dest)), cld(lines.length, chunk)
    # Short keys have too few passes to repay a look at them all.
    bounds = sizeof(Key) <= 4 ? ((typemin(UInt32), typemax(UInt32)),) : find_bounds(key, source)
    counts = oneArray{Int}(undef, chunks, DIGITS, line_count(lines))
    totals, groups = flat(counts), chunks * line_count(lines)
    count_lines = Lines(1, chunks * DIGITS, line_count(lines))
    function launch(together, alone, pass::RadixPass)
        tuning().is_gpu && when_reached(launch_in_groups, together, groups, pass)::Bool && return
        return when_reached(launch_kernel, alone, Groups(groups, 1), pass)
    end
    for shift in 0:8:max(8sizeof(Key) - 8, 8)
        from, to = iseven(shift ÷ 8) ? (shift == 0 ? source : dest, scratch) : (scratch, dest)
        pass = RadixPass(key, to, from, lines.length, stride, chunk, shift, bounds, counts)
        launch(count_together, count_alone, pass)
        scan_lines!(+, totals, Int, reader(totals), count_lines, nothing)
        launch(move_together, move_alone, pass)
    end
    bounds isa oneArray && unsafe_free!(bounds)
    return unsafe_free!(counts)
end

function find_bounds(key::K, source::oneVector) where {K}
    input = MappedReader(Base.Fix1(key_bounds, key), (reader(source),))
    return fold_lines(
        input,
        joint_bounds,
        value_type(input),
        DeviceBuffer,
        Lines(1, length(source), 1),
    )
end

"""
Unless `pass` is left out, call `f(digits, index, positions, slot)` for this group's chunk: its
`positions` in its line, the `index` of each position, and the `slot` in `pass.counts` of each digit.
"""
@inline function with_chunk(f::F, pass::RadixPass) where {F}
    bounds, chunks = @inbounds(pass.bounds[1]), size(pass.counts, 1)
    is_needed(pass.shift, bounds) || return
    line, chunk = quotient_remainder(get_group_id() - 1, chunks)
    positions = (chunk * pass.chunk + 1):min((chunk + 1) * pass.chunk, pass.line_length)
    slot(digit) = (line * DIGITS + digit - 1) * chunks + chunk + 1
    digits = Digits(pass.key, bounds[1], pass.shift % Int32)
    @inline f(digits, line_indices(pass.line_length, pass.stride, line + 1), positions, slot)
    return
end

"How many elements of the line go before those whose count was in `slot`."
@inline function placed_before(pass::RadixPass, slot::Int)::Int
    is_first = quotient_remainder(slot - 1, size(pass.counts, 1) * DIGITS)[2] == 0
    return is_first ? 0 : @inbounds pass.counts[slot - 1]
end

# From here on a work-item works alone, with a table of its digits in local memory.

function count_alone(pass::RadixPass)
    table = oneLocalArray(Int, DIGITS)
    return with_chunk(pass) do digits, index, positions, slot
        foreach(digit -> (@inbounds table[digit] = 0), 1:DIGITS)
        for position in positions
            @inbounds table[digits(pass.source[index(position)]) + 1] += 1
        end
        foreach(digit -> (@inbounds pass.counts[slot(digit)] = table[digit]), 1:DIGITS)
    end
end

function move_alone(pass::RadixPass)
    placed = oneLocalArray(Int, DIGITS)
    return with_chunk(pass) do digits, index, positions, slot
        foreach(digit -> (@inbounds placed[digit] = placed_before(pass, slot(digit))), 1:DIGITS)
        for position in positions
            x = @inbounds pass.source[index(position)]
            place = @inbounds placed[digits(x) + 1] += 1
            # Another task may have changed the elements since they were counted.
            @inbounds pass.dest[index(min(place, pass.line_length))] = x
        end
    end
end
