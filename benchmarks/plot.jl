# Draws the time of an application's step against its size, as SVG, from the rows of table.jl.
#
#     deps/julia benchmarks/table.jl application | deps/julia benchmarks/plot.jl > docs/step.svg

const ROW = r"\| (.*) on (\d+) × (\d+) cells \| (\S+) (\S+) \| (.*?) \| (\S+) (\S+) \|"
const LEFT, RIGHT, TOP, BOTTOM = 70, 610, 40, 300

milliseconds(number, unit)::Float64 = parse(Float64, number) / (unit == "µs" ? 1000 : 1)

"The function that places `values` between two coordinates on a log scale, and the powers of ten on it."
function axis(values::Vector{Float64}, from::Int, to::Int)
    low, high = floor(Int, log10(minimum(values))), ceil(Int, log10(maximum(values)))
    return value -> round(from + (to - from) * (log10(value) - low) / (high - low); digits = 1),
        low:high
end

label(x::Real, y::Real, text, style::String) = println("<text x='$x' y='$y' $style>$text</text>")

function main()
    device, lines... = readlines()
    rows = filter(!isnothing, match.(ROW, lines))
    isempty(rows) && error("the input has no rows of an application")
    cells = [parse(Float64, row[2]) * parse(Float64, row[3]) for row in rows]
    ours, theirs = ([milliseconds(row[k], row[k + 1]) for row in rows] for k in (4, 7))
    (x, widths), (y, heights) = axis(cells, LEFT, RIGHT), axis([ours; theirs], BOTTOM, TOP)

    println(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 640 350' font-family='sans-serif' font-size='13'>",
    )
    println("<rect width='640' height='350' fill='white'/>")
    label(LEFT, 22, "$(uppercasefirst(rows[1][1])), $device", "font-weight='bold'")
    for power in widths
        println("<path d='M$(x(10.0^power)) $TOP V$BOTTOM' stroke='#ddd'/>")
        label(
            x(10.0^power),
            BOTTOM + 20,
            "10<tspan dy='-6' font-size='10'>$power</tspan>",
            "text-anchor='middle'",
        )
    end
    label((LEFT + RIGHT) / 2, BOTTOM + 40, "cells", "text-anchor='middle'")
    for power in heights
        println("<path d='M$LEFT $(y(10.0^power)) H$RIGHT' stroke='#ddd'/>")
        label(
            LEFT - 8,
            y(10.0^power) + 4,
            "$(power < 0 ? 1 / 10^-power : 10^power) ms",
            "text-anchor='end'",
        )
    end
    for (name, times, colour, shift) in (
            ("oneAPIRs", ours, "#0068b5", 20),
            (rows[1][6], theirs, "#b35900", -12),
        )
        points = join(("$(x(n)),$(y(time))" for (n, time) in zip(cells, times)), ' ')
        println("<polyline points='$points' fill='none' stroke='$colour' stroke-width='2.5'/>")
        label(x(cells[1]), y(times[1]) + shift, name, "fill='$colour'")
    end
    println("</svg>")
    return
end

main()
