# Handing matrices to the device's libraries.
#
# A library takes a matrix whose columns are contiguous and evenly spaced. Any other passes through a copy.

const BLAS_TYPES = (Float32, Float64, ComplexF32, ComplexF64)

"An array or a view with even steps, which LinearAlgebra would hand to BLAS."
const Strided{T, N} = Union{
    oneArray{T, N},
    SubArray{T, N, <:oneArray, <:Tuple{Vararg{Internals.RangeIndex}}},
}
const StridedColumns{T} = Union{Strided{T, 1}, Strided{T, 2}}

"`oneapi_matrix_t`."
struct Operand
    memory::MemoryHandle
    offset::UInt64
    leading::Int64
    stride::Int64
end

"`oneapi_dense_t`."
struct DenseProblem
    sizes::NTuple{3, Int64}
    batch::Int64
    alpha::NTuple{2, Float64}
    beta::NTuple{2, Float64}
    operands::NTuple{5, Operand}
    options::NTuple{4, UInt8}
    element::UInt8
end

const NO_OPERAND = Operand(MemoryHandle(0), 0, 0, 0)

letter(::Type{Float16})::Char = 'h'
letter(::Type{Float32})::Char = 's'
letter(::Type{Float64})::Char = 'd'
letter(::Type{ComplexF32})::Char = 'c'
letter(::Type{ComplexF64})::Char = 'z'

"The steps along three dimensions. Those of a dimension with no second element are as a library wants."
function steps(A::Strided)::NTuple{3, Int}
    step(d, otherwise) = size(A, d) > 1 ? get(strides(A), d, 0) : otherwise
    return step(1, 1), step(2, max(size(A, 1), 1)), step(3, 0)
end

is_addressable(::AbstractArray)::Bool = false
function is_addressable(A::Strided{T})::Bool where {T}
    down, across, deep = steps(A)
    is_aligned = (start_address(storage(A)) | byte_offset(storage(A)) % UInt) % sizeof(T) == 0
    return is_aligned &&
        down == 1 &&
        across >= size(A, 1) &&
        (size(A, 3) == 1 || deep >= across * size(A, 2))
end

function Operand(A::Strided)
    first = A isa SubArray && !isempty(A) ? Internals.first_index(A) : 1
    return Operand(allocation(storage(A)).handle, byte_offset(storage(A), first), steps(A)[2:3]...)
end

"A new, packed array with the elements of `A` as `T`s."
packed(A::AbstractArray, ::Type{T} = eltype(A)) where {T} = oneArray{T}(A)

"`A`, or a copy if its elements are not `T`s."
with_eltype(::Type{T}, A::AbstractArray) where {T} = eltype(A) === T ? A : packed(A, T)

"The letter by which BLAS names the transposition of `A`, and the matrix that it applies to."
transposition(A::Adjoint) = 'C', parent(A)
transposition(A::Transpose) = 'T', parent(A)
transposition(A::AbstractArray) = 'N', A

function identity_matrix(like::AbstractArray, ::Type{T}, rows::Int, columns::Int) where {T}
    return tabulate!(I -> I[1] == I[2], similar(storage(like), T, (rows, columns)))
end

is_unsupported(@nospecialize(failure))::Bool = failure isa ZeError &&
    failure.status === :unsupported

"`failure`, with the path that the set-up script has on this machine."
function with_setup_path(failure::ZeError)::ZeError
    script = joinpath(pkgdir(@__MODULE__)::String, "deps", "setup")
    return ZeError(failure.status, replace(failure.message, "deps/setup" => script))
end

"""
Put a routine of BLAS or LAPACK on this task's stream, unless the problem is empty. Its operands are the
`inputs` and then the `outputs`, whose types of element the caller has seen to. docs/c-abi.md lists them.

If the device has no library for it, this throws, or gives `false` for one that is `optional`.
"""
function dense!(
    routine::String,
    options::String,
    sizes::NTuple{3, Int},
    @nospecialize(inputs::Tuple),
    @nospecialize(outputs::Tuple);
    batch::Int = 1,
    α::ComplexF64 = one(ComplexF64),
    β::ComplexF64 = zero(ComplexF64),
    optional::Bool = false,
)::Bool
    (batch == 0 || 0 in sizes) && return true
    given = Any[inputs..., outputs...]
    arrays, reads = copy(given), length(inputs)
    for (place, A) in enumerate(given)
        is_overwritten = place <= reads &&
            any(B -> Internals.mightalias(A, B)::Bool, @view(given[(reads + 1):end]))
        is_addressable(A) && !is_overwritten || (arrays[place] = packed(A))
    end
    problem = DenseProblem(
        sizes,
        batch,
        reim(α),
        reim(β),
        ntuple(
            place -> place <= length(arrays) ? Operand(arrays[place])::Operand : NO_OPERAND,
            Val(5),
        ),
        ntuple(place -> get(codeunits(options), place, 0x00), Val(4)),
        letter(eltype(first(given))),
    )
    is_done = GC.@preserve arrays call_library(routine, problem, optional)
    for (place, A) in enumerate(given)
        arrays[place] === A && continue
        is_done && place > reads && copyto!(A, arrays[place])
        unsafe_free!(arrays[place])
    end
    return is_done
end

function call_library(routine::String, problem::DenseProblem, optional::Bool)::Bool
    try
        @resumable gc_safe oneapi_dense_solve(
            task_stream()::Handle,
            routine::Cstring,
            problem::Ref{DenseProblem},
        )
    catch failure
        is_unsupported(failure) || rethrow()
        optional || rethrow(with_setup_path(failure))
        return false
    end
    return true
end
