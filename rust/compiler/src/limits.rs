//! The bounds on what the compiler takes. They keep its time, memory and stack in check on any
//! input, and passing one is an error that names it.

/// Bytes of typed IR.
pub const TEXT_BYTES: usize = 64 << 20;

/// Levels of types within types.
pub const TYPE_DEPTH: usize = 64;

/// Scalars in one value, counting each empty field as one.
pub const VALUE_SCALARS: usize = 1 << 16;

/// Members of one union.
pub const UNION_MEMBERS: usize = 127;

/// Bytes of one value or local array.
pub const OBJECT_BYTES: u32 = 1 << 24;

/// Levels of calls that Julia did not inline.
pub const CALL_DEPTH: usize = 100;

/// Instructions made and scalars moved, once every call is inlined.
pub const WORK: usize = 1 << 24;

/// Instructions in a finished kernel.
pub const INSTRUCTIONS: usize = 1 << 18;

/// Blocks in a finished kernel.
pub const BLOCKS: usize = 1 << 15;

/// Tables and local arrays in a kernel.
pub const VARIABLES: usize = 1 << 14;

/// Entries of a constant table. A longer one is built in private memory.
pub const TABLE_ENTRIES: usize = 1 << 15;

/// Bytes of arguments that a kernel reads, which is what Intel's GPUs take.
pub const ARGUMENT_BYTES: u32 = 2048;

/// Native arguments, which is what SPIR-V takes.
pub const ARGUMENTS: usize = 255;
