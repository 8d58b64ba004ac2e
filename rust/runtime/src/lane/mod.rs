//! A lane: one in-order sequence of work on a device, with its own timeline.
//!
//! A stream has one lane, or several if it is unordered. A [`Lane`] lives for ever, so a use can
//! point to it with no count; only its [`State`], which owns the driver's objects, comes and goes.
//! A lane with no state has completed all its work.

mod batch;
mod chain;
mod completion;
mod events;
mod outlet;
mod report;
mod retention;
mod roster;
mod submission;

use std::sync::Arc;
use std::time::Duration;

pub use events::Events;
pub use outlet::LaneKind;
pub use report::Report;
pub use roster::Roster;

use crate::device::Device;
use crate::lock::{Mutex, Rank};
use crate::memory::Lease;
use crate::native::Event;
use crate::profile::Reason;
use crate::stats::Counts;
use crate::timeline::{LaneId, Ledger, Published, Seq, Use, Waited};
use crate::{Error, Result};

/// One in-order sequence of work on a device.
#[repr(align(64))]
pub struct Lane {
    pub id: LaneId,
    pub device: &'static Device,
    completed: Published,
    /// Work up to here has completed, and any fault of it was reported.
    concluded: Published,
    /// The first launch of the open batch, or zero. The timer looks here and takes no lock.
    pub open_batch: Published,
    state: Mutex<Option<State>>,
}

/// Something that the device may need until an operation has completed.
pub enum Held {
    /// An event that the operation waits for, or that it failed to be appended with.
    Event(Arc<Event>),
    /// Freed memory.
    Memory(#[expect(dead_code, reason = "held to be dropped")] Arc<Lease>),
    /// The lists and kernels of a graph.
    Graph(#[expect(dead_code, reason = "held to be dropped")] Arc<dyn Send + Sync>),
}

/// An open lane. Fields drop in order: lists before the kernels, events and memory that they name.
pub struct State {
    lane: &'static Lane,
    kind: LaneKind,
    outlet: outlet::Outlet,
    batches: batch::Batches,
    kernels: retention::Retention,
    ledger: Ledger<Arc<Event>, Held>,
    own_event: events::OwnEvent,
    pub report: Report,
    waited: Waited,
    counts: Counts,
    /// A failed submission, which every operation repeats until a synchronisation takes it.
    failure: Option<Error>,
    /// A library is appending to the native list.
    lent: bool,
    /// Nothing was launched since the last synchronisation, so the device is likely idle.
    rested: bool,
    /// The most scratch memory that any kernel here has needed.
    scratch: u32,
}

impl Lane {
    fn new(device: &'static Device, id: LaneId) -> &'static Self {
        Box::leak(Box::new(Self {
            id,
            device,
            completed: Published::default(),
            concluded: Published::default(),
            open_batch: Published::default(),
            state: Mutex::new(Rank::Lane, None),
        }))
    }

    fn open(&'static self, kind: LaneKind) -> Result {
        *self.state.lock() = Some(State {
            lane: self,
            kind,
            outlet: outlet::Outlet::new(self.device, kind)?,
            batches: batch::Batches::default(),
            kernels: retention::Retention::default(),
            ledger: Ledger::new(self.completed()),
            own_event: events::OwnEvent::default(),
            report: Report::new(self.device),
            waited: Waited::default(),
            counts: Counts::default(),
            failure: None,
            lent: false,
            rested: true,
            scratch: 0,
        });
        Ok(())
    }

    /// Destroys the driver's objects. The lane must be drained, or its device lost.
    fn close(&self) -> Counts {
        let state = self.state.lock().take();
        state.map(|state| state.counts).unwrap_or_default()
    }

    #[inline]
    pub fn completed(&self) -> Seq {
        self.completed.get()
    }

    /// Locks the lane, if it is open.
    #[inline]
    pub fn visit<T>(&self, action: impl FnOnce(&mut State) -> T) -> Option<T> {
        self.state.lock().as_mut().map(action)
    }

    /// Locks a lane that a stream holds, and that only a shutdown can have closed.
    #[inline]
    pub fn enter<T>(&self, action: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        self.visit(action).unwrap_or(Err(Error::SHUT_DOWN))
    }

    /// The latest operation.
    pub fn tail(&'static self) -> Use {
        let seq = self.visit(|state| state.ledger.recorded());
        let seq = seq.unwrap_or_else(|| self.completed());
        Use { lane: self, seq }
    }

    /// Makes the device hold this lane's later work until `earlier` is done. The host goes on.
    ///
    /// The two lanes are locked in turn, never together.
    pub fn follow(&self, earlier: Use) -> Result {
        let ordered = |state: &mut State| {
            state.check()?;
            Ok(state.waited.covers(earlier.lane.id, earlier.seq))
        };
        if earlier.is_on(self) || earlier.is_done() || self.enter(ordered)? {
            return Ok(());
        }
        match earlier.signal(Reason::OtherStream)? {
            Some((seq, event)) => {
                self.enter(|state| state.await_event(earlier.lane.id, seq, event))
            }
            None => Ok(()),
        }
    }
}

impl Use {
    /// Whether the operation has completed, as far as events that are already under way can tell.
    pub fn poll(self) -> Result<bool> {
        if !self.is_done() {
            self.lane.visit(State::poll).transpose()?;
        }
        Ok(self.is_done())
    }

    /// Submits the operation, if it is only recorded.
    pub fn submit(self) -> Result {
        let submit = |state: &mut State| match state.ledger.submitted() < self.seq {
            true => state.submit_batch(Reason::Host),
            false => Ok(()),
        };
        self.lane.visit(submit).unwrap_or(Ok(()))
    }

    /// Submits the operation, and gives the earliest event that covers it, unless it is done.
    pub fn signal(self, reason: Reason) -> Result<Option<(Seq, Arc<Event>)>> {
        let signal = self.lane.visit(|state| {
            state.poll()?;
            state.cover(self.seq, reason)
        });
        signal.unwrap_or(Ok(None))
    }

    /// Submits the operation and waits for it, locking nobody out. Says whether it completed in time.
    pub fn wait(self, timeout: Duration) -> Result<bool> {
        self.lane.device.context.usable()?;
        self.wait_regardless(timeout)
    }

    /// The same on a device that refuses more work.
    fn wait_regardless(self, timeout: Duration) -> Result<bool> {
        /// How often to look at a lane that is lent out, and so can take no marker.
        const LENT_PAUSE: Duration = Duration::from_micros(100);

        let profiler = &self.lane.device.profiler;
        profiler.note_wait(self);
        let (seq, event) = match self.signal(Reason::Host) {
            Ok(Some(signal)) => signal,
            Ok(None) => return Ok(true),
            Err(Error::WouldBlock(_)) => {
                std::thread::sleep(timeout.min(LENT_PAUSE));
                return Ok(false);
            }
            Err(error) => return Err(error),
        };
        let signalled = event.wait(timeout)?;
        profiler.note_wait(self);
        // The lane can reuse the event only if its reference is the last.
        drop(event);
        if signalled {
            self.lane.visit(|state| state.complete(seq));
        }
        Ok(signalled)
    }

    /// Passes once the host may rely on the operation: it is done, and nothing up to it went wrong.
    #[inline]
    pub fn conclude(self) -> Result {
        if self.lane.concluded.get() >= self.seq {
            return Ok(());
        }
        let concluded = self.lane.visit(|state| {
            state.check()?;
            state.reach(self.seq)?;
            state.conclude()
        });
        concluded.unwrap_or(Ok(()))
    }

    /// Keeps something until the operation is done.
    pub fn hold(self, held: Held) {
        self.lane.visit(|state| state.hold(self.seq, held));
    }
}
