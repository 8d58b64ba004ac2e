//! What the compiler is told about the device, and what it hands to the runtime.

use crate::Position;

/// What the device can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether it has Float64.
    pub float64: bool,
    /// Whether it converts to and from Float16. If not, the kernel does so itself.
    pub float16: bool,
    /// Bytes of local memory for a group.
    pub local_memory: u32,
}

/// How the runtime makes a native argument. The numbers are those of the C ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ParameterKind {
    /// Bytes of the argument block.
    Value = 0,
    /// An array's address, from the block.
    Pointer = 1,
    /// No argument: the block names an allocation that the launch may read and write.
    Uses = 2,
    /// The same for one that it does not write.
    Reads = 2 | 256,
    /// The same for one that it writes and does not read.
    Writes = 2 | 512,
    /// The address of the launch's fault word.
    Fault = 4,
    /// The address of the stream's print buffer.
    Output = 5,
    /// A number that differs for each launch.
    Seed = 6,
    /// No argument: the launch uses atomic operations on an allocation that the block names.
    Atomics = 8,
}

/// One step from a launch's argument block to the kernel's native arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Parameter {
    /// What to pass.
    pub kind: ParameterKind,
    /// Where in the block it lies, for the kinds that come from there.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
}

impl Parameter {
    /// A pointer or number that the runtime supplies.
    pub(crate) fn supplied(kind: ParameterKind) -> Self {
        let (offset, size) = (0, 8);
        Self { kind, offset, size }
    }
}

/// The exception that a site stands for. Bar the first, these are the names of Julia's types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exception {
    /// Whatever the `throw` at the site throws.
    Thrown,
    /// A tuple was indexed out of range.
    BoundsError,
    /// An integer division by zero, or one that overflows.
    DivideError,
    /// A value was not of the asserted type.
    TypeError,
    /// A variable was read before it was set.
    UndefVarError,
}

/// A place where the kernel may throw.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// What a thrower stores in the fault word. Never zero, and the same in every process.
    pub id: u64,
    /// What it throws.
    pub exception: Exception,
    /// The statement, then its callers.
    pub trace: Vec<Position>,
}

/// A compiled kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// A module with one entry point.
    pub spirv: Vec<u32>,
    /// The native arguments in order, then the allocations that a launch uses.
    pub parameters: Vec<Parameter>,
    /// Whether it reaches global memory other than through its pointer arguments.
    pub indirect: bool,
    /// Where it may throw.
    pub sites: Vec<Site>,
}
