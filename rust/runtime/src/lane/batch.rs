//! Gathering launches in a regular list, so that many cost one submission.
//!
//! The open batch holds exactly the operations past the timeline's `submitted`, and is never empty
//! once a launch returns. A launch never waits for a batch: with none to be had it goes out directly.
//!
//! A *run* is the work between two waits of the host's. The device lags a batch behind the host, and
//! each run ends with the host waiting out that lag. In a short run that costs more than a few extra
//! submissions do. So after a short run, the next is expected to be short too, and has half batches.

use std::collections::VecDeque;
use std::ffi::CStr;
use std::sync::Arc;

use super::{Effect, State};
use crate::error::Result;
use crate::native::{Command, Event, List};
use crate::profile::Reason;
use crate::timeline::Seq;

/// Launches in a full batch.
pub const BATCH_SIZE: u64 = 32;
/// Batches that a lane may have, open and executing together.
const BATCHES: usize = 8;
/// The most operations in a short run. Its half batches cannot use up the lane's lists.
const SHORT_RUN: u64 = BATCHES as u64 * BATCH_SIZE / 2;

/// A lane's regular lists.
#[derive(Default)]
pub struct Batches {
    /// With its event already in hand, so that a lack of events cannot strand recorded work.
    open: Option<(List, Arc<Event>)>,
    executing: VecDeque<(Seq, List)>,
    spare: Vec<List>,
    /// The timer has this lane on its list.
    timed: bool,
    /// The operation that ended the last run, unless this run is the first.
    run_end: Option<Seq>,
    /// The last operation that may go in a half batch.
    halved_until: Seq,
}

impl Batches {
    /// Notes that the host has waited for all of the lane's work, which ended with `last`.
    pub fn end_run(&mut self, last: Seq) {
        match self.run_end.replace(last).map(|end| last.since(end)) {
            Some(0) => {}
            Some(..=SHORT_RUN) => self.halved_until = last + SHORT_RUN,
            _ => self.halved_until = last,
        }
    }

    /// Starts afresh for another stream.
    pub fn forget_runs(&mut self) {
        (self.run_end, self.halved_until) = Default::default();
    }

    /// How many launches fill the batch that holds `seq`.
    #[inline]
    fn size(&self, seq: Seq) -> u64 {
        BATCH_SIZE >> u32::from(seq <= self.halved_until)
    }

    /// Takes back the lists that have run, which lets go of their kernels.
    pub fn retire(&mut self, completed: Seq) {
        while let Some((_, mut list)) = self.executing.pop_front_if(|batch| batch.0 <= completed) {
            if list.reset().is_ok() {
                self.spare.push(list);
            }
        }
    }
}

impl State {
    /// Sees that a batch is open, if one can be had at once.
    #[inline]
    pub(super) fn ready_batch(&mut self) -> bool {
        self.batches.open.is_some() || self.open_batch().is_some()
    }

    fn open_batch(&mut self) -> Option<()> {
        let services = self.lane.services;
        if !self.runs_lists() || services.settings.sync_each_submission {
            return None;
        }
        self.poll_in_passing();
        if self.batches.executing.len() == BATCHES {
            return None;
        }
        let list = (self.batches.spare.pop()).or_else(|| List::regular(services.context).ok())?;
        let event = services.events.take(&mut self.own_event).ok()?;
        let first = self.timeline.recorded() + 1;
        if !self.batches.timed {
            services.timer.watch(self.lane, first).ok()?;
            self.batches.timed = true;
        }
        self.batches.open = Some((list, event));
        self.lane.open_batch.set(first);
        Some(())
    }

    /// Records a launch in the open batch, and submits that if it is full.
    #[inline(always)]
    pub(super) fn record(&mut self, name: &CStr, command: Command, effect: Effect) -> Result {
        let seq = self.timeline.record(1);
        self.journal.note(seq, effect);
        let span = self.lane.services.profiler.span(name, self.at(seq).place());
        let (list, _) = self.batches.open.as_mut().expect("a batch is open");
        let recorded = match span {
            None => list.push(command),
            Some([start, end]) => [Command::Timestamp(start), command, Command::Timestamp(end)]
                .into_iter()
                .try_for_each(|command| list.push(command)),
        };
        if let Err(error) = recorded {
            // The launches before this one are sound, and go out now.
            let failure = self.refuse(seq, error);
            return self.submit_batch(Reason::Failure).and(Err(failure));
        }
        if seq.since(self.timeline.submitted()) == self.batches.size(seq) {
            self.submit_batch(Reason::Full)?;
        }
        Ok(())
    }

    /// Submits the open batch, if there is one.
    pub fn submit_batch(&mut self, reason: Reason) -> Result {
        let Some((mut list, event)) = self.batches.open.take() else {
            return Ok(());
        };
        self.lane.open_batch.set(Seq::default());
        let since = self.timeline.submitted();
        self.note_submission(reason, since);
        self.timeline.submit();
        let sent = (list.close()).and_then(|()| self.send(Command::Run(&list), None, Some(event)));
        (self.batches.executing).push_back((self.timeline.submitted(), list));
        sent.map_err(|error| self.refuse(since + 1, error))
    }

    /// The timer's visit: submits the batch that began at `first`, if it is still open. Returns the
    /// batch to watch next; with none, the lane is off the timer's list.
    pub fn submit_if_idle(&mut self, first: Seq) -> Option<Seq> {
        if self.lane.open_batch.get() == first {
            // A failure is kept for the stream's next operation.
            let _ = self.submit_batch(Reason::Idle);
        }
        self.batches.timed = self.batches.open.is_some();
        self.batches.timed.then(|| self.lane.open_batch.get())
    }
}
