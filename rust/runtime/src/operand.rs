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

/// An allocation that an operation names, and what it does to it. One operation may name an
/// allocation several times.
///
/// A launch copies its operands several times, so each is one word: the handle, whose top two bits
/// are zero, and then the access. They sort by their handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Operand(u64);

impl Operand {
    #[inline]
    pub fn new(memory: MemoryId, access: Access) -> Self {
        // Bits that do not fit are no handle, and neither is what takes their place.
        let handle = u64::from(memory).min(u64::MAX >> 2);
        Self(handle << 2 | access as u64)
    }

    #[inline]
    pub fn memory(self) -> MemoryId {
        (self.0 >> 2).into()
    }

    #[inline]
    pub fn access(self) -> Access {
        match self.0 & 3 {
            0 => Access::Read,
            1 => Access::Write,
            2 => Access::Update,
            _ => Access::Overwrite,
        }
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
