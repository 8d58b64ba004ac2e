//! A device's lanes: handing them to streams, and looking after those that streams leave.
//!
//! A lane is reused only when it is drained, and its numbers go on. What it had to report then
//! waits here for the next synchronisation that takes leftovers.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::{Lane, LaneKind, Services, State, Use};
use crate::error::Result;
use crate::failure::{Caller, Failure, Pending, throw_next};
use crate::lock::{Mutex, Rank};
use crate::profile::Reason;
use crate::stats::{Counts, Stats};
use crate::timeline::{LaneId, LanePoint};

/// Released lanes that stay open.
const SPARE_LANES: usize = 64;
/// With this many released lanes still at work, a new stream waits for one of them.
const MAX_DRAINING: usize = 1024;
/// Released lanes that a new stream looks at before it opens another.
const LOOKS: usize = 4;

pub struct LaneSet {
    pub services: &'static Services,
    lanes: boxcar::Vec<&'static Lane>,
    spare: Mutex<Spare>,
}

#[derive(Default)]
struct Spare {
    /// Open lanes with no stream, oldest first.
    released: VecDeque<&'static Lane>,
    closed: Vec<&'static Lane>,
    /// Drained lanes that would have been closed, but that a library may remember.
    kept: Vec<(LaneKind, &'static Lane)>,
    /// On each lane, the last work of a task that has finished.
    leftovers: FxHashMap<LaneId, Use>,
    /// The failures of streams and tasks that have ended.
    orphans: Pending<()>,
    /// What closed lanes had counted.
    counts: Counts,
}

impl Spare {
    /// The kind of a released lane, if it is drained and so free for other work.
    fn vacate(&mut self, lane: &'static Lane) -> Option<LaneKind> {
        // The marker is missing only if appending it failed when the lane was released.
        lane.tail().signal(Reason::StreamEnd).ok()?;
        lane.visit(|state| {
            state.is_drained().then(|| {
                self.leftovers.remove(&lane.id);
                state.settle();
                state.batches.forget_runs();
                self.adopt(state.journal.end_stream().iter().map(|(_, it)| it.clone()));
                state.kind
            })
        })?
    }

    fn adopt(&mut self, failures: impl Iterator<Item = Arc<Failure>>) {
        let unthrown = failures.filter(|failure| !failure.is_thrown());
        unthrown.for_each(|failure| self.orphans.push((), failure));
    }

    /// Closes the oldest released lanes, if there are many and they are drained.
    fn close_surplus(&mut self) {
        while self.released.len() > SPARE_LANES {
            let lane = self.released[0];
            let Some(kind) = self.vacate(lane) else { break };
            self.released.pop_front();
            self.close(lane, kind);
        }
    }

    fn close(&mut self, lane: &'static Lane, kind: LaneKind) {
        if lane.services.keeps_lists.load(Relaxed) {
            return self.kept.push((kind, lane));
        }
        self.counts += lane.close();
        self.closed.push(lane);
    }
}

impl LaneSet {
    pub fn new(services: &'static Services) -> &'static Self {
        Box::leak(Box::new(Self {
            services,
            lanes: boxcar::Vec::new(),
            spare: Mutex::new(Rank::LaneSet, Spare::default()),
        }))
    }

    fn get(&self, id: LaneId) -> Option<&'static Lane> {
        self.lanes.get(id.0 as usize).copied()
    }

    /// The operation at a place, if there has been one.
    pub fn work_at(&self, LanePoint { lane, seq }: LanePoint) -> Option<Use> {
        let lane = self.get(lane).filter(|lane| seq <= lane.tail().seq)?;
        Some(Use { lane, seq })
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static Lane> {
        self.lanes.iter().map(|(_, &lane)| lane)
    }

    /// A drained lane of that kind, for one stream alone.
    pub fn acquire(&self, kind: LaneKind) -> Result<&'static Lane> {
        let mut spare = self.spare.lock();
        self.services.context.usable()?;
        spare.close_surplus();
        for _ in 0..LOOKS.min(spare.released.len()) {
            let lane = spare.released.pop_front().expect("it was counted");
            match spare.vacate(lane) {
                Some(found) if found == kind => return Ok(lane),
                Some(found) => spare.close(lane, found),
                None => spare.released.push_back(lane),
            }
        }
        if let Some(place) = spare.kept.iter().rposition(|kept| kept.0 == kind) {
            return Ok(spare.kept.swap_remove(place).1);
        }
        if spare.released.len() >= MAX_DRAINING {
            return Err(spare.released[0].tail().would_block());
        }
        let lane = spare.closed.pop().unwrap_or_else(|| {
            let leak = |index| Lane::new(self.services, LaneId(index as u32));
            self.lanes[self.lanes.push_with(leak)]
        });
        lane.open(kind).inspect_err(|_| spare.closed.push(lane))?;
        Ok(lane)
    }

    /// Takes a lane back. Its work is submitted and runs to its end.
    pub fn release(&self, lane: &'static Lane) {
        // A marker that cannot be appended now is tried again when the lane is wanted.
        let _ = lane.tail().signal(Reason::StreamEnd);
        self.spare.lock().released.push_back(lane);
    }

    /// Notes work that a finished task left behind.
    pub fn leave(&self, work: Use) {
        let mut spare = self.spare.lock();
        let last = spare.leftovers.entry(work.lane.id).or_insert(work);
        last.seq = last.seq.max(work.seq);
    }

    pub fn leftovers(&self, into: &mut impl Extend<Use>) {
        into.extend(self.spare.lock().leftovers.values().copied());
    }

    /// Throws a failure that nobody has been thrown, of an ended stream or among the leftovers that
    /// are done.
    pub fn settle_leftovers(&self, caller: Caller) -> Result {
        let mut spare = self.spare.lock();
        let done = spare.leftovers.extract_if(|_, work| work.is_done());
        for work in done.map(|(_, work)| work).collect::<Vec<_>>() {
            work.lane.visit(|state| {
                state.settle();
                spare.adopt(state.failures_up_to(work.seq));
            });
        }
        spare.close_surplus();
        spare.orphans.remove(Failure::is_thrown);
        let orphans: Vec<_> = spare.orphans.iter().map(|(_, it)| it.clone()).collect();
        throw_next(&orphans, caller)
    }

    /// The failures that nobody has been thrown, on any lane.
    pub fn unthrown(&self) -> Vec<Arc<Failure>> {
        let spare = self.spare.lock();
        let orphans = spare.orphans.iter().map(|(_, it)| it.clone());
        let all = orphans.chain(self.iter().flat_map(|lane| lane.tail().failures()));
        all.filter(|failure| !failure.is_thrown()).collect()
    }

    /// Takes print buffers back from lanes that have finished, if many are out. Nobody may ever wait
    /// for such a lane, so one that is still at work gets a marker, and is asked again in its turn.
    pub fn reclaim_print_buffers(&self) {
        const ASKED: usize = 4;
        let holders = std::iter::from_fn(|| self.services.output.next_to_ask()).take(ASKED);
        for lane in holders.filter_map(|id| self.get(id)) {
            if matches!(lane.tail().signal(Reason::OtherStream), Ok(None)) {
                lane.visit(State::collect_output);
            }
        }
    }

    /// Polls every lane, so that what they have passed is let go.
    pub fn retire(&self) -> Result {
        (self.iter()).try_for_each(|lane| lane.visit(State::poll).unwrap_or(Ok(())))
    }

    /// Submits all work and waits for it until `deadline`. Says whether the device is idle.
    ///
    /// A lane that does not finish in time keeps no other from passing on its output and failures.
    pub fn drain(&self, deadline: Instant) -> Result<bool> {
        self.iter().for_each(|lane| lane.tail().submit());
        let mut idle = true;
        for lane in self.iter() {
            let patience = || deadline.saturating_duration_since(Instant::now());
            let wait = || lane.tail().wait_regardless(patience());
            // A marker that cannot be appended loses nothing, and is worth a second try.
            idle &= wait().or_else(|_| wait())?;
            lane.visit(State::collect_output);
        }
        Ok(idle)
    }

    /// Closes every lane of an idle device.
    pub fn close_all(&self) {
        let mut spare = self.spare.lock();
        spare.released.clear();
        spare.kept.clear();
        self.iter().for_each(|lane| spare.counts += lane.close());
    }

    pub fn add_to(&self, stats: &mut Stats) {
        let spare = self.spare.lock();
        spare.counts.add_to(stats);
        for lane in self.iter() {
            lane.visit(|state| {
                state.poll_in_passing();
                state.add_to(stats);
            });
        }
    }
}
