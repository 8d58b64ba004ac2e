//! Streams: what a program puts work on.
//!
//! A stream chooses a lane for each operation, or hands the operation to a capture. Its lock is
//! held for the whole of an operation, so any number of threads may share one.

mod event;
mod launch;
mod lending;
mod transfer;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use event::{Event, Wait};
pub use transfer::Transfer;

use crate::device::Device;
use crate::graph::Capture;
use crate::kernel::Signature;
use crate::lane::{Lane, LaneKind, State};
use crate::memory::Claim;
use crate::profile::Reason;
use crate::timeline::{LaneId, Seq, Use};
use crate::{Error, KernelId, Priority, Result, Runtime, StreamId};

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
    signatures: Signatures,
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
pub struct Home {
    pub device: &'static Device,
    lanes: [LaneId; LANES],
    count: usize,
}

impl Home {
    fn of(route: &Route) -> Self {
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

/// A stream's own copy of what it needs from the table of kernels, which threads would contend for.
type Signatures = FxHashMap<KernelId, Arc<Signature>>;

impl Route {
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
    #[inline]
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
            self.device.reclaim_print_buffers();
        }
    }

    fn has(&self, lane: &Lane) -> bool {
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

    fn tails(&self) -> impl Iterator<Item = Use> {
        self.lanes.iter().map(|lane| lane.tail())
    }
}

impl Runtime {
    /// Makes a stream on a device. It may block while very many destroyed ones are still at work.
    pub fn create_stream(
        &self,
        device: u32,
        kind: StreamKind,
        priority: Priority,
    ) -> Result<StreamId> {
        let device = self.device(device)?;
        let queue = kind == StreamKind::Queue;
        let mut lanes = SmallVec::new();
        for _ in 0..if kind == StreamKind::Unordered {
            LANES
        } else {
            1
        } {
            match device.roster.acquire(device, LaneKind { priority, queue }) {
                Ok(lane) => lanes.push(lane),
                Err(error) => {
                    lanes
                        .into_iter()
                        .for_each(|lane| device.roster.release(lane));
                    return Err(error);
                }
            }
        }
        let route = Route {
            device,
            lanes,
            mode: Mode::Running,
            turn: 0,
            seed: RandomState::new().hash_one(()),
        };
        let (home, signatures) = (Home::of(&route), Signatures::default());
        let stream = Stream { route, signatures };
        Ok(self.streams.vacancy().fill(stream, home).into())
    }

    /// Lets go of a stream. It never waits: the work is submitted and runs to its end.
    pub fn destroy_stream(&self, stream: StreamId) -> Result {
        let route = self.streams.remove(stream)?.route;
        match &route.mode {
            Mode::Lent => route.lanes[0].visit(State::take_back).unwrap_or_default(),
            Mode::Capturing {
                capture,
                origin: true,
            } => capture.discard(self),
            _ => {}
        }
        (route.lanes.iter()).for_each(|lane| route.device.roster.release(lane));
        Ok(())
    }

    /// Submits the launches that a stream has recorded.
    pub fn flush(&self, stream: StreamId) -> Result {
        self.streams.lock(stream)?.route.flush(Reason::Flush)
    }

    /// Makes the seeds of a stream's later launches follow from `seed`.
    pub fn seed(&self, stream: StreamId, seed: u64) -> Result {
        // Launches count up from here, so near seeds must not give overlapping runs.
        self.streams.lock(stream)?.route.seed = seed.rotate_left(32);
        Ok(())
    }

    /// A number that stands for a stream's latest operation, for [`Self::leave`].
    pub fn position(&self, stream: StreamId) -> Result<u64> {
        Ok(self.streams.lock(stream)?.route.lanes[0].tail().seq.0)
    }

    /// Declares a stream's work up to a position, or all of it for `u64::MAX`, to be left behind by
    /// a task that has finished. A synchronisation with [`Wait::AndLeftovers`] then waits for it too.
    pub fn leave(&self, stream: StreamId, position: u64) -> Result {
        let route = &self.streams.lock(stream)?.route;
        for mut work in route.tails() {
            // A position says nothing of an unordered stream's other lanes.
            if route.lanes.len() == 1 {
                work.seq = work.seq.min(Seq(position));
            }
            route.device.roster.leave(work);
        }
        Ok(())
    }
}
