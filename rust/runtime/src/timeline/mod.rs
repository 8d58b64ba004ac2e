//! The timeline: one mechanism for ordering, lifetime and reuse.
//!
//! A lane numbers its operations from 1 and never starts again. Completion only moves forward, so an
//! operation that is done stays done, and anybody may keep its number for as long as they like.

mod books;
mod waited;

use std::ops::Add;
use std::sync::atomic::{AtomicU64, Ordering};

pub use books::Timeline;
pub use waited::Waited;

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

/// An operation of a device, as plain data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub lane: LaneId,
    pub seq: Seq,
}
