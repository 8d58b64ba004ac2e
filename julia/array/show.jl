# Printing, which is Base's, on a host copy.

# Past this size, output that is cut to the screen reads only the elements that it shows.
const MAX_SHOWN_BYTES = 1 << 26

function show_elements(show::F, io::IO, a::AbstractArray, args...) where {F}
    get(io, :limit, false)::Bool || return when_reached(show, io, on_host(a), args...)
    # The text is short, and making it in a buffer lets precompiled code serve every kind of `io`.
    screen = IOContext(IOContext(IOBuffer(), io), :displaysize => displaysize(io))
    show_on_screen(show, screen, a, args...)
    write(io, take!(screen.io))
    return nothing
end

# A kernel's failure is often first met when the REPL shows its result. The REPL takes any exception
# from `show` for a fault of its own, so this reports it as the REPL would have for the expression.
@noinline function show_on_screen(show::F, screen::IOContext, a::AbstractArray, args...) where {F}
    try
        if length(a) * sizeof(eltype(a)) > MAX_SHOWN_BYTES
            when_reached(show_elementwise, show, screen, a, args...)
        else
            show(screen, on_host(a), args...)
        end
    catch failure
        isinteractive() && !(failure isa InterruptException) || rethrow()
        setglobal!(Internals.MainInclude, :err, current_exceptions())
        Base.invokelatest(Internals.display_error, stderr, failure, nothing)
    end
    return nothing
end

function show_elementwise(show::F, io::IO, a::AbstractArray, args...) where {F}
    return @allowscalar show(io, Readout(a, one_based(a)), args...)
end

Internals.print_array(io::IO, a::AnyOneArray) = show_elements(Internals.print_array, io, a)
function Internals.show_vector(io::IO, a::AnyOneVector, open = '[', close = ']')
    return show_elements(Internals.show_vector, io, a, open, close)
end
function Internals._show_nonempty(io::IO, a::AnyOneArray, prefix::String)
    return show_elements(Internals._show_nonempty, io, a, prefix)
end
Internals.show_zero_dim(io::IO, a::AnyOneArray) = show_elements(Internals.show_zero_dim, io, a)
