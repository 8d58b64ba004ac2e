//! The lock order, declared once and checked in debug builds.
//!
//! A thread takes locks in rising [`Rank`]. Only allocations may be held several at once, and then
//! in the order of their slots. None of them is held while waiting for the device.

use std::ops::{Deref, DerefMut};

pub use order::RankGuard;
pub use raw::back_off;

/// What a lock protects, outermost first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// A stream, for the whole of an operation.
    Stream,
    /// A graph.
    Graph,
    /// The allocations that an operation uses.
    Allocation,
    /// A capture under way.
    Capture,
    /// The choice of a device's lane for downloads.
    DownloadLane,
    /// A device's list of lanes.
    LaneSet,
    /// One lane at a time.
    Lane,
    /// A slot of the tables of modules, kernels, events, graphs and plans.
    Slot,
    /// A memory pool.
    Pool,
    /// A device's table of spoiled allocations.
    Spoilage,
    /// Anything under which no other lock is taken.
    Leaf,
}

/// A mutex that knows its place in the order.
pub struct Mutex<T> {
    rank: Rank,
    inner: raw::Mutex<T>,
}

/// Holds a [`Mutex`].
pub struct Guard<'a, T> {
    inner: raw::MutexGuard<'a, T>,
    _order: RankGuard,
}

impl<T> Mutex<T> {
    pub fn new(rank: Rank, value: T) -> Self {
        let inner = raw::Mutex::new(value);
        Self { rank, inner }
    }

    #[inline]
    pub fn lock(&self) -> Guard<'_, T> {
        let _order = RankGuard::take(self.rank);
        let inner = raw::lock(&self.inner);
        Guard { inner, _order }
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.inner
    }
}

/// A lock that wakes nobody, and so unlocks with a plain store. Atomic instructions are the largest
/// cost of a launch and of a pooled allocation, and this halves them. These locks are seldom
/// contended and seldom held for long; when they are, the waiter backs off into sleep.
#[cfg(not(test))]
mod raw {
    pub use spin::mutex::{SpinMutex as Mutex, SpinMutexGuard as MutexGuard};

    #[inline]
    pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
        let retry = || (!mutex.is_locked()).then(|| mutex.try_lock()).flatten();
        mutex.try_lock().unwrap_or_else(|| back_off(retry))
    }

    /// Tries ever less eagerly, until there is an answer.
    #[cold]
    pub fn back_off<T>(attempt: impl Fn() -> Option<T>) -> T {
        let mut tries = 0u32;
        loop {
            match tries {
                ..100 => std::hint::spin_loop(),
                100..120 => std::thread::yield_now(),
                _ => std::thread::sleep(std::time::Duration::from_micros(20)),
            }
            if let Some(answer) = attempt() {
                return answer;
            }
            tries = tries.saturating_add(1);
        }
    }
}

/// This crate's unit tests get shuttle's types, so that they can explore interleavings.
#[cfg(test)]
mod raw {
    pub use shuttle::sync::{Mutex, MutexGuard};

    pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
        mutex.lock().unwrap()
    }

    pub fn back_off<T>(attempt: impl Fn() -> Option<T>) -> T {
        loop {
            shuttle::thread::yield_now();
            if let Some(answer) = attempt() {
                return answer;
            }
        }
    }
}

#[cfg(debug_assertions)]
mod order {
    use std::cell::Cell;

    #[cfg(test)]
    use shuttle::thread_local;

    use super::Rank;

    const RANKS: usize = Rank::Leaf as usize + 1;

    thread_local! {
        /// How many locks of each rank this thread holds.
        static HELD: [Cell<u32>; RANKS] = Default::default();
    }

    pub struct RankGuard(Rank);

    impl RankGuard {
        pub fn take(rank: Rank) -> Self {
            HELD.with(|held| {
                let first_forbidden = rank as usize + usize::from(rank == Rank::Allocation);
                let in_order = held[first_forbidden..].iter().all(|n| n.get() == 0);
                assert!(in_order, "a {rank:?} lock was taken out of order");
                held[rank as usize].update(|n| n + 1);
            });
            Self(rank)
        }
    }

    impl Drop for RankGuard {
        fn drop(&mut self) {
            HELD.with(|held| held[self.0 as usize].update(|n| n - 1));
        }
    }
}

#[cfg(not(debug_assertions))]
mod order {
    pub struct RankGuard;

    impl RankGuard {
        pub fn take(_: super::Rank) -> Self {
            Self
        }
    }
}

#[cfg(all(test, debug_assertions))]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "a Lane lock was taken out of order")]
    fn two_lanes_cannot_be_held_at_once() {
        let hold_both = || {
            let lanes = [(); 2].map(|()| Mutex::new(Rank::Lane, ()));
            let _held = (lanes[0].lock(), lanes[1].lock());
        };
        shuttle::check_random(hold_both, 1);
    }
}
