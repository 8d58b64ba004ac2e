# Makes the CPU device run what a GPU would: the same array kernels, and the same sub-groups.

const SUB_GROUP_SIZE = 32

"An H100's."
const COMPUTE_UNITS = 132

"Run `program()` with the array operations shaped for a GPU."
function as_on_gpu(program)
    dev = oneAPIRs.device()
    dev.is_cpu || error("launches are recorded on the CPU device; set ONEAPI_DEVICE=cpu")
    field(name) = name === :compute_units ? COMPUTE_UNITS : getfield(dev, name)
    gpu = Device(map(field, fieldnames(Device))...)
    return Base.ScopedValues.with(program, oneAPIRs.TUNING => oneAPIRs.gpu_tuning(gpu))
end

# From the SPIR-V specification.
const OP_EXECUTION_MODE, OP_CAPABILITY, OP_DECORATE = 16, 17, 71
const SUBGROUP_DISPATCH, SUBGROUP_SIZE, BUILT_IN, SUB_GROUP_BUILT_INS = 58, 35, 11, 36:41

"A module whose kernel demands `SUB_GROUP_SIZE`, if it can tell the size."
function with_gpu_sub_groups(spirv::Vector{UInt8})::Vector{UInt8}
    words = collect(reinterpret(UInt32, spirv))
    starts = [6]
    while (next = starts[end] + words[starts[end]] >> 16) <= length(words)
        push!(starts, next)
    end
    is(opcode) = at -> words[at] & 0xffff == opcode
    can_tell(at) = words[at + 2] == BUILT_IN && words[at + 3] in SUB_GROUP_BUILT_INS
    any(can_tell, filter(is(OP_DECORATE), starts)) || return spirv

    mode = first(filter(is(OP_EXECUTION_MODE), starts))
    demand = [4 << 16 | OP_EXECUTION_MODE, words[mode + 1], SUBGROUP_SIZE, SUB_GROUP_SIZE]
    splice!(words, mode:(mode - 1), demand)
    splice!(words, 6:5, [2 << 16 | OP_CAPABILITY, SUBGROUP_DISPATCH])
    return collect(reinterpret(UInt8, words))
end
