//! Why a kernel does not compile, and where.

/// A statement of the typed IR. Julia turns it into source lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// The function's number.
    pub function: usize,
    /// The statement's number in it, from 1.
    pub statement: usize,
}

/// What stopped the compiler. The message gives the usual remedy too.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    /// The text is not typed IR.
    #[error("The typed IR is malformed: {0}.")]
    Malformed(String),
    /// One of the [`limits`](crate::limits) was passed.
    #[error(
        "The kernel is too large: it has more than {limit} {what}.\n\
         Split the kernel, or keep large data in a oneArray."
    )]
    TooLarge {
        /// What there is too much of.
        what: &'static str,
        /// How much is allowed.
        limit: usize,
    },
    /// Julia marked the statement as one that no device can run, and knows why.
    #[error("This statement cannot run on a device.")]
    Refused,
    /// An operand has no representation on the device. Julia knows its type.
    #[error("This statement uses a value that has no form on a device.")]
    Opaque,
    /// A function calls itself.
    #[error("This call is recursive, and a device has no call stack.\nRewrite it as a loop.")]
    Recursion,
    /// Float64 is used, and the device lacks it.
    #[error(
        "This code uses Float64, which the device does not have.\n\
         Use Float32: write literals as 2f0, and convert integers before dividing them."
    )]
    Float64,
    /// A mutable object outlives the next one made by the same statement.
    #[error(
        "A mutable object made in a loop outlives its iteration, which needs heap allocation.\n\
         Make it before the loop, or use an immutable struct."
    )]
    Escape,
    /// A pointer's address space depends on the path taken.
    #[error(
        "It cannot be told whether this pointer is to global, local or private memory.\n\
         Use a separate variable for each kind, and do not pass pointers through integers."
    )]
    MixedSpaces,
    /// A local array's size is not a constant.
    #[error(
        "The size of a oneLocalArray must be a constant, and not negative.\n\
         Pass it to the kernel as Val(n), or use a literal."
    )]
    LocalSize,
    /// An atomic operation is on the wrong type or memory.
    #[error(
        "Atomic operations take values of 1, 2, 4 or 8 bytes, in global or local memory.\n\
         Use an array of such elements."
    )]
    Atomic,
    /// A primitive was given operands that it does not take.
    #[error("A device cannot {0}.\nUse plain isbits values of the types that Base defines.")]
    Unsupported(&'static str),
}

impl Cause {
    /// Passes if `amount` of `what` is within `limit`.
    pub(crate) fn bound(amount: usize, limit: usize, what: &'static str) -> Result<(), Self> {
        if amount > limit {
            return Err(Self::TooLarge { what, limit });
        }
        Ok(())
    }
}

/// A cause, with the calls that led to it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    /// What went wrong.
    pub cause: Cause,
    /// The statement at fault, then its callers. Empty if no one statement is.
    pub trace: Vec<Position>,
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        let trace = Vec::new();
        Self { cause, trace }
    }
}
