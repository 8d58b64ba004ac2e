# Where an array holds numbers that devices may round differently.

"The pattern that an array repeats. rust/corpus/src/case.rs describes the fields."
struct Layout
    stride::Int
    floats::Vector{Vector{Int}}
    complexes::Vector{Vector{Int}}
end

function Layout(@nospecialize(T::Type))
    return add_fields!(Layout(Base.aligned_sizeof(T), [], []), T, 0, complex_ulps(Function))
end

"The error that docs/kernels.md allows in a complex result of a function of this type."
complex_ulps(@nospecialize(F::Type))::Int = F <: Union{typeof(/), typeof(^)} ? 64 : 32

"Add the floats and complex numbers of a `T` that lies at `offset`."
function add_fields!(layout::Layout, @nospecialize(T::Type), offset::Int, ulps::Int)::Layout
    isbitstype(T) || return layout
    T <: Base.IEEEFloat && push!(layout.floats, [offset, sizeof(T)])
    T <: Complex{<:Base.IEEEFloat} && push!(layout.complexes, [offset, sizeof(T) ÷ 2, ulps])
    for i in 1:fieldcount(T)
        add_fields!(layout, fieldtype(T, i), offset + Int(fieldoffset(T, i)), ulps)
    end
    return layout
end
