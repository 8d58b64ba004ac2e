//! The timeline: one mechanism for ordering, lifetime and reuse.
//!
//! A lane numbers its operations from 1 and never starts again. Completion only moves forward, so a
//! [`Use`] that is done stays done, and anybody may keep one for as long as they like.

mod ledger;
mod waited;

use std::fmt;
use std::ops::Add;
use std::sync::atomic::{AtomicU64, Ordering};

pub use ledger::Ledger;
pub use waited::Waited;

use crate::Error;
use crate::lane::Lane;

/// The number of an operation on its lane. Zero comes before them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Seq(pub u64);

impl Seq {
    /// How many operations this lies beyond `earlier`.
    pub fn since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

impl Add<u64> for Seq {
    type Output = Self;

    fn add(self, operations: u64) -> Self {
        Self(self.0 + operations)
    }
}

/// A [`Seq`] that is written under its lane's lock and read without it.
#[derive(Default)]
pub struct Published(AtomicU64);

impl Published {
    #[inline]
    pub fn get(&self) -> Seq {
        Seq(self.0.load(Ordering::Acquire))
    }

    #[inline]
    pub fn set(&self, seq: Seq) {
        self.0.store(seq.0, Ordering::Release);
    }
}

/// A lane's place among those of its device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LaneId(pub u32);

/// An operation on a lane.
#[derive(Clone, Copy)]
pub struct Use {
    pub lane: &'static Lane,
    pub seq: Seq,
}

impl Use {
    /// Whether the operation is known to have completed. Asks no driver and takes no lock.
    #[inline]
    pub fn is_done(self) -> bool {
        self.lane.completed() >= self.seq
    }

    pub fn is_on(self, lane: &Lane) -> bool {
        std::ptr::eq(self.lane, lane)
    }

    /// The answer of a call that cannot go on before this operation is done.
    pub fn would_block(self) -> Error {
        Error::WouldBlock(Point {
            device: self.lane.device.index,
            lane: self.lane.id.0,
            number: self.seq.0,
        })
    }
}

impl fmt::Debug for Use {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} on lane {}", self.seq.0, self.lane.id.0)
    }
}

/// A place in a device's work, to wait for. It is plain data, and never goes stale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Point {
    /// The device's index.
    pub device: u32,
    /// One of its in-order lanes.
    pub lane: u32,
    /// An operation of that lane.
    pub number: u64,
}
