//! Failures, and who has been thrown each of them.
//!
//! A [`Failure`] is a kernel's fault or a submission that the driver refused. Two parties hold it:
//!
//! - its stream, in a [`Pending`] list, until a synchronisation throws it;
//! - every allocation that the failed work may have changed, and every allocation computed from one
//!   of those. Such an allocation is *spoiled*, and [`Spoilage`] is the table of them.
//!
//! A [`Caller`] is thrown a failure at most once, whichever of the two it meets first. After that it
//! may read the spoiled data, while any other caller is still stopped.

#![forbid(unsafe_code)]

mod pending;
mod spoilage;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashSet;

pub use pending::Pending;
pub use spoilage::{Outcome, Spoilage};

use crate::error::{Error, Result};
use crate::handle::StreamId;
use crate::lock::{Mutex, Rank};

/// Whoever asks for a result. Each task has a stream of its own, which is its name here.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    /// All callers with no stream count as one.
    pub stream: Option<StreamId>,
    /// Whether a stream still exists. A failure forgets the callers that are gone.
    pub is_live: &'a dyn Fn(StreamId) -> bool,
}

/// Tells apart the streams that have used one lane, one after another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamSerial(u64);

impl StreamSerial {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

/// Something that went wrong on the device, or on the way to it.
pub struct Failure {
    pub error: Error,
    origin: StreamSerial,
    thrown: AtomicBool,
    thrown_to: Mutex<FxHashSet<Option<StreamId>>>,
}

impl Failure {
    pub fn new(error: Error, origin: StreamSerial) -> Arc<Self> {
        Arc::new(Self {
            error,
            origin,
            thrown: AtomicBool::new(false),
            thrown_to: Mutex::new(Rank::Leaf, FxHashSet::default()),
        })
    }

    /// One failure that stands for two, so that a list can stay short. It has the first one's error,
    /// and counts as thrown only to those who were thrown both.
    fn merged(&self, other: &Self) -> Arc<Self> {
        let mut both = self.thrown_to.lock().clone();
        let others = other.thrown_to.lock();
        both.retain(|caller| others.contains(caller));
        drop(others);
        let merged = Self::new(self.error.clone(), StreamSerial::new());
        *merged.thrown_to.lock() = both;
        (merged.thrown).store(self.is_thrown() && other.is_thrown(), Relaxed);
        merged
    }

    /// Whether anybody has been thrown it.
    pub fn is_thrown(&self) -> bool {
        self.thrown.load(Relaxed)
    }

    pub fn is_thrown_to(&self, caller: Caller) -> bool {
        self.thrown_to.lock().contains(&caller.stream)
    }

    /// Notes that the program has heard of it, without clearing anybody to read what it spoiled.
    pub fn note_thrown(&self) {
        self.thrown.store(true, Relaxed);
    }

    pub fn note_thrown_to(&self, caller: Caller) {
        self.note_thrown();
        let mut callers = self.thrown_to.lock();
        if callers.len() == callers.capacity() {
            callers.retain(|stream| stream.is_none_or(caller.is_live));
            // Without room to spare, the next caller would search the whole set again.
            let live = callers.len();
            callers.reserve(live);
        }
        callers.insert(caller.stream);
    }
}

/// Fails with the first of `failures` that `caller` has not been thrown.
///
/// That throw stands for all of them that have the same error, so a kernel that failed in each round
/// of a loop needs only one `catch`.
pub fn throw_next(failures: &[Arc<Failure>], caller: Caller) -> Result {
    let Some(next) = failures.iter().find(|it| !it.is_thrown_to(caller)) else {
        return Ok(());
    };
    let alike = failures.iter().filter(|it| it.error == next.error);
    alike.for_each(|it| it.note_thrown_to(caller));
    Err(next.error.clone())
}
