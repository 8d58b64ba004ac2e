# Printing, which is Base's, on a host copy.

# Past this size, output that is cut to the screen reads only the elements that it shows.
const MAX_SHOWN_BYTES = 1 << 26

function show_elements(show::F, io::IO, a::AbstractArray, args...) where {F}
    is_cut = get(io, :limit, false)::Bool
    elements = is_cut && isinteractive() ? elements_or_report(a) : readable(a, is_cut)
    isnothing(elements) && return nothing
    return @allowscalar show(io, elements, args...)
end

"An array with the elements of `a` that Base can print. What spoiled them is thrown from here."
function readable(a::AbstractArray, is_cut::Bool)::AbstractArray
    is_cut && length(a) * sizeof(eltype(a)) > MAX_SHOWN_BYTES || return Array(one_based(a))
    @allowscalar first(a)
    return Elementwise(one_based(a))
end

# A kernel's failure is often first met when the REPL shows its result. The REPL takes any exception
# from `show` for a fault of its own, so this reports it as the REPL would have for the expression.
function elements_or_report(a::AbstractArray)::Union{AbstractArray, Nothing}
    try
        return readable(a, true)
    catch failure
        failure isa InterruptException && rethrow()
        setglobal!(Base.MainInclude, :err, current_exceptions())
        Base.invokelatest(Base.display_error, stderr, failure, nothing)
        return nothing
    end
end

"Hides from dispatch that an array is on the device."
struct Elementwise{T, N, A <: AbstractArray{T, N}} <: AbstractArray{T, N}
    array::A
end

Base.size(a::Elementwise) = size(a.array)
Base.getindex(a::Elementwise{T, N}, I::Vararg{Int, N}) where {T, N} = a.array[I...]

Base.print_array(io::IO, a::AnyOneArray) = show_elements(Base.print_array, io, a)
function Base.show_vector(io::IO, a::AnyOneVector, open = '[', close = ']')
    return show_elements(Base.show_vector, io, a, open, close)
end
function Base._show_nonempty(io::IO, a::AnyOneArray, prefix::String)
    return show_elements(Base._show_nonempty, io, a, prefix)
end
Base.show_zero_dim(io::IO, a::AnyOneArray) = show_elements(Base.show_zero_dim, io, a)

Base.print_array(io::IO, D::oneDiagonal) = Base.print_array(io, Diagonal(Array(D.diag)))
Base.show(io::IO, D::oneDiagonal) = show(io, Diagonal(Array(D.diag)))

on_host(A::oneTriangular) = typeof(A).name.wrapper(Array(parent(A)))
on_host(A::AbstractMatrix) = Array(A)

Base.print_array(io::IO, A::oneStructured) = Base.print_array(io, on_host(A))
function Base._show_nonempty(io::IO, A::oneStructured, prefix::String)
    return Base._show_nonempty(io, on_host(A), prefix)
end
