//! The end of the runtime: finishing its work, saying what was lost, and giving everything back.

use std::collections::VecDeque;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Runtime;
use crate::error::Error;

/// How long past its deadline [`Runtime::interrupt`] waits for a thread that may be stuck on a lock.
const GRACE: Duration = Duration::from_millis(100);

/// Outside the lock order.
#[derive(Default)]
pub struct Shutdown {
    /// Whether everything has been given back. Held for the whole of a shutdown.
    finished: Mutex<bool>,
    unthrown: Mutex<VecDeque<Error>>,
}

impl Runtime {
    /// Finishes all work and gives everything back to the driver. Every handle goes stale, and only
    /// [`Self::take_output`] and [`Self::take_unthrown`] still work.
    ///
    /// If a device is still busy after `patience`, or a [`CallGuard`](crate::CallGuard) is still out, nothing
    /// is freed, and the result is false. A later call goes on from there.
    pub fn shutdown(&self, patience: Duration) -> bool {
        let deadline = deadline_in(patience);
        let Some(mut finished) = self.shutdown.finished.try_lock_until(deadline) else {
            return false;
        };
        if *finished {
            return true;
        }
        if !self.stop(deadline) || !self.calls.empties_by(deadline) {
            self.salvage_output();
            return false;
        }
        // Each object goes before those that it names.
        self.streams.drain().for_each(drop);
        (self.devices.iter()).for_each(|device| device.lanes.close_all());
        self.events.drain().for_each(drop);
        self.graphs.drain().for_each(drop);
        self.kernels.drain().for_each(drop);
        self.modules.drain().for_each(drop);
        self.memory.clear();
        self.devices.iter().for_each(|device| device.destroy());
        *finished = true;
        true
    }

    /// A shutdown for a process that a signal is ending. It frees nothing, and says whether the
    /// devices finished within `patience`.
    ///
    /// The signal may have struck this very thread inside another call, whose locks then stay held
    /// for ever. So another thread does the work, and is left behind if it gets stuck.
    pub fn interrupt(&'static self, patience: Duration) -> bool {
        self.calls.close();
        let (deadline, (answer, answered)) = (deadline_in(patience), mpsc::channel());
        let stopping = std::thread::Builder::new().spawn(move || answer.send(self.stop(deadline)));
        let idle =
            stopping.is_ok() && answered.recv_timeout(patience.saturating_add(GRACE)) == Ok(true);
        self.salvage_output();
        idle
    }

    /// Takes the oldest failure that a shutdown found and that nobody had been thrown. Failures with
    /// the same error count as one.
    pub fn take_unthrown(&self) -> Option<Error> {
        self.shutdown.unthrown.lock().pop_front()
    }

    /// Refuses more work, and waits for the rest until `deadline`. Says whether all devices are idle.
    fn stop(&self, deadline: Instant) -> bool {
        self.calls.close();
        self.waiter.stop();
        let mut idle = true;
        for device in &self.devices {
            let stopped = device.stop(deadline);
            for failure in device.lanes.unthrown() {
                failure.note_thrown();
                self.report(&failure.error);
            }
            match stopped {
                Err(lost @ Error::DeviceLost) => self.report(&lost),
                _ => idle &= stopped == Ok(true),
            }
        }
        idle
    }

    fn report(&self, error: &Error) {
        let mut unthrown = self.shutdown.unthrown.lock();
        if !unthrown.contains(error) {
            unthrown.push_back(error.clone());
        }
    }

    fn salvage_output(&self) {
        let working = self.devices.iter().filter(|it| !it.context.is_lost());
        working.for_each(|device| device.services.output.salvage());
    }
}

fn deadline_in(patience: Duration) -> Instant {
    const A_YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    Instant::now() + patience.min(A_YEAR)
}
