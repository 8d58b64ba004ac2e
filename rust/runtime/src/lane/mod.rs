//! A lane: one in-order sequence of work on a device, with its own timeline.
//!
//! A stream has one lane, or several if it is unordered. A [`Lane`] lives for ever, so a use can
//! point to it with no count; only its [`State`], which owns the driver's objects, comes and goes.
//! A lane with no state has completed all its work.

mod batch;
mod binding;
mod chain;
mod completion;
mod events;
mod fault_words;
mod journal;
mod library;
mod retention;
mod services;
mod set;
mod sink;
mod submission;
mod timer;
mod uses;
mod waiter;

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

pub use binding::{Binding, Reports};
pub use fault_words::FaultWords;
pub use journal::Effect;
pub use services::Services;
pub use set::LaneSet;
pub use sink::LaneKind;
pub use uses::Use;
pub use waiter::Waiter;

use crate::error::{Error, Result};
use crate::failure::Failure;
use crate::lock::{Mutex, Rank};
use crate::native::Event;
use crate::output::PrintBuffer;
use crate::profile::Reason;
use crate::stats::Counts;
use crate::timeline::{LaneId, Published, Seq, Timeline, Waited};

/// One in-order sequence of work on a device.
#[repr(align(64))]
pub struct Lane {
    pub id: LaneId,
    pub services: &'static Services,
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
    Memory(#[expect(dead_code, reason = "held to be dropped")] Arc<dyn Send + Sync>),
    /// The lists and kernels of a graph.
    Graph(#[expect(dead_code, reason = "held to be dropped")] Arc<dyn Send + Sync>),
    /// A library's call, with whatever plans its routine owns.
    Call(#[expect(dead_code, reason = "held to be dropped")] Arc<dyn Send + Sync>),
}

/// An open lane. Fields drop in order: lists before the kernels, events and memory that they name.
pub struct State {
    lane: &'static Lane,
    kind: LaneKind,
    sink: sink::Sink,
    batches: batch::Batches,
    kernels: retention::Retention,
    timeline: Timeline<Arc<Event>, Held>,
    /// What has been let go of, to be dropped once the lane is unlocked: that may call the driver to
    /// free memory, which can take long.
    released: SmallVec<[Held; 2]>,
    own_event: events::OwnEvent,
    journal: journal::Journal,
    /// How far the device is known to have come. The timeline lags behind this only while the journal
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
    fn new(services: &'static Services, id: LaneId) -> &'static Self {
        Box::leak(Box::new(Self {
            id,
            services,
            completed: Published::default(),
            concluded: Published::default(),
            open_batch: Published::default(),
            state: Mutex::new(Rank::Lane, None),
        }))
    }

    fn open(&'static self, kind: LaneKind) -> Result {
        let sink = sink::Sink::new(self.services, kind)?;
        *self.state.lock() = Some(State {
            lane: self,
            kind,
            sink,
            batches: batch::Batches::default(),
            kernels: retention::Retention::default(),
            timeline: Timeline::new(self.completed()),
            released: SmallVec::new(),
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
        let has_more_to_do = open.timeline.completed() < reached || !open.released.is_empty();
        drop(state);
        if has_more_to_do {
            self.catch_up(reached);
        }
        Some(result)
    }

    /// Completes this lane up to `reached`, after the work of other lanes that it waited for, and
    /// drops what they have all released.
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
            let mut released = SmallVec::new();
            let obstacle = lane.state.lock().as_mut().and_then(|state| {
                state.complete(seq);
                released = std::mem::take(&mut state.released);
                state.journal.first_wait().filter(|wait| wait.0 <= seq)
            });
            drop(released);
            match obstacle {
                Some((_, earlier)) => goals.push(earlier),
                None => drop(goals.pop()),
            }
        }
    }

    /// Locks a lane that a stream holds, and that only a shutdown can have closed. An error is
    /// taken to reach the program.
    #[inline(always)]
    pub fn enter<T>(&'static self, action: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let entered =
            self.visit(|state| action(state).inspect_err(|error| state.note_thrown(error)));
        let Some(result) = entered else {
            return Err(Error::SHUT_DOWN);
        };
        result
    }

    /// The latest operation.
    pub fn tail(&'static self) -> Use {
        let seq = self.visit(|state| state.timeline.recorded());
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
