# Operations that keep zeros zero, and so are operations on a matrix's stored values.
#
# Base expresses `2A`, `A / 2`, `-A`, `A + B`, `conj` and their kin as broadcasts.

struct SparseStyle <: Broadcast.BroadcastStyle end

Broadcast.BroadcastStyle(::Type{<:AnySparse}) = SparseStyle()
Broadcast.BroadcastStyle(style::SparseStyle, ::Broadcast.AbstractArrayStyle) = style

"`x`, a broadcast or an operand of one, with each sparse matrix `A` replaced by `f(A)`."
replace_sparse(f::F, A::AnySparse) where {F} = f(A)
function replace_sparse(f::F, bc::Broadcasted) where {F}
    return broadcasted(bc.f, map(x -> replace_sparse(f, x), bc.args)...)
end
function replace_sparse(f, x)
    return x isa Union{Number, Ref} ? x : refuse("there is no broadcast with a dense array")
end

"Throw unless `bc` gives zero wherever its sparse operands are zero."
function check_keeps_zeros(bc::Broadcasted)
    at_zero = replace_sparse(A -> Ref(zero(eltype(A))), bc)
    return iszero(Internals.materialize(at_zero)) ||
        refuse("there is no broadcast that turns zeros into other values")
end

sparse_operands(A::AnySparse) = (A,)
sparse_operands(bc::Broadcasted) = foldl(
    (a, x) -> (a..., sparse_operands(x)...),
    bc.args;
    init = (),
)
sparse_operands(x) = ()

# Comparing the patterns would take a wait, so only one that is shared counts.
shares_pattern(A::oneAbstractSparseMatrix, B::AnySparse) = B isa format(A) && A.plans === B.plans

function check_sizes(A::AnySparse, B::AnySparse)
    return size(A) == size(B) ||
        throw(DimensionMismatch("the matrices have the sizes $(size(A)) and $(size(B))"))
end

"The elements of `B` at the entries of `A`."
function values_at(A::oneAbstractSparseMatrix, B::AnySparse)
    shares_pattern(A, B) && return B.nzVal
    values = similar(A.nzVal, eltype(B))
    foreach_entry((i, j, k) -> (@inbounds values[k] = B[i, j]), A)
    return values
end

"The line and index in `A` of each entry of `B`."
function places_in(A::oneAbstractSparseMatrix, B::AnySparse)
    places, is_flipped = Buffer{Dims{2}}(undef, stored(B).nnz), B isa FlippedSparse
    foreach_entry(stored(B)) do i, j, k
        @inbounds places[k] = by_lines(A, is_flipped ? (j, i) : (i, j))
    end
    return places
end

"A matrix like `A`, with any values, that has an entry wherever `A` or `B` has. It may be `A`."
function joint_pattern(A::oneAbstractSparseMatrix, B::AnySparse)
    check_sizes(A, B)
    shares_pattern(A, B) && return A
    places = sort!(unique(vcat(places_in(A, A), places_in(A, B))))
    length(places) == A.nnz && return A
    return from_places(typeof(A), places, similar(A.nzVal, length(places)), size(A))
end

function Base.copy(bc::Broadcasted{SparseStyle})
    check_keeps_zeros(bc)
    first, others... = sparse_operands(bc)
    leading = first isa FlippedSparse ? copy(first) : first
    A = foldl(joint_pattern, others; init = leading)
    values = replace_sparse(B -> values_at(A, B === first ? leading : B), bc)
    return with_values(A, Internals.materialize(values))
end

function Broadcast.materialize!(::SparseStyle, dest, bc::Broadcasted)
    dest isa FlippedSparse && refuse("there is no broadcast into a transpose")
    dest isa oneAbstractSparseMatrix || return copyto!(dest, Internals.materialize(bc))
    check_keeps_zeros(bc)
    all(B -> joint_pattern(dest, B) === dest, sparse_operands(bc)) || throw_new_entry()
    Broadcast.materialize!(dest.nzVal, replace_sparse(B -> values_at(dest, B), bc))
    return dest
end

Base.copyto!(dest::oneAbstractSparseMatrix, source::AnySparse) = dest .= source
Base.:(==)(A::AnySparse, B::AnySparse) = size(A) == size(B) && !any((A .!= B).nzVal)
Base.fill!(A::oneAbstractSparseMatrix, x) = A .= Ref(x)
Base.zero(A::oneAbstractSparseMatrix) = with_values(A, zero(A.nzVal))
