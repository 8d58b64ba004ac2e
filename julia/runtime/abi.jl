# The plain structs of the C ABI, laid out as in rust/capi/include/oneapirs.h.

"Names an allocation to the runtime. Zero names none."
struct MemoryHandle
    bits::UInt64
end

"How part of a launch's argument block becomes a kernel's argument."
struct Parameter
    kind::UInt32
    offset::UInt32
    size::UInt32
end
