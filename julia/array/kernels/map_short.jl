# The map kernel for many short columns on a CPU, such as the coordinates of particles.
#
# A CPU puts neighbouring rows in the lanes of a vector. A column that cannot fill one runs an element at a
# time. Here a work-item takes a whole column, so that the lanes hold neighbouring columns instead.

"Columns are *short* below this many rows."
const SHORT = 8

"Whether the array is worth compiling a second kernel for."
has_short_columns(dims::Dims)::Bool = get(dims, 1, 1) < SHORT && prod(dims) >= 1 << 12

function map_by_columns(dest, source)
    return each_position(Internals.safe_tail(size(dest))) do column
        # The constant limit tells the device that a small launch ends soon.
        for row in 1:SHORT
            row <= size(dest, 1) || break
            I = CartesianIndex(row, column)
            @inbounds dest[I] = element(loaded(source, I), I)
        end
    end
end

const MAP_KERNELS = (
    map_flat,
    map_cartesian,
    map_flat_fours,
    map_cartesian_fours,
    map_by_strips,
    map_by_columns,
)
