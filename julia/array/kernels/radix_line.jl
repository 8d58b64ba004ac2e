# The radix sort of a line that is one chunk, on a CPU.
#
# Such a line needs nobody else's counts, so one work-item makes all its passes. Its digits are as wide
# as suits the line's length and the range of its keys, and each pass counts them for the next.

"The most bits in a digit. Two tables of so many counts stay in a core's nearest cache."
const WIDEST_DIGIT = 11

"How many passes sort `count` keys that are within `range` of each other, and the bits in a digit."
@inline function plan_digits(range::Unsigned, count::Int)::Tuple{Int, Int}
    bits, widest = 8sizeof(range) - leading_zeros(range),
        count < 1 << WIDEST_DIGIT ? 8 : WIDEST_DIGIT
    passes = max(quotient_remainder(bits + widest - 1, widest)[1], 1)
    return passes, quotient_remainder(bits + passes - 1, passes)[1]
end

function sort_line(dest, scratch, source, line_length::Int, stride, key)
    tables, positions = oneLocalArray(UInt32, (1 << WIDEST_DIGIT, 2)), 1:line_length
    index = line_indices(line_length, stride, get_group_id())
    bounds = key_bounds(key, @inbounds source[index(1)])
    for position in positions
        x = @inbounds scratch[index(position)] = source[index(position)]
        bounds = joint_bounds(bounds, key_bounds(key, x))
    end
    least, (passes, width) = bounds[1], plan_digits(bounds[2] - bounds[1], line_length)
    digits = 1:(1 << width)
    function digit(x, pass::Int)
        shifted = (key(x) % typeof(least) - least) >> (pass * width & (8sizeof(least) - 1))
        return shifted % Int & (last(digits) - 1) + 1
    end
    # With a copy in `scratch` to start from, any number of passes can end in `dest`.
    from, to, next = isodd(passes) ? (scratch, dest, scratch) : (source, scratch, dest)
    foreach(d -> (@inbounds tables[d, 1] = 0), digits)
    for position in positions
        @inbounds tables[digit(from[index(position)], 0), 1] += 0x01
    end
    @inbounds for pass in 0:(passes - 1)
        own, other, total = pass & 1 + 1, 2 - pass & 1, UInt32(0)
        for d in digits
            tables[d, own], tables[d, other], total = total, 0x00, total + tables[d, own]
        end
        for position in positions
            x = from[index(position)]
            place = tables[digit(x, pass), own] += 0x01
            tables[digit(x, pass + 1), other] += 0x01
            # Another task may have changed the elements since they were counted.
            to[index(min((place - 0x01) % Int + 1, line_length))] = x
        end
        from, to, next = to, next, to
    end
    return
end
