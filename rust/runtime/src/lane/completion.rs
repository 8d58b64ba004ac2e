//! Learning how far a lane has come, and letting go of what it has passed.

use std::sync::Arc;

use super::{Held, State, Use};
use crate::error::{Error, Result};
use crate::failure::{Caller, Failure};
use crate::handle::{KernelId, MemoryId};
use crate::stats::Stats;
use crate::timeline::Seq;

impl State {
    /// Asks the events that are under way, oldest first.
    pub fn poll(&mut self) -> Result {
        let mut reached = None;
        for (seq, event) in self.timeline.marks() {
            if !event.is_signalled()? {
                break;
            }
            reached = Some(*seq);
        }
        if let Some(seq) = reached {
            self.complete(seq);
        }
        Ok(())
    }

    /// Polls on behalf of an operation that has already committed, and so cannot fail. Nothing is
    /// lost with the error: whoever needs the answer asks again.
    pub(super) fn poll_in_passing(&mut self) {
        let _ = self.poll();
    }

    /// Passes if `seq` has completed, and otherwise answers that the caller must wait for it.
    pub(super) fn reach(&mut self, seq: Seq) -> Result {
        if self.timeline.completed() < seq {
            self.poll()?;
        }
        if self.timeline.completed() < seq {
            return Err(self.at(seq).would_block());
        }
        Ok(())
    }

    /// Notes that the device has come as far as `seq`.
    pub(super) fn complete(&mut self, seq: Seq) {
        self.reached = self.reached.max(seq);
        let spoilage = &self.lane.services.spoilage;
        (self.timeline).complete(self.journal.review(self.reached, spoilage));
        let (completed, events) = (self.timeline.completed(), &self.lane.services.events);
        // Lists go first, since a kernel must outlive every list that names it.
        self.batches.retire(completed);
        self.sink.retire(completed);
        self.kernels.retire(completed);
        while let Some(event) = self.timeline.pop_passed_mark() {
            events.recycle(event, &mut self.own_event);
        }
        while let Some(held) = self.timeline.pop_passed_hold() {
            match held {
                Held::Event(event) => events.recycle(event, &mut self.own_event),
                _ => self.released.push(held),
            }
        }
        self.lane.completed.set(completed);
    }

    pub fn is_drained(&self) -> bool {
        self.timeline.backlog() == 0
    }

    /// Keeps something until `seq` has completed, or drops it if that is past.
    pub fn hold(&mut self, seq: Seq, held: Held) {
        match self.reach(seq) {
            Ok(()) => self.released.push(held),
            Err(_) => self.timeline.hold(seq, held),
        }
    }

    /// The first operation whose end would give freed memory back.
    pub fn next_release(&self) -> Option<Use> {
        let mut holds = self.timeline.holds();
        let (seq, _) = holds.find(|(_, held)| matches!(held, Held::Memory(_)))?;
        Some(self.at(*seq))
    }

    /// The end of a wait of the host's: passes on what kernels have printed, if none is running.
    pub fn conclude(&mut self) {
        self.lane.concluded.set(self.timeline.completed());
        if self.is_drained() {
            self.rested = true;
            self.batches.end_run(self.timeline.recorded());
            self.journal.words.rewind();
        }
        self.collect_output();
    }

    pub fn collect_output(&mut self) {
        if self.is_drained() && self.print_buffer.take().is_some() {
            self.lane.services.output.close(self.lane.id);
        }
    }

    /// The end of a synchronisation, which leaves the lane working. Gives the refusal that had
    /// stopped it.
    pub fn settle(&mut self) -> Option<Arc<Failure>> {
        self.conclude();
        self.refusal.take()
    }

    pub fn failures_up_to(&self, seq: Seq) -> impl Iterator<Item = Arc<Failure>> {
        let failures = self.journal.failures.iter().filter(move |it| it.0 <= seq);
        failures.map(|(_, failure)| failure.clone())
    }

    /// Passes unless memory whose address was taken here is spoiled. Code that knows no streams, such as
    /// MPI, takes a pointer and synchronises, and that is the last chance to stop it.
    pub fn check_pointers(&self, caller: Caller) -> Result {
        let spoilage = &self.lane.services.spoilage;
        (self.journal.pointed_to()).try_for_each(|memory| spoilage.check(memory, caller))
    }

    /// Lets go of the failures that a synchronisation by `caller` need not throw again.
    pub fn forget_failures(&mut self, caller: Caller) {
        (self.journal.failures).remove(|failure| failure.is_thrown_to(caller));
    }

    #[cold]
    pub(super) fn note_thrown(&self, error: &Error) {
        let refusal = self.refusal.iter().find(|refusal| refusal.error == *error);
        refusal.inspect(|refusal| refusal.note_thrown());
    }

    /// The allocations that unfinished operations name.
    pub fn memory_in_use(&self) -> impl Iterator<Item = MemoryId> {
        self.journal.memory()
    }

    /// Lets go of this lane's handle of a destroyed kernel, as soon as the device allows.
    pub fn forget_kernel(&mut self, kernel: KernelId) {
        self.kernels.forget(kernel);
    }

    pub(super) fn add_to(&self, stats: &mut Stats) {
        self.counts.add_to(stats);
        stats.retained_kernels += self.kernels.retained() as u64;
        stats.native_lists += 1;
    }
}
