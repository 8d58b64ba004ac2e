//! Streams: what a program puts work on.
//!
//! A stream chooses a lane for each operation, or hands the operation to a capture. Its lock is
//! held for the whole of an operation, so any number of threads may share one.

mod capture;
mod event;
mod recording;
mod signatures;
mod transfer;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use smallvec::SmallVec;

pub use capture::Capture;
pub use event::Event;
pub use recording::{Recording, Step, Work};
pub use signatures::Signatures;
pub use transfer::{Dispatch, Transfer};

use crate::device::Device;
use crate::error::{Error, Result};
use crate::failure::{Caller, throw_next};
use crate::lane::{Lane, LaneKind, State, Use};
use crate::memory::{Allocations, Claim};
use crate::native::{Address, Priority, QueueGroup};
use crate::operand::Operand;
use crate::profile::Reason;
use crate::timeline::LaneId;

/// Lanes of an unordered stream.
const LANES: usize = 4;

/// How a stream orders its work, and what it is made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StreamKind {
    /// Each operation runs after the one before.
    #[default]
    InOrder,
    /// Only the memory that operations share orders them.
    Unordered,
    /// In order, on a native command queue, and never batched.
    Queue,
}

/// Where a stream's operations go.
pub enum Mode {
    Running,
    /// Nowhere: a library has the native list.
    Lent,
    /// Into a graph. The stream that began the capture is its origin; others joined it.
    Capturing {
        capture: Arc<Capture>,
        origin: bool,
    },
}

pub struct Stream {
    pub route: Route,
    pub signatures: Signatures,
    /// Room for what a launch picks from its argument block, kept so that it need not allocate.
    pub operands: Vec<Operand>,
    pub bases: Vec<Address>,
}

/// The part of a stream that decides where an operation goes.
pub struct Route {
    pub device: &'static Device,
    pub lanes: SmallVec<[&'static Lane; LANES]>,
    pub mode: Mode,
    /// The lane that last took independent work.
    turn: usize,
    /// Counts launches, for the seeds of their random numbers.
    pub seed: u64,
}

/// What never changes about a stream. An allocation needs no more, and so does not lock it.
#[derive(Clone, Copy)]
pub struct StreamLabel {
    pub device: &'static Device,
    lanes: [LaneId; LANES],
    count: usize,
}

impl StreamLabel {
    pub fn of(route: &Route) -> Self {
        let (device, count) = (route.device, route.lanes.len());
        let lanes = std::array::from_fn(|index| route.lanes[index % count].id);
        Self {
            device,
            lanes,
            count,
        }
    }

    #[inline]
    pub fn lanes(&self) -> &[LaneId] {
        &self.lanes[..self.count]
    }
}

impl Route {
    /// Takes lanes for a new stream.
    pub fn open(device: &'static Device, kind: StreamKind, priority: Priority) -> Result<Self> {
        let count = if kind == StreamKind::Unordered {
            LANES
        } else {
            1
        };
        let (queue, mut lanes) = (kind == StreamKind::Queue, SmallVec::new());
        while lanes.len() < count {
            let lane = device.lanes.acquire(LaneKind {
                group: QueueGroup::Compute,
                priority,
                queue,
            });
            lanes.push(
                lane.inspect_err(|_| lanes.iter().for_each(|&taken| device.lanes.release(taken)))?,
            );
        }
        Ok(Self {
            device,
            lanes,
            mode: Mode::Running,
            turn: 0,
            seed: RandomState::new().hash_one(()),
        })
    }

    /// Gives the lanes back. Their work is submitted and runs to its end.
    pub fn close(self, memory: &Allocations) {
        match &self.mode {
            Mode::Lent => self.lanes[0].visit(State::take_back).unwrap_or_default(),
            Mode::Capturing {
                capture,
                origin: true,
            } => capture.end().release_memory(memory),
            _ => {}
        }
        (self.lanes.iter()).for_each(|lane| self.device.lanes.release(lane));
    }

    /// The capture that takes this stream's operations, if there is one.
    #[inline]
    pub fn capture(&mut self) -> Result<Option<Arc<Capture>>> {
        match &self.mode {
            Mode::Running => Ok(None),
            Mode::Lent => Err(Error::InvalidState(
                "the stream's native handles are borrowed; give them back before using it",
            )),
            Mode::Capturing { capture, .. } if capture.is_open() => Ok(Some(capture.clone())),
            Mode::Capturing { .. } => {
                self.mode = Mode::Running;
                Ok(None)
            }
        }
    }

    /// Fails if work that the host would wait for is not going to run.
    #[inline]
    pub fn ready_to_wait(&mut self) -> Result {
        match self.capture()? {
            None => Ok(()),
            Some(_) => Err(Error::InvalidState(
                "a capture records work without running it, so the host cannot wait for it or \
                 read its results; do that before the capture or after the replay",
            )),
        }
    }

    /// Runs an operation on the lane that suits its memory.
    #[inline(always)]
    pub fn run(
        &mut self,
        claim: &mut Claim,
        operation: impl FnOnce(&mut State) -> Result,
    ) -> Result {
        let lane = match *self.lanes {
            [only] => only,
            _ => self.choose_lane(claim)?,
        };
        claim.run(lane, operation)
    }

    /// Dependent work stays on its lane, where it needs no wait, and the rest takes turns.
    fn choose_lane(&mut self, claim: &Claim) -> Result<&'static Lane> {
        self.each_lane(|state| state.check())?;
        let mut busy = claim.conflicts().map(|earlier| earlier.lane);
        let own = busy.find(|lane| self.has(lane));
        Ok(own.unwrap_or_else(|| {
            self.turn = (self.turn + 1) % self.lanes.len();
            self.lanes[self.turn]
        }))
    }

    /// Before work that prints: sees that print buffers do not pile up on idle streams.
    #[cold]
    pub fn prepare_to_print(&self) {
        if self.lanes[0].visit(|state| state.has_print_buffer()) == Some(false) {
            self.device.lanes.reclaim_print_buffers();
        }
    }

    pub fn has(&self, lane: &Lane) -> bool {
        self.lanes.iter().any(|&own| std::ptr::eq(own, lane))
    }

    /// Visits every lane, even after one has failed, and gives the first failure.
    pub fn each_lane(&self, mut action: impl FnMut(&mut State) -> Result) -> Result {
        let results = self.lanes.iter().map(|lane| lane.enter(&mut action));
        results.fold(Ok(()), Result::and)
    }

    /// Submits whatever is recorded.
    pub fn flush(&self, reason: Reason) -> Result {
        self.each_lane(|state| state.check().and(state.submit_batch(reason)))
    }

    pub fn tails(&self) -> impl Iterator<Item = Use> {
        self.lanes.iter().map(|lane| lane.tail())
    }

    /// The end of a synchronisation. A refusal comes first, and is thrown even to a caller that has
    /// met it before, because this is where the stream stops repeating it.
    pub fn settle(&self, caller: Caller) -> Result {
        let (mut refusal, mut failures) = (None, Vec::new());
        self.each_lane(|state| {
            refusal = refusal.take().or(state.settle());
            failures.extend(state.failures_up_to(state.tail().seq));
            Ok(())
        })?;
        let thrown = match refusal {
            Some(refusal) => {
                refusal.note_thrown_to(caller);
                Err(refusal.error.clone())
            }
            None => throw_next(&failures, caller),
        };
        if !failures.is_empty() {
            for lane in &self.lanes {
                lane.visit(|state| state.forget_failures(caller));
            }
        }
        thrown?;
        if self.device.services.spoilage.is_empty() {
            return Ok(());
        }
        self.each_lane(|state| state.check_pointers(caller))
    }

    /// Joins a capture, unless the stream is in it already. Its operations then go into the graph
    /// in the order of their calls, which keeps every order that events can ask for.
    pub fn join(&mut self, capture: &Arc<Capture>, own: Option<Arc<Capture>>) -> Result {
        match own {
            Some(own) if Arc::ptr_eq(&own, capture) => Ok(()),
            None if capture.device.context.is(self.device.context) => {
                self.flush(Reason::Operation)?;
                self.tails()
                    .try_for_each(|work| capture.add_dependency(work))?;
                self.mode = Mode::Capturing {
                    capture: capture.clone(),
                    origin: false,
                };
                Ok(())
            }
            _ => Err(Error::InvalidState(
                "a stream cannot join a capture on another device, or while it is in another capture",
            )),
        }
    }
}
