//! Copies, fills and time stamps, as they are handed to a lane or a capture.

use crate::error::Result;
use crate::lane::{Effect, State};
use crate::native::{Address, Command};
use crate::operand::{Footprint, Operand};

/// An operation on memory that is not a kernel.
#[derive(Clone)]
pub enum Transfer {
    Copy {
        to: Address,
        from: Address,
        bytes: u64,
        crosses_bus: bool,
    },
    Fill {
        to: Address,
        pattern: smallvec::SmallVec<[u8; 16]>,
        bytes: u64,
    },
    Timestamp(Address),
}

/// How a transfer goes to the driver.
#[derive(Clone, Copy)]
pub enum Dispatch {
    /// In the open batch, as a launch does.
    Batched,
    /// By itself, counting as so many operations.
    Direct { weight: u64 },
}

impl Dispatch {
    pub const DIRECT: Self = Self::Direct { weight: 1 };
}

impl Transfer {
    pub fn command(&self) -> Command<'_> {
        match *self {
            Self::Copy {
                to,
                from,
                bytes,
                crosses_bus,
            } => Command::Copy {
                to,
                from,
                bytes,
                crosses_bus,
            },
            Self::Fill {
                to,
                ref pattern,
                bytes,
            } => Command::Fill { to, pattern, bytes },
            Self::Timestamp(to) => Command::Timestamp(to),
        }
    }

    /// How many bytes it writes.
    pub fn bytes(&self) -> u64 {
        match *self {
            Self::Copy { bytes, .. } | Self::Fill { bytes, .. } => bytes,
            Self::Timestamp(_) => 8,
        }
    }

    pub fn issue(&self, state: &mut State, operands: &[Operand], dispatch: Dispatch) -> Result {
        state.admit()?;
        let name = match self {
            _ if self.bytes() == 0 => return Ok(()),
            Self::Copy { .. } => c"[copy]",
            Self::Fill { .. } => c"[fill]",
            Self::Timestamp(_) => c"[time stamp]",
        };
        let effect = Effect {
            footprint: Footprint {
                operands,
                raw: false,
            },
            fault: None,
        };
        match dispatch {
            Dispatch::Batched => state.enqueue(name, self.command(), effect, true),
            Dispatch::Direct { weight } => state.issue(name, self.command(), weight, [effect]),
        }
    }
}
