//! A device's lanes: handing them to streams, and looking after those that streams leave.
//!
//! A lane is reused only when it is drained, and its numbers go on. What it had to report then
//! waits here for the next synchronisation that takes leftovers.

use std::collections::VecDeque;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::{Lane, LaneKind, State};
use crate::device::Device;
use crate::lock::{Mutex, Rank};
use crate::profile::Reason;
use crate::stats::Counts;
use crate::timeline::{LaneId, Use};
use crate::{Error, Result, Stats};

/// Released lanes that stay open through a synchronisation.
const SPARE_LANES: usize = 64;
/// With this many released lanes still at work, a new stream waits for one of them.
const MAX_DRAINING: usize = 1024;
/// Released lanes that a new stream looks at before it opens another.
const LOOKS: usize = 4;

pub struct Roster {
    lanes: boxcar::Vec<&'static Lane>,
    spare: Mutex<Spare>,
}

#[derive(Default)]
struct Spare {
    /// Open lanes with no stream, oldest first.
    released: VecDeque<&'static Lane>,
    closed: Vec<&'static Lane>,
    /// On each lane, the last work of a task that has finished.
    leftovers: FxHashMap<LaneId, Use>,
    /// The first failure that nobody was left to hear of.
    unreported: Option<Error>,
    /// What closed lanes had counted.
    counts: Counts,
}

impl Spare {
    /// Takes over what a lane has to report.
    fn harvest(&mut self, state: &mut State) {
        let failure = state.settle().err();
        self.unreported = self.unreported.take().or(failure);
    }

    /// The kind of a released lane, if it is drained and so free for other work.
    fn vacate(&mut self, lane: &Lane) -> Option<LaneKind> {
        lane.visit(|state| {
            // The marker is missing only if appending it failed when the lane was released.
            state
                .cover(state.ledger.recorded(), Reason::StreamEnd)
                .ok()?;
            state.reach(state.ledger.recorded()).ok()?;
            self.leftovers.remove(&lane.id);
            self.harvest(state);
            Some(state.kind)
        })?
    }

    fn close(&mut self, lane: &'static Lane) {
        self.counts += lane.close();
        self.closed.push(lane);
    }
}

impl Roster {
    pub fn new() -> Self {
        Self {
            lanes: boxcar::Vec::new(),
            spare: Mutex::new(Rank::Roster, Spare::default()),
        }
    }

    pub fn get(&self, id: LaneId) -> Option<&'static Lane> {
        self.lanes.get(id.0 as usize).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static Lane> {
        self.lanes.iter().map(|(_, &lane)| lane)
    }

    /// A drained lane of that kind, for one stream alone.
    pub fn acquire(&self, device: &'static Device, kind: LaneKind) -> Result<&'static Lane> {
        let mut spare = self.spare.lock();
        device.context.usable()?;
        for _ in 0..LOOKS.min(spare.released.len()) {
            let lane = spare.released.pop_front().expect("it was counted");
            match spare.vacate(lane) {
                Some(found) if found == kind => return Ok(lane),
                Some(_) => spare.close(lane),
                None => spare.released.push_back(lane),
            }
        }
        if spare.released.len() >= MAX_DRAINING {
            return Err(spare.released[0].tail().would_block());
        }
        let lane = spare.closed.pop().unwrap_or_else(|| {
            let leak = |index| Lane::new(device, LaneId(index as u32));
            self.lanes[self.lanes.push_with(leak)]
        });
        lane.open(kind).inspect_err(|_| spare.closed.push(lane))?;
        Ok(lane)
    }

    /// Takes a lane back. Its work is submitted and runs to its end.
    pub fn release(&self, lane: &'static Lane) {
        // A failed submission stays on the lane, and is harvested with it.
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

    /// Reports, once, the first failure among the leftovers that are done.
    pub fn settle_leftovers(&self) -> Result {
        let mut spare = self.spare.lock();
        let done = spare.leftovers.extract_if(|_, work| work.is_done());
        for work in done.map(|(_, work)| work).collect::<Vec<_>>() {
            work.lane.visit(|state| spare.harvest(state));
        }
        while spare.released.len() > SPARE_LANES {
            let lane = spare.released[0];
            if spare.vacate(lane).is_none() {
                break;
            }
            spare.released.pop_front();
            spare.close(lane);
        }
        spare.unreported.take().map_or(Ok(()), Err)
    }

    /// Polls every lane, so that what they have passed is let go.
    pub fn retire(&self) -> Result {
        (self.iter()).try_for_each(|lane| lane.visit(State::poll).unwrap_or(Ok(())))
    }

    /// Submits all work and waits for it until `deadline`. Says whether the device is idle.
    pub fn drain(&self, deadline: Instant) -> Result<bool> {
        for lane in self.iter() {
            let patience = || deadline.saturating_duration_since(Instant::now());
            let wait = || lane.tail().wait_regardless(patience());
            // A submission that fails here is spent, and a second try waits for a marker instead.
            if !wait().or_else(|_| wait())? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Closes every lane of an idle device.
    pub fn close_all(&self) {
        let mut spare = self.spare.lock();
        spare.released.clear();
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
