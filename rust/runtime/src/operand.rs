//! What an operation does with each allocation that it names.
//!
//! This one fact decides both who must wait for the operation, and what is spoiled if it fails.

#![forbid(unsafe_code)]

use crate::handle::MemoryId;

/// What an operation may do to an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Reads it, and changes nothing.
    Read,
    /// Changes some of it, and reads nothing.
    Write,
    /// Reads and changes it. This is right for any operation.
    Update,
    /// Replaces all of it, and reads nothing.
    Overwrite,
}

impl Access {
    #[inline]
    pub(crate) fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Update)
    }

    #[inline]
    pub(crate) fn writes(self) -> bool {
        self != Self::Read
    }
}

/// An allocation that an operation names. One operation may name an allocation several times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Operand {
    pub memory: MemoryId,
    pub access: Access,
}

impl Operand {
    #[inline]
    pub fn new(memory: MemoryId, access: Access) -> Self {
        Self { memory, access }
    }
}

/// All that an operation may touch.
#[derive(Clone, Copy, Default)]
pub struct Footprint<'a> {
    pub operands: &'a [Operand],
    /// It follows raw pointers, and so may read and change any allocation whose address was
    /// handed out.
    pub raw: bool,
}
