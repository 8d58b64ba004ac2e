# Making sparse matrices, and changing their format or types. Only a request for a matrix of two
# dimensions, such as `oneMatrix(A)` or `Matrix(A)`, gives a dense one.

"What can be wrong with a pattern. Where several things are, the first is reported."
const FAULTS = (
    "the pointers must start at 1, never fall, and end at one more than the number of entries",
    "an index lies outside the matrix",
    "the indices in each stored row or column must ascend, with none repeated",
)

function check_pattern(pointers::Buffer, indices::Buffer, span::Int)::Nothing
    found, count = fill!(Buffer{Int32}(undef, length(FAULTS)), 0), length(indices)
    foreach_index(max(length(pointers), count)) do i
        @inbounds if i <= length(pointers)
            is_sound = i == 1 ? pointers[1] == 1 : pointers[i - 1] <= pointers[i]
            is_sound && (i < length(pointers) || pointers[i] == count + 1) || (found[1] = 1)
        end
        @inbounds if i <= count
            1 <= indices[i] <= span || (found[2] = 1)
            if i > 1 && indices[i - 1] >= indices[i]
                pointers[max(line_of(pointers, i), 1)] == i || (found[3] = 1)
            end
        end
    end
    fault = findfirst(!iszero, Array(found))
    unsafe_free!(found)
    return isnothing(fault) ? nothing : throw(ArgumentError(FAULTS[fault]))
end

function check_index_type(::Type{Ti}, dims::Dims{2}, count::Int)::Nothing where {Ti}
    all(>=(0), dims) || throw(ArgumentError("a matrix cannot have the size $dims"))
    max(dims..., count + 1) <= typemax(Ti) ||
        throw(ArgumentError("$Ti cannot index a matrix of size $dims with $count entries"))
    return
end

as_buffer(::Type{T}, v::AbstractVector) where {T} = v isa Buffer{T} ? shared(v) : Buffer{T}(v)

value_parameter(::Type{<:oneAbstractSparseMatrix{Tv}}, ::Type) where {Tv} = Tv
value_parameter(::Type, Default::Type) = Default
index_parameter(::Type{<:oneAbstractSparseMatrix{<:Any, Ti}}, ::Type) where {Ti} = Ti
index_parameter(::Type, Default::Type) = Default
format(::Type{S}) where {S} = S <: ByRows ? oneSparseMatrixCSR : oneSparseMatrixCSC

function (::Type{S})(
    pointers::AbstractVector{<:Integer},
    indices::AbstractVector{<:Integer},
    values::AbstractVector,
    dims::NTuple{2, Integer},
) where {S <: oneAbstractSparseMatrix}
    Tv, Ti = value_parameter(S, eltype(values)), index_parameter(S, eltype(indices))
    sizes, count = map(Int, dims), length(values)
    check_index_type(Ti, sizes, count)
    lines, span = S <: ByRows ? sizes : reverse(sizes)
    (length(pointers), length(indices)) == (lines + 1, count) ||
        throw(DimensionMismatch(
            """
        a $(format(S)) of size $sizes with $count values needs $(lines + 1) pointers and $count \
        indices, not $(length(pointers)) and $(length(indices))""",
        ))
    pattern = as_buffer(Ti, pointers), as_buffer(Ti, indices)
    check_pattern(pattern..., span)
    return format(S)(pattern..., as_buffer(Tv, values), sizes, count, Plans())
end

function (::Type{S})(source::AnySparse) where {S <: oneAbstractSparseMatrix}
    A = source isa FlippedSparse ? copy(source) : source
    Tv, Ti = value_parameter(S, eltype(A)), index_parameter(S, eltype(indices(A)))
    A isa format(S){<:Any, Ti} && return with_values(A, Buffer{Tv}(buffers(A)[3]))
    check_index_type(Ti, size(A), A.nnz)
    rows = A isa format(S) ? rows_along(A) : rows_across(A)
    values, old = Buffer{Tv}(undef, A.nnz), A.nzVal
    foreach_index(k -> (@inbounds values[k] = old[value_place(rows, k)]), A.nnz)
    pattern = as_buffer(Ti, rows.pointers), as_buffer(Ti, rows.columns)
    return format(S)(pattern..., values, size(A), A.nnz, Plans())
end

function (::Type{S})(dense::Union{Matrix, oneMatrix}) where {S <: oneAbstractSparseMatrix}
    A = convert(oneArray, dense)
    lines = S <: ByRows ? permutedims(A) : A
    found = findall(!iszero, lines)
    return from_places(S, map(I -> (I[2], I[1]), found), lines[found], size(A))
end

"A matrix with `values` at `places`, which are pairs of a line and an index, in ascending order."
function from_places(::Type{S}, places::oneVector, values::oneVector, dims::Dims{2}) where {S}
    starts = Buffer{Int}(undef, dims[S <: ByRows ? 1 : 2] + 1)
    foreach_index(length(starts)) do line
        before = last_where(k -> @inbounds(places[k][1]) < line, 1:length(places))
        @inbounds starts[line] = before + 1
    end
    return S(starts, map(last, places), values, dims)
end

Base.convert(::Type{S}, A::AbstractMatrix) where {S <: oneAbstractSparseMatrix} = A isa S ?
    A :
    S(A)::S

Base.copy(A::oneAbstractSparseMatrix) = with_values(A, copy(A.nzVal))
Base.copy(A::FlippedSparse) = with_values(
    parent(A),
    flip(A).(parent(A).nzVal),
    other_format(parent(A)),
)

"What `A` does to each value that is stored for it."
flip(A::AnySparse) = A isa Adjoint ? adjoint : A isa Transpose ? transpose : identity

"The matrix whose storage `A` uses."
stored(A::AnySparse) = A isa FlippedSparse ? parent(A) : A

oneArray(A::AnySparse) = copy(A)
oneArray{T}(A::AnySparse) where {T} = (B = copy(A); with_values(B, as_buffer(T, B.nzVal)))
Base.convert(::Type{D}, A::AnySparse) where {D <: oneArray} = convert(D, oneMatrix(A))
function oneArray{T, 2, B}(A::AnySparse) where {T, B}
    return copyto!(oneArray{T, 2, B}(undef, size(A)), A)
end

"Call `visit(i, j, k)` on the device for each entry of `A`, with its row, column and number."
function foreach_entry(visit::F, A::oneAbstractSparseMatrix) where {F}
    return foreach_index(A.nnz) do k
        i, j = by_lines(A, (line_of(pointers(A), k), @inbounds(indices(A)[k]) % Int))
        return visit(i, j, k)
    end
end

function Base.copyto!(dest::Union{Matrix, oneMatrix}, source::AnySparse)
    size(dest) == size(source) ||
        throw(DimensionMismatch("cannot copy a matrix of size $(size(source)) to $(size(dest))"))
    A = source isa FlippedSparse ? copy(source) : source
    write_entries!(fill!(dest, zero(eltype(dest))), A)
    return dest
end

function write_entries!(dest::oneMatrix, A::oneAbstractSparseMatrix)
    values = A.nzVal
    return foreach_entry((i, j, k) -> (@inbounds dest[i, j] = values[k]), A)
end

function write_entries!(dest::Matrix, A::oneAbstractSparseMatrix)
    own, others, values = map(Array, buffers(A))
    for line in 1:(length(own) - 1), k in entries(own, line)
        dest[by_lines(A, (line, others[k]))...] = values[k]
    end
    return
end
