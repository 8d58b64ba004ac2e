# oneAPI.jl's names for families of arrays, for use in signatures.
#
# They are defined outside the arrays' own module, because Julia prints a type by an alias from that
# module only if it finds just one.

using LinearAlgebra: Adjoint, Bidiagonal, Diagonal, Transpose, Tridiagonal

"An array on the device whose elements lie together, which is to say a [`oneArray`](@ref)."
const oneDenseArray{T, N} = oneArray{T, N}

"A [`oneArray`](@ref), or a view of one by ranges."
const oneStridedArray{T, N} = Union{
    oneArray{T, N},
    SubArray{T, N, <:oneArray, <:Tuple{Vararg{Internals.RangeIndex}}},
}

"""
A [`oneArray`](@ref), or one of Base's or LinearAlgebra's wrappers of one. As in oneAPI.jl, for
LinearAlgebra's `N` is the rank of the array inside.
"""
const oneWrappedArray{T, N} = Union{
    oneArray{T, N},
    SubArray{T, N, <:oneArrays.Parent},
    Internals.ReshapedArray{T, N, <:oneArrays.Scattered},
    oneArrays.Opaque{T, N},
    PermutedDimsArray{T, N, <:Any, <:Any, <:oneArrays.Parent},
    Union{
        Adjoint{T, A},
        Transpose{T, A},
        Diagonal{T, A},
        Bidiagonal{T, A},
        Tridiagonal{T, A},
        Internals.HermOrSym{T, A},
        Internals.UpperOrLowerTriangular{T, A},
    } where {A <: oneStridedArray{T, N}},
}

for family in (:oneDense, :oneStrided, :oneWrapped)
    array, vector, matrix, either = Symbol.(family, (:Array, :Vector, :Matrix, :VecOrMat))
    @eval begin
        export $array, $vector, $matrix, $either
        @doc $("A one-dimensional [`$array`](@ref).") const $vector{T} = $array{T, 1}
        @doc $("A two-dimensional [`$array`](@ref).") const $matrix{T} = $array{T, 2}
        @doc $("A [`$vector`](@ref) or a [`$matrix`](@ref).") const $either{T} = Union{
            $vector{T},
            $matrix{T},
        }
    end
end
