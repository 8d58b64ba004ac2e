//! Calling back, from a thread of ours, when the device has reached an operation.
//!
//! One thread serves any number of callbacks, so none waits behind another. It polls, because
//! drivers spin in their own waits. Its pauses grow with the age of the youngest wait, which makes a
//! wake-up late by a small share of the wait and keeps a long wait nearly free.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Use;
use crate::error::{Error, Result};

const SHORTEST_PAUSE: Duration = Duration::from_micros(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);
/// A pause is the wait's age divided by this.
const PATIENCE: u32 = 32;

struct Callback {
    work: Use,
    wake: Box<dyn FnOnce() + Send>,
}

#[derive(Default)]
struct Arrivals {
    pending: Vec<Callback>,
    running: bool,
}

#[derive(Default)]
pub struct Waiter {
    /// Outside the lock order: nothing else is locked under it.
    arrivals: Mutex<Arrivals>,
    arrived: Condvar,
    /// Whether callbacks have ended. Held while they run, so that `stop` waits for the last.
    stopped: Mutex<bool>,
}

impl Waiter {
    /// Calls `wake` from another thread, with no lock held, once a wait for `work` would return.
    pub fn notify(&'static self, work: Use, wake: Box<dyn FnOnce() + Send>) -> Result {
        let mut arrivals = self.arrivals.lock();
        if !arrivals.running {
            let thread = std::thread::Builder::new().name("oneapi-waiter".into());
            thread.spawn(|| self.run()).map_err(|error| {
                Error::OutOfMemory(format!("cannot start a thread to wait on: {error}"))
            })?;
            arrivals.running = true;
        }
        arrivals.pending.push(Callback { work, wake });
        self.arrived.notify_one();
        Ok(())
    }

    /// Makes no more callbacks: the program that they would call is on its way out.
    pub fn stop(&self) {
        *self.stopped.lock() = true;
    }

    fn run(&self) {
        let mut waits: Vec<Callback> = Vec::new();
        let mut youngest = Instant::now();
        let mut arrivals = self.arrivals.lock();
        loop {
            if !arrivals.pending.is_empty() {
                waits.append(&mut arrivals.pending);
                youngest = Instant::now();
            }
            MutexGuard::unlocked(&mut arrivals, || {
                let stopped = self.stopped.lock();
                if *stopped {
                    waits.clear();
                }
                // An error ends the wait too: the woken caller meets it when it tries again.
                let over = |wait: &mut Callback| wait.work.wait(Duration::ZERO) != Ok(false);
                waits.extract_if(.., over).for_each(|wait| (wait.wake)());
            });
            if !arrivals.pending.is_empty() {
                continue;
            }
            if waits.is_empty() {
                self.arrived.wait(&mut arrivals);
            } else {
                let pause = (youngest.elapsed() / PATIENCE).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
                self.arrived.wait_for(&mut arrivals, pause);
            }
        }
    }
}
