# The two formats, on the host and in kernels.
#
# Both store a matrix as *lines*, which are the rows of one and the columns of the other. The entries
# of line `i` are numbers `pointers[i]:pointers[i + 1] - 1` of `indices` and `values`, and their
# indices ascend. The pointers and indices are the matrix's *pattern*. It is checked once and never
# changes, so kernels trust it, and matrices that have one pattern share it.

const Buffer{T} = oneVector{T, DeviceBuffer}
const KernelBuffer{T} = oneDeviceVector{T, AS.CrossWorkgroup}

"What products have worked out about a pattern, each part when it was first needed; see rows.jl."
mutable struct Plans
    Base.@atomic along::Any
    Base.@atomic across::Any
end

Plans() = Plans(nothing, nothing)

"""
    oneAbstractSparseMatrix{Tv, Ti} <: AbstractMatrix{Tv}

A [`oneSparseMatrixCSR`](@ref) or a [`oneSparseMatrixCSC`](@ref).
"""
abstract type oneAbstractSparseMatrix{Tv, Ti <: Integer} <: AbstractMatrix{Tv} end

"What a kernel receives for a [`oneAbstractSparseMatrix`](@ref)."
abstract type oneSparseDeviceMatrix{Tv, Ti} <: AbstractMatrix{Tv} end

for (format, line, pointers, indices) in (
        (:CSR, "row", :rowPtr, :colVal),
        (:CSC, "column", :colPtr, :rowVal),
    )
    OnHost, InKernel = Symbol(:oneSparseMatrix, format), Symbol(:oneSparseDeviceMatrix, format)
    doc = """
        $OnHost{Tv, Ti}(A)
        $OnHost($pointers, $indices, nzVal, dims)

    A sparse matrix in device memory, stored $line by $line, with values of the isbits type `Tv`
    and indices of type `Ti`. Either may be left out. `A` is a sparse or dense matrix, of the host
    or the device. The second form checks its vectors, and shares those that are on the device already.

    The fields are those of the second form, and `nnz`; a kernel sees the same. The values in
    `nzVal` may be changed, but not `$pointers` or `$indices`.
    """
    @eval begin
        @doc $doc mutable struct $OnHost{Tv, Ti <: Integer} <: oneAbstractSparseMatrix{Tv, Ti}
            const $pointers::Buffer{Ti}
            const $indices::Buffer{Ti}
            const nzVal::Buffer{Tv}
            const dims::Dims{2}
            const nnz::Int
            const plans::Plans
        end

        struct $InKernel{Tv, Ti} <: oneSparseDeviceMatrix{Tv, Ti}
            $pointers::KernelBuffer{Ti}
            $indices::KernelBuffer{Ti}
            nzVal::KernelBuffer{Tv}
            dims::Dims{2}
            nnz::Int
        end

        function kernel_convert(A::$OnHost{Tv, Ti}) where {Tv, Ti}
            return $InKernel{Tv, Ti}(map(kernel_convert, buffers(A))..., A.dims, A.nnz)
        end
    end
end

const Compressed{Tv} = Union{oneAbstractSparseMatrix{Tv}, oneSparseDeviceMatrix{Tv}}
const ByRows = Union{oneSparseMatrixCSR, oneSparseDeviceMatrixCSR}
const FlippedSparse = Flipped{oneAbstractSparseMatrix}
const AnySparse = Union{oneAbstractSparseMatrix, FlippedSparse}

pointers(A::Compressed) = getfield(A, 1)
indices(A::Compressed) = getfield(A, 2)

"The pointers, indices and values of `A`."
function buffers(A::oneAbstractSparseMatrix)
    (length(pointers(A)) - 1, length(indices(A)), length(A.nzVal)) ==
        (by_lines(A, size(A))[1], A.nnz, A.nnz) ||
        throw(ArgumentError("one of the vectors of this sparse matrix has been resized"))
    return pointers(A), indices(A), A.nzVal
end

"Turn a row and a column of `A` into a line and an index in it, or the other way round."
by_lines(A::Compressed, pair::Tuple) = A isa ByRows ? pair : reverse(pair)

"The numbers of the entries of line `i`."
Base.@propagate_inbounds function entries(pointers::AbstractVector, i::Int)::UnitRange{Int}
    return (pointers[i] % Int):(pointers[i + 1] % Int - 1)
end

"The last `i` in `range` for which `holds(i)`, which is true up to some point and false after it."
@inline function last_where(holds::F, range::UnitRange{Int})::Int where {F}
    low, high = first(range) - 1, last(range)
    while low < high
        middle = (low + high + 1) >>> 1
        low, high = holds(middle) ? (middle, high) : (low, middle - 1)
    end
    return low
end

"The line that has entry `k`."
@inline function line_of(pointers::AbstractVector, k::Int)::Int
    return last_where(i -> @inbounds(pointers[i]) <= k, 1:(length(pointers) - 1))
end

format(A::oneAbstractSparseMatrix) = A isa ByRows ? oneSparseMatrixCSR : oneSparseMatrixCSC
other_format(A::oneAbstractSparseMatrix) = A isa ByRows ? oneSparseMatrixCSC : oneSparseMatrixCSR

"Another reference to the memory of `v`, so that each holder can be freed by itself."
shared(v::oneVector{T}) where {T} = retained(borrow(v, T, size(v)))

"A matrix with the pattern of `A`. In the other `Format`, that is the pattern of its transpose."
function with_values(A::oneAbstractSparseMatrix, values::Buffer, Format::Type = format(A))
    dims = A isa Format ? size(A) : reverse(size(A))
    return Format(shared(pointers(A)), shared(indices(A)), values, dims, A.nnz, A.plans)
end

Base.size(A::Compressed) = A.dims
device(A::oneAbstractSparseMatrix) = device(A.nzVal)
Internals.dataids(A::oneAbstractSparseMatrix) = Internals.dataids(A.nzVal)
unsafe_free!(A::oneAbstractSparseMatrix) = foreach(unsafe_free!, (pointers(A), indices(A), A.nzVal))

# A generic function would go over every element, stored or not. That could take days, so unlike a
# dense array's elements these are refused at the REPL too.
function check_element_access(::oneAbstractSparseMatrix)
    return SCALAR_INDEXING[] ||
        when_reached(scalar_setting, SCALAR_SETTING[]) === true ||
        refuse(
            "either an element is indexed without `oneAPIRs.@allowscalar`, or this function has no method",
        )
end
check_element_access(::oneSparseDeviceMatrix) = true

"The number of the entry at row `i` and column `j`, or zero if none is stored."
@inline function find_entry(A::Compressed, i::Int, j::Int)::Int
    check_element_access(A)
    line, index = by_lines(A, (i, j))
    stored = @inbounds entries(pointers(A), line)
    k = last_where(k -> @inbounds(indices(A)[k]) <= index, stored)
    return k >= first(stored) && @inbounds(indices(A)[k]) == index ? k : 0
end

@inline function Base.getindex(A::Compressed{Tv}, i::Int, j::Int) where {Tv}
    @boundscheck checkbounds(A, i, j)
    k = find_entry(A, i, j)
    return k == 0 ? zero(Tv) : @inbounds A.nzVal[k]
end

@inline function Base.setindex!(A::Compressed, value, i::Int, j::Int)
    @boundscheck checkbounds(A, i, j)
    k = find_entry(A, i, j)
    if k != 0
        @inbounds A.nzVal[k] = value
    elseif !iszero(value)
        throw_new_entry()
    end
    return A
end

throw_new_entry() = throw(ArgumentError("a sparse matrix on the device cannot gain an entry"))

Base.similar(A::oneAbstractSparseMatrix, ::Type{T}) where {T} = with_values(A, similar(A.nzVal, T))

# Most of Base's generic functions begin by asking for their result, so this turns them all away.
Base.similar(::oneAbstractSparseMatrix, ::Type, ::Dims) = refuse("this function has no method")

@noinline function refuse(what::String)
    throw(ArgumentError(
        """
        $what for a sparse matrix on the device. Work on its stored values, `nonzeros(A)`, on a \
        copy on the host, `SparseMatrixCSC(A)`, or on a dense copy, `oneMatrix(A)`.""",
    ))
end
