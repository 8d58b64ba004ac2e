# Where an item is in its launch. Dimensions and indices count from 1, and every result is an `Int`.

# Each entry: the function, the first value of its built-in, and what it gives.
for (name, first, meaning) in (
        (:get_global_id, 1, "This item's index among all items of the launch"),
        (:get_local_id, 1, "This item's index in its group"),
        (:get_group_id, 1, "The index of this item's group"),
        (:get_global_size, 0, "The number of items in the launch"),
        (:get_local_size, 0, "The number of items in a group"),
        (:get_num_groups, 0, "The number of groups"),
    )
    doc = "    $name(dim = 1)\n\n$meaning, along `dim`. Past the third dimension it is 1."
    along(axis) = :(@intrinsic($name($axis)::Int) + $first)
    @eval begin
        @doc $doc Base.@constprop :aggressive @inline function $name(dim::Integer)
            dim == 1 && return $(along(0))
            dim == 2 && return $(along(1))
            dim == 3 && return $(along(2))
            return 1
        end
        @inline $name() = $(along(0))
    end
end

"The number of dimensions of a launch, which in Level Zero is always 3."
get_work_dim() = 3

"The offset of the global indices, which is always none. As in oneAPI.jl, it counts from 1."
get_global_offset(::Integer = 1) = 1

"The same as [`get_local_size`](@ref), since all groups of a launch have one size."
@inline get_enqueued_local_size(dim::Integer = 1) = get_local_size(dim)

@inline flatten(id, size) = linear_index((id(1), id(2), id(3)), (size(1), size(2), size(3)))

"This item's index among all items of the launch, with the first dimension running fastest."
@inline get_global_linear_id() = flatten(get_global_id, get_global_size)

"This item's index in its group, with the first dimension running fastest."
@inline get_local_linear_id() = flatten(get_local_id, get_local_size)

for (name, first, meaning) in (
        (:get_sub_group_id, 1, "The index of this item's sub-group in its group."),
        (:get_sub_group_local_id, 1, "This item's index in its sub-group."),
        (
            :get_sub_group_size,
            0,
            "The number of items in this sub-group. A group's last may be short.",
        ),
        (:get_max_sub_group_size, 0, "The number of items in a full sub-group."),
        (:get_num_sub_groups, 0, "The number of sub-groups in a group."),
    )
    @eval @doc $meaning @inline $name() = Int(@intrinsic $name()::UInt32) + $first
end

"The same as [`get_num_sub_groups`](@ref), since all groups of a launch have one size."
@inline get_enqueued_num_sub_groups() = get_num_sub_groups()
