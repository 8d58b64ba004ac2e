# A pattern as a product reads it: row by row, in parts of equal work.
#
# A product takes one *step* for each entry, and one for the end of each row. Cutting the steps into
# equal parts balances the work whatever the rows' lengths are (Merrill and Garland, 2016).
#
# A product across the stored lines could scatter with atomic additions, but their order would
# change the rounding from run to run. It reads a transposed copy of the pattern instead. That
# refers to the matrix's own values, so it stays right when those change.

"The steps in a part."
const PART = GROUP_ITEMS

struct Rows{V, P, D}
    pointers::V
    columns::V
    "Where the value of each entry is stored, or `nothing` if they are stored in this order."
    places::P
    "For the start of each part and the end of the last, how many rows have ended before it."
    ended::D
end

step_count(pointers::AbstractVector, columns::AbstractVector) = length(pointers) -
    1 +
    length(columns)

@inline value_place(rows::Rows, k::Int) = isnothing(rows.places) ?
    k :
    @inbounds(rows.places[k]) % Int

function Rows(pointers::Buffer, columns::Buffer, places::Union{Nothing, Buffer})
    ended = Buffer{Int}(undef, cld(step_count(pointers, columns), PART) + 1)
    foreach_index(length(ended)) do part
        @inbounds ended[part] = last_where(1:(length(pointers) - 1)) do row
            return @inbounds(pointers[row + 1]) % Int - 1 + row <= (part - 1) * PART
        end
    end
    return Rows(pointers, columns, places, ended)
end

"The lines of `A` as rows."
function rows_along(A::oneAbstractSparseMatrix{<:Any, Ti}) where {Ti}
    own, others, _ = buffers(A)
    ended = remembered(() -> Rows(own, others, nothing).ended, A.plans, :along)::Buffer{Int}
    return Rows(own, others, nothing, ended)
end

"The rows that cross the lines of `A`."
function rows_across(A::oneAbstractSparseMatrix{<:Any, Ti}) where {Ti}
    own, others, _ = buffers(A)
    rows = remembered(A.plans, :across) do
        return Rows(transposed_pattern(own, others, by_lines(A, size(A))[2])...)
    end
    return rows::Rows{Buffer{Ti}, Buffer{Ti}, Buffer{Int}}
end

"The pointers and indices of the `count` lines that cross a pattern, and each entry's number in it."
function transposed_pattern(pointers::Buffer{Ti}, indices::Buffer{Ti}, count::Int) where {Ti}
    # The sort is stable, so the entries of each new line are in order too.
    places = sortperm!(similar(indices), indices)
    new_pointers, new_indices = similar(pointers, count + 1), similar(indices)
    foreach_index(max(count + 1, length(indices))) do i
        if i <= length(new_pointers)
            before = last_where(k -> @inbounds(indices[places[k]]) < i, 1:length(indices))
            @inbounds new_pointers[i] = (before + 1) % Ti
        end
        if i <= length(new_indices)
            @inbounds new_indices[i] = line_of(pointers, places[i] % Int) % Ti
        end
    end
    return new_pointers, new_indices, places
end

"Field `name` of `plans`, from `make()` if it is not there yet. Tasks that race make equal plans."
function remembered(make::F, plans::Plans, name::Symbol) where {F}
    known = getfield(plans, name, :acquire)
    isnothing(known) || return known
    plan = when_reached(make)
    # Work that is being captured has not run, so only its own graph can use what it makes.
    is_capturing(task_stream()) || setfield!(plans, name, plan, :release)
    return plan
end
