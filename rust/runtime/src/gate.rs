//! Keeps a shutdown from destroying what a call on another thread is using.
//!
//! Such a call holds a [`Pass`]. The hot calls would lose a tenth of their speed to one, and do
//! without. A launch keeps its stream locked, and a shutdown takes every stream before anything
//! else. A pooled allocation or free looks at the gate under the pool's lock, and takes a pass only
//! on its way to the driver.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// The number of passes that are out, and [`CLOSED`].
#[derive(Default)]
pub struct Gate(AtomicUsize);

const CLOSED: usize = 1 << (usize::BITS - 1);

/// While this lives, a shutdown destroys nothing.
#[must_use]
pub struct Pass<'a>(&'a Gate);

impl Gate {
    /// Fails once the gate is closed.
    pub fn enter(&self) -> Result<Pass<'_>> {
        let admit = |state| (state & CLOSED == 0).then_some(state + 1);
        let admitted = self.0.fetch_update(Relaxed, Relaxed, admit);
        admitted.map(|_| Pass(self)).or(Err(Error::SHUT_DOWN))
    }

    #[inline]
    pub fn is_closed(&self) -> bool {
        self.0.load(Relaxed) & CLOSED != 0
    }

    /// Gives no more passes. Says whether it was open until now.
    pub fn close(&self) -> bool {
        self.0.fetch_or(CLOSED, Relaxed) & CLOSED == 0
    }

    /// Waits for the passes of a closed gate to come back. Says whether all did in time.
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

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_closed_gate_empties_when_its_last_pass_comes_back() {
        let gate = Gate::default();
        let passes = [gate.enter().unwrap(), gate.enter().unwrap()];
        assert!(gate.close() && !gate.close());
        assert!(gate.enter().is_err());
        for pass in passes {
            assert!(!gate.empties_by(Instant::now()));
            drop(pass);
        }
        assert!(gate.empties_by(Instant::now()));
    }
}
