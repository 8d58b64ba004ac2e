# What a random kernel does in plain Julia: its syntax tree is walked, and Base does the arithmetic.
# Nothing is compiled for a kernel, so this costs far less than building it for the device.
#
# A group's items take each statement together, in turn. That is one of the orders that a device may
# choose, and makes every barrier hold by itself.

mutable struct Item
    const names::Dict{Symbol, Any}
    running::Bool
    thrown::Union{Nothing, Exception}
end

checked(array, index) = array[index]

function evaluate(@nospecialize(node), item::Item)
    node isa Symbol && return item.names[node]
    node isa Expr || return node
    (; head, args) = node
    at(index) = evaluate(args[index], item)
    if head === :call
        f = args[1] isa Symbol ? getglobal(@__MODULE__, args[1]) : args[1]
        length(args) == 2 && return f(at(2))
        return length(args) == 3 ? f(at(2), at(3)) : f(at(2), at(3), at(4))
    elseif head === :(=)
        target = args[1]
        target isa Symbol && return item.names[target] = at(2)
        return evaluate(target.args[1], item)[evaluate(target.args[2], item)] = at(2)
    end
    head === :ref && return at(1)[at(2)]
    head === :&& && return at(1) && at(2)
    head === :|| && return at(1) || at(2)
    head === :if && return at(1) ? at(2) : at(3)
    head === :return && return item.running = false
    return error("cannot evaluate $node")
end

"The value of `node` in an item. If that throws, the item stops and the value is `nothing`."
function attempt(@nospecialize(node), item::Item)
    try
        return evaluate(node, item)
    catch exception
        exception isa Union{DivideError, BoundsError, InexactError, DomainError} || rethrow()
        item.running, item.thrown = false, exception
        return nothing
    end
end

is_call(@nospecialize(node), name::Symbol) = Meta.isexpr(node, :call) && node.args[1] === name

"Run a statement in those of a group's `items` that reach it."
function execute!(@nospecialize(node), items::Vector{Item})
    node isa Expr && !is_call(node, :barrier) || return
    # One exception decides the outcome of the launch.
    any(item -> !isnothing(item.thrown), items) && return
    items = filter(item -> item.running, items)
    (; head, args) = node
    if head === :block
        foreach(statement -> execute!(statement, items), args)
    elseif head === :if
        taken = Bool[evaluate(args[1], item) for item in items]
        execute!(args[2], items[taken])
        length(args) == 3 && execute!(args[3], items[.!taken])
    elseif head === :for
        counter, range = args[1].args
        counts = Int[length(evaluate(range, item)) for item in items]
        for round in 1:maximum(counts; init = 0)
            foreach(item -> item.names[counter] = round, items)
            execute!(args[2], items[counts .>= round])
        end
    elseif head === :(=) && is_call(args[2], :sub_group_shuffle)
        shuffle!(args[1], args[2].args[2], args[2].args[3], items)
    else
        foreach(item -> attempt(node, item), items)
    end
    return
end

function shuffle!(name::Symbol, offer, source, items::Vector{Item})
    place(item, lane) = (item.names[:sub_group], evaluate(lane, item))::Tuple{Int, Int}
    offers = Dict{Tuple{Int, Int}, Any}(
        place(item, :lane) => evaluate(offer, item)
        for item in items
    )
    foreach(item -> item.names[name] = offers[place(item, source)], items)
    return
end
