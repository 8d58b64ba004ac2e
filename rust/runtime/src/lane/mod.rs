//! A lane: one in-order sequence of work on a device, with its own timeline.
//!
//! A stream has one lane, or several if it is unordered. A [`Lane`] lives for ever, so a use can
//! point to it with no count; only its [`State`], which owns the driver's objects, comes and goes.
//! A lane with no state has completed all its work.

mod batch;
mod chain;
mod completion;
mod events;
mod fault_words;
mod journal;
mod outlet;
mod retention;
mod roster;
mod submission;

use std::sync::Arc;
use std::time::Duration;

use smallvec::{SmallVec, smallvec};

pub use events::Events;
pub use fault_words::FaultWords;
pub use journal::Effect;
pub use outlet::LaneKind;
pub use roster::Roster;

use crate::device::Device;
use crate::failure::Failure;
use crate::lock::{Mutex, Rank};
use crate::memory::Lease;
use crate::native::Event;
use crate::output::PrintBuffer;
use crate::profile::Reason;
use crate::stats::Counts;
use crate::timeline::{LaneId, Ledger, Published, Seq, Use, Waited};
use crate::{Error, Result};

/// One in-order sequence of work on a device.
#[repr(align(64))]
pub struct Lane {
    pub id: LaneId,
    pub device: &'static Device,
    /// Work up to here has run, and the journal has reviewed it.
    completed: Published,
    /// Work up to here has completed, and the host has waited for it.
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
    journal: journal::Journal,
    /// How far the device is known to have come. The ledger lags behind this only while the journal
    /// waits for the review of another lane.
    reached: Seq,
    print_buffer: Option<PrintBuffer>,
    waited: Waited,
    counts: Counts,
    /// A refused submission, which every operation repeats until a synchronisation takes it.
    refusal: Option<Arc<Failure>>,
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
            journal: journal::Journal::new(),
            reached: self.completed(),
            print_buffer: None,
            waited: Waited::default(),
            counts: Counts::default(),
            refusal: None,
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

    /// Locks the lane, if it is open. Whatever `action` finds to have run is done on return.
    #[inline]
    pub fn visit<T>(&'static self, action: impl FnOnce(&mut State) -> T) -> Option<T> {
        let mut state = self.state.lock();
        let open = state.as_mut()?;
        let (result, reached) = (action(open), open.reached);
        let lags = open.ledger.completed() < reached;
        drop(state);
        if lags {
            self.catch_up(reached);
        }
        Some(result)
    }

    /// Completes this lane up to `reached`, after the work of other lanes that it waited for.
    ///
    /// Only one lane may be locked at a time, and a chain of waits may be as long as there are lanes,
    /// so the lanes still to be seen to are kept on a stack. Waits never form a cycle.
    #[cold]
    fn catch_up(&'static self, reached: Seq) {
        let goal = Use {
            lane: self,
            seq: reached,
        };
        let mut goals: SmallVec<[Use; 8]> = smallvec![goal];
        while let Some(&Use { lane, seq }) = goals.last() {
            let obstacle = lane.state.lock().as_mut().and_then(|state| {
                state.complete(seq);
                state.journal.first_wait().filter(|wait| wait.0 <= seq)
            });
            match obstacle {
                Some((_, earlier)) => goals.push(earlier),
                None => drop(goals.pop()),
            }
        }
    }

    /// Locks a lane that a stream holds, and that only a shutdown can have closed. An error is
    /// taken to reach the program.
    #[inline]
    pub fn enter<T>(&'static self, action: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let entered =
            self.visit(|state| action(state).inspect_err(|error| state.note_thrown(error)));
        entered.unwrap_or(Err(Error::SHUT_DOWN))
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
    pub fn follow(&'static self, earlier: Use) -> Result {
        let ordered = |state: &mut State| {
            state.check()?;
            Ok(state.waited.covers(earlier.lane.id, earlier.seq))
        };
        if earlier.is_on(self) || earlier.is_done() || self.enter(ordered)? {
            return Ok(());
        }
        match earlier.signal(Reason::OtherStream)? {
            Some((seq, event)) => {
                self.enter(|state| state.await_event(Use { seq, ..earlier }, event))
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

    /// Submits the operation, if it is only recorded. A refusal stays on the lane, for its stream.
    pub fn submit(self) {
        self.lane.visit(|state| {
            (state.ledger.submitted() < self.seq).then(|| state.submit_batch(Reason::Host))
        });
    }

    /// Whether a wait for this operation would be a wait for all of its lane's work anyway.
    pub fn is_signalled_last(self) -> bool {
        let is_last = |state: &mut State| {
            let mark = state.ledger.mark_covering(self.seq);
            mark.is_none_or(|mark| mark.0 == state.ledger.recorded())
        };
        self.lane.visit(is_last).unwrap_or(false)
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

    /// Passes once the operation is done, on behalf of a host that waits for it.
    #[inline]
    pub fn conclude(self) -> Result {
        if self.lane.concluded.get() >= self.seq {
            return Ok(());
        }
        if !self.poll()? {
            return Err(self.would_block());
        }
        self.lane.visit(State::conclude);
        Ok(())
    }

    /// The failures that the lane's stream has met up to this operation, and not yet settled.
    pub fn failures(self) -> Vec<Arc<Failure>> {
        let failures = |state: &mut State| state.failures_up_to(self.seq).collect();
        self.lane.visit(failures).unwrap_or_default()
    }

    /// Keeps something until the operation is done.
    pub fn hold(self, held: Held) {
        self.lane.visit(|state| state.hold(self.seq, held));
    }
}
