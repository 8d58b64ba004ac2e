# Printing: a list of the stored entries, of which only those that fit the screen are read.

function Base.summary(io::IO, A::AnySparse)
    count = stored(A).nnz
    print(io, join(size(A), '×'), ' ')
    A isa FlippedSparse ? print(io, flip(A), "(::", typeof(stored(A)), ')') : print(io, typeof(A))
    return print(io, " with ", count, count == 1 ? " stored entry" : " stored entries")
end

Base.show(io::IO, A::Union{AnySparse, oneSparseDeviceMatrix}) = summary(io, A)
Base.show(io::IO, ::MIME"text/plain", A::oneSparseDeviceMatrix) = summary(io, A)

function Base.show(io::IO, ::MIME"text/plain", A::AnySparse)
    summary(io, A)
    stored(A).nnz > 0 && show_elements(print_entries, io, stored(A).nzVal, A)
    return
end

function print_entries(io::IO, values::AbstractVector, source::AnySparse)
    A, count = stored(source), length(values)
    half = get(io, :limit, false)::Bool ? max((displaysize(io)[1] - 5) ÷ 2, 1) : count
    runs = count > 2half ? (1:half, (count - half + 1):count) : (1:count,)
    own, widths = Array(pointers(A)), ndigits.(size(source))
    print(io, ':')
    for run in runs
        first(run) > 1 && print(io, "\n  ⋮")
        for (k, index) in zip(run, Array(view(indices(A), run)))
            place = by_lines(A, (line_of(own, k), index))
            i, j = lpad.(source isa FlippedSparse ? reverse(place) : place, widths)
            print(io, "\n  [", i, ", ", j, "]  =  ")
            show(
                IOContext(io, :compact => true, :typeinfo => eltype(source)),
                flip(source)(values[k]),
            )
        end
    end
    return
end
