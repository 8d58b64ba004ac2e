//! The timer that submits a batch left idle.
//!
//! A lane asks to be watched when it opens a batch and is not watched yet, so a busy loop asks once.
//! The timer then looks at an atomic twice in each timeout, and locks the lane only to submit a
//! batch that it has seen before, or to stop watching. With no lane to watch it sleeps for good.

use std::collections::VecDeque;
use std::io;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Lane;
use crate::timeline::Seq;

struct Watch {
    due: Instant,
    lane: &'static Lane,
    /// The first launch of the batch that was open.
    batch: Seq,
}

#[derive(Default)]
struct Watches {
    /// Soonest first, since every watch is equally long.
    queue: VecDeque<Watch>,
    running: bool,
}

pub struct Timer {
    period: Option<Duration>,
    /// Outside the lock order: nothing else is locked under it.
    watches: Mutex<Watches>,
    added: Condvar,
}

impl Timer {
    /// With no `timeout`, batches wait for some other reason to be submitted.
    pub fn new(timeout: Option<Duration>) -> Self {
        Self {
            // A batch is seen at most one period after it opens, and submitted one period later.
            period: timeout.map(|timeout| timeout / 2),
            watches: Mutex::default(),
            added: Condvar::new(),
        }
    }

    /// Starts watching a lane whose open batch begins at `batch`.
    pub fn watch(&'static self, lane: &'static Lane, batch: Seq) -> io::Result<()> {
        let Some(period) = self.period else {
            return Ok(());
        };
        let mut watches = self.watches.lock();
        if !watches.running {
            let thread = std::thread::Builder::new().name("oneapi-timer".into());
            thread.spawn(move || self.run(period))?;
            watches.running = true;
        }
        if watches.queue.is_empty() {
            self.added.notify_one();
        }
        let due = Instant::now() + period;
        watches.queue.push_back(Watch { due, lane, batch });
        Ok(())
    }

    fn run(&self, period: Duration) {
        let mut watches = self.watches.lock();
        loop {
            let now = Instant::now();
            if let Some(Watch { lane, batch, .. }) = watches.queue.pop_front_if(|w| w.due <= now) {
                if let Some(batch) = MutexGuard::unlocked(&mut watches, || look(lane, batch)) {
                    let due = Instant::now() + period;
                    watches.queue.push_back(Watch { due, lane, batch });
                }
            } else if let Some(due) = watches.queue.front().map(|watch| watch.due) {
                self.added.wait_until(&mut watches, due);
            } else {
                self.added.wait(&mut watches);
            }
        }
    }
}

/// Returns the batch to watch next.
fn look(lane: &'static Lane, seen: Seq) -> Option<Seq> {
    let open = lane.open_batch.get();
    if open > seen {
        return Some(open);
    }
    lane.visit(|state| state.submit_if_idle(seen))?
}
