//! Waiting for the device: by blocking the caller, or by calling back from a thread of ours.
//!
//! One thread serves any number of callbacks, so none waits behind another. It polls, because
//! drivers spin in their own waits. Its pauses grow with the age of the youngest wait, which makes a
//! wake-up late by a small share of the wait and keeps a long wait nearly free.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::error::require;
use crate::timeline::{LaneId, Seq, Use};
use crate::{Error, Point, Progress, Result, Runtime};

const SHORTEST_PAUSE: Duration = Duration::from_micros(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);
/// A pause is the wait's age divided by this.
const PATIENCE: u32 = 32;

struct Pending {
    work: Use,
    wake: Box<dyn FnOnce() + Send>,
}

#[derive(Default)]
struct Arrivals {
    pending: Vec<Pending>,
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
    /// Makes no more callbacks: the program that they would call is on its way out.
    pub fn stop(&self) {
        *self.stopped.lock() = true;
    }

    fn run(&self) {
        let mut waits: Vec<Pending> = Vec::new();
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
                let over = |wait: &mut Pending| wait.work.wait(Duration::ZERO) != Ok(false);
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

impl Runtime {
    fn work_at(&self, point: Point) -> Result<Use> {
        let lane = self.device(point.device)?.roster.get(LaneId(point.lane));
        let seq = Seq(point.number);
        require!(
            lane.is_some_and(|lane| seq <= lane.tail().seq),
            "{point:?} is not a point that the runtime gave out"
        );
        Ok(Use {
            lane: lane.expect("it was checked"),
            seq,
        })
    }

    /// Submits the work up to `point` and blocks until it is done, or at most for `timeout`. Says
    /// whether it is done. This is the only call that waits for the device.
    pub fn wait(&self, point: Point, timeout: Duration) -> Result<bool> {
        self.work_at(point)?.wait(timeout)
    }

    /// Calls `wake` from another thread, with no lock held, once [`Self::wait`] for `point` would
    /// return at once.
    pub fn notify(&'static self, point: Point, wake: impl FnOnce() + Send + 'static) -> Result {
        let work = self.work_at(point)?;
        let mut arrivals = self.waiter.arrivals.lock();
        if !arrivals.running {
            let thread = std::thread::Builder::new().name("oneapi-waiter".into());
            thread.spawn(|| self.waiter.run()).map_err(|error| {
                Error::OutOfMemory(format!("cannot start a thread to wait on: {error}"))
            })?;
            arrivals.running = true;
        }
        let wake = Box::new(wake);
        arrivals.pending.push(Pending { work, wake });
        self.waiter.arrived.notify_one();
        Ok(())
    }

    /// Repeats a call until it no longer asks to wait or to collect, blocking this thread meanwhile.
    pub fn block_on<T>(&self, mut call: impl FnMut(&mut Progress) -> Result<T>) -> Result<T> {
        let mut progress = Progress::default();
        let result = loop {
            match call(&mut progress) {
                Err(Error::Collect(_)) => {}
                Err(Error::WouldBlock(point)) => {
                    if let Err(error) = self.wait(point, Duration::MAX) {
                        break Err(error);
                    }
                }
                result => break result,
            }
        };
        self.abandon(&mut progress);
        result
    }
}
