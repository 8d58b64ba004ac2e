//! Keeps a shutdown from destroying what a call on another thread is using.
//!
//! Such a call holds a [`CallGuard`]. The hot calls would lose a tenth of their speed to one, and do
//! without. A launch keeps its stream locked, and a shutdown takes every stream before anything
//! else. A pooled allocation or free asks under the pool's lock whether a shutdown has begun, and
//! takes a guard only on its way to the driver.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

/// The number of calls under way, and [`CLOSED`].
#[derive(Default)]
pub struct ActiveCalls(AtomicUsize);

const CLOSED: usize = 1 << (usize::BITS - 1);

/// While this lives, a shutdown destroys nothing.
#[must_use]
pub struct CallGuard<'a>(&'a ActiveCalls);

impl ActiveCalls {
    /// Fails once a shutdown has begun.
    pub fn enter(&self) -> Result<CallGuard<'_>> {
        let admit = |state| (state & CLOSED == 0).then_some(state + 1);
        let admitted = self.0.fetch_update(Relaxed, Relaxed, admit);
        admitted.map(|_| CallGuard(self)).or(Err(Error::SHUT_DOWN))
    }

    #[inline]
    pub fn is_closed(&self) -> bool {
        self.0.load(Relaxed) & CLOSED != 0
    }

    /// Admits no more calls. Says whether it did until now.
    pub fn close(&self) -> bool {
        self.0.fetch_or(CLOSED, Relaxed) & CLOSED == 0
    }

    /// After closing, waits for the calls under way to end. Says whether all did in time.
    pub fn empties_by(&self, deadline: Instant) -> bool {
        while self.0.load(Acquire) != CLOSED {
            if Instant::now() >= deadline {
                return false;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        true
    }
}

impl Drop for CallGuard<'_> {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn closing_waits_for_the_last_call_under_way() {
        let calls = ActiveCalls::default();
        let guards = [calls.enter().unwrap(), calls.enter().unwrap()];
        assert!(calls.close() && !calls.close());
        assert!(calls.enter().is_err());
        for guard in guards {
            assert!(!calls.empties_by(Instant::now()));
            drop(guard);
        }
        assert!(calls.empties_by(Instant::now()));
    }
}
