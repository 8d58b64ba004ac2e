//! Putting work on a lane.
//!
//! An operation is first *admitted*, which may refuse it and changes nothing. After that it spends
//! its number whatever happens, because a failed append may still run: it is never tried again, and
//! what it names is kept until a later marker completes.

use std::ffi::CStr;
use std::sync::Arc;

use super::{Binding, Effect, Held, Reports, State, Use};
use crate::error::{Error, Result};
use crate::handle::MemoryId;
use crate::kernel::{Launch, Signature};
use crate::native::{Command, Event, NativeHandles};
use crate::operand::Footprint;
use crate::output::PrintBuffer;
use crate::profile::{Act, Reason};
use crate::timeline::Seq;

/// The most unfinished operations on a lane. It bounds what the driver and the lane keep for them.
const MAX_BACKLOG: u64 = 32_768;

impl State {
    /// The latest operation.
    #[inline]
    pub fn tail(&self) -> Use {
        self.at(self.timeline.recorded())
    }

    pub(super) fn at(&self, seq: Seq) -> Use {
        let lane = self.lane;
        Use { lane, seq }
    }

    /// Fails while a refused submission has not been synchronised.
    #[inline(always)]
    pub fn check(&self) -> Result {
        self.lane.services.context.usable()?;
        (self.refusal.as_ref()).map_or(Ok(()), |refusal| Err(refusal.error.clone()))
    }

    /// Passes if the lane can take another operation now.
    #[inline(always)]
    pub fn admit(&mut self) -> Result {
        self.check()?;
        if self.lane.services.settings.sync_each_submission {
            return self.reach(self.timeline.recorded());
        }
        if self.timeline.backlog() >= MAX_BACKLOG {
            self.poll()?;
            if self.timeline.backlog() >= MAX_BACKLOG {
                // Waiting for half of it keeps the device fed and the waits rare.
                return self.reach(Seq(self.timeline.recorded().0 - MAX_BACKLOG / 2));
            }
        }
        Ok(())
    }

    /// Passes if a kernel that spills so much may be submitted. The driver grows its scratch memory
    /// at submission, which is not safe under running work.
    #[inline]
    pub fn admit_spill(&mut self, spill: u32) -> Result {
        if spill > self.scratch {
            if self.lane.services.settings.scratch_hedge {
                self.reach(self.timeline.recorded())?;
            }
            self.scratch = spill;
        }
        Ok(())
    }

    /// Launches a kernel, as [`Self::enqueue`] says.
    /// `bind` makes this lane's handle of a kernel that it has not met.
    #[inline(always)]
    pub fn launch(
        &mut self,
        launch: &Launch,
        batching: bool,
        bind: impl FnOnce() -> Result<Binding>,
    ) -> Result {
        self.admit()?;
        if let Some(oldest) = self.kernels.obstacle(launch.kernel) {
            self.reach(oldest)?;
        }
        self.admit_spill(launch.signature.info.spill)?;
        let seq = self.timeline.recorded() + 1;
        let reports = self.reports(launch.signature)?;
        let command = self.kernels.prepare(launch, seq, reports, bind)?;
        let effect = Effect {
            footprint: launch.footprint(),
            fault: reports.fault,
        };
        self.counts.launches += 1;
        self.enqueue(&launch.signature.name, command, effect, batching)
    }

    /// Puts an admitted command in the open batch if `batching` and one can be had, and else submits it.
    #[inline(always)]
    pub fn enqueue(
        &mut self,
        name: &CStr,
        command: Command,
        effect: Effect,
        batching: bool,
    ) -> Result {
        // An idle device starts at once on the first command, while the next ones gather.
        if batching && !std::mem::take(&mut self.rested) && self.ready_batch() {
            self.record(name, command, effect)
        } else {
            self.issue(name, command, 1, [effect])
        }
    }

    /// Where this lane's next launch, of a kernel with that signature, would report to.
    #[inline(always)]
    pub fn reports(&mut self, signature: &Signature) -> Result<Reports> {
        let context = self.lane.services.context;
        let fault = signature.can_fail.then(|| self.journal.words.peek(context));
        let output = signature.prints.then(|| self.print_buffer());
        Ok(Reports {
            fault: fault.transpose()?,
            output: output.transpose()?.map(|buffer| buffer.address),
        })
    }

    pub fn print_buffer(&mut self) -> Result<PrintBuffer> {
        let open = || self.lane.services.output.open(self.lane.id);
        let buffer = self.print_buffer.map_or_else(open, Ok)?;
        Ok(*self.print_buffer.insert(buffer))
    }

    pub fn has_print_buffer(&self) -> bool {
        self.print_buffer.is_some()
    }

    /// Submits an admitted command directly. It counts as `weight` operations, of which the first
    /// have the `effects`.
    pub fn issue<'a>(
        &mut self,
        name: &CStr,
        command: Command,
        weight: u64,
        effects: impl IntoIterator<Item = Effect<'a>>,
    ) -> Result {
        self.submit_batch(Reason::Operation)?;
        if self.would_block_the_host(command) {
            self.timeline.record(1);
            self.append(Command::Barrier, None, true)?;
        }
        let since = self.timeline.recorded();
        let seq = self.timeline.record(weight);
        for (place, effect) in (1..).zip(effects) {
            self.journal.note(since + place, effect);
        }
        // A list is of no use again until it is known to have run.
        let marked = matches!(command, Command::Run(_))
            || self.timeline.unmarked() >= self.sink.mark_spacing(self.timeline.backlog());
        self.note_submission(Reason::Direct, since);
        let issued = match self.lane.services.profiler.span(name, self.at(seq).place()) {
            None => self.append(command, None, marked),
            Some([start, end]) => (self.append(Command::Timestamp(start), None, false))
                .and_then(|()| self.append(command, None, false))
                .and_then(|()| self.append(Command::Timestamp(end), None, marked)),
        };
        issued.map_err(|error| self.refuse(since + 1, error))?;
        if marked {
            self.poll_in_passing();
        }
        Ok(())
    }

    /// Whether the driver would wait for the lane's work inside the append, with our locks held,
    /// unless a barrier with a signal comes first.
    #[inline]
    fn would_block_the_host(&self, command: Command) -> bool {
        let errata = &self.lane.services.context.properties.errata;
        matches!(command, Command::Copy { bytes, crosses_bus: true, .. }
            if bytes <= errata.blocking_copy_bytes && !self.is_drained())
    }

    /// Tells a running profile that the operations after `since` are going to the driver.
    pub(super) fn note_submission(&self, reason: Reason, since: Seq) {
        (self.lane.services.profiler).note(self.tail().place(), Act::Submit { reason, since });
    }

    /// Spends a number on work that will reach `memory` through its address.
    pub fn reserve(&mut self, memory: MemoryId) -> Result {
        self.check()?;
        self.submit_batch(Reason::Operation)?;
        self.journal.note_pointer(memory);
        self.timeline.record(1);
        self.timeline.submit();
        Ok(())
    }

    /// Makes the device wait for `event`, which signals the end of `earlier` on another lane.
    pub(super) fn await_event(&mut self, earlier: Use, event: Arc<Event>) -> Result {
        // A marker appended later would come after this wait, and cover too much.
        if !self.lent {
            self.admit()?;
            self.cover(self.timeline.recorded(), Reason::Operation)?;
            self.check()?;
        }
        let own = self.timeline.record(1);
        let appended = self.append(Command::Barrier, Some(&event), false);
        self.timeline.hold(own, Held::Event(event));
        appended.map_err(|error| self.refuse(own, error))?;
        let lane = earlier.lane.id;
        self.journal.note_wait(own, earlier);
        self.waited.note(lane, earlier.seq);
        self.lane
            .services
            .profiler
            .note(self.tail().place(), Act::Follow(lane));
        Ok(())
    }

    /// Submits `seq`, and gives the earliest event that covers it, unless it is done.
    pub fn cover(&mut self, seq: Seq, reason: Reason) -> Result<Option<(Seq, Arc<Event>)>> {
        if seq <= self.timeline.completed() {
            return Ok(None);
        }
        if self.timeline.mark_covering(seq).is_none() {
            if self.lent {
                return Err(self.at(seq).would_block());
            }
            self.mark_tail(reason)?;
        }
        Ok(self.timeline.mark_covering(seq).cloned())
    }

    /// Sees that an event covers all recorded work. A marker that fails loses none, so its failure
    /// is not kept.
    fn mark_tail(&mut self, reason: Reason) -> Result {
        // The open batch's own event will do. If the batch is refused, that is for its stream and its
        // data to report, and whoever is waiting goes on behind a marker.
        if self.timeline.submitted() < self.timeline.recorded() && self.submit_batch(reason).is_ok()
        {
            return Ok(());
        }
        self.timeline.record(1);
        self.append(Command::Barrier, None, true)
    }

    /// Hands the latest recorded operation to the driver, with a new mark if `marked`.
    fn append(&mut self, command: Command, after: Option<&Event>, marked: bool) -> Result {
        self.timeline.submit();
        let mark = marked
            .then(|| self.lane.services.events.take(&mut self.own_event))
            .transpose()?;
        self.send(command, after, mark)
    }

    pub(super) fn send(
        &mut self,
        command: Command,
        after: Option<&Event>,
        mark: Option<Arc<Event>>,
    ) -> Result {
        let (seq, timeline) = (self.timeline.submitted(), &mut self.timeline);
        self.counts.submissions += 1;
        let mut hold = |event| timeline.hold(seq, Held::Event(event));
        let sent = (self.sink).send(seq, command, after, mark.as_ref(), &mut hold);
        match mark {
            Some(event) if sent.is_ok() => self.timeline.mark(event),
            // Nobody may wait for it, yet the device may still signal it.
            Some(event) => hold(event),
            None => {}
        }
        sent
    }

    /// Notes that the operations from `first` on may not have run. What they would have written is
    /// spoiled, and every operation up to the next synchronisation repeats the first such failure.
    #[cold]
    pub(super) fn refuse(&mut self, first: Seq, error: Error) -> Error {
        if error == Error::DeviceLost {
            return error;
        }
        let new = || (self.journal).add_failure(first, Error::Submission(Box::new(error)));
        let refusal = self.refusal.get_or_insert_with(new).clone();
        let error = refusal.error.clone();
        (self.journal).note_refusal(first..=self.timeline.recorded(), refusal);
        error
    }

    /// Counts work that will never be submitted as refused, because it cannot be tried again.
    pub fn forgo<'a>(&mut self, work: impl Iterator<Item = Footprint<'a>>, error: Error) -> Error {
        let (first, fault) = (self.timeline.recorded() + 1, None);
        for footprint in work {
            (self.journal).note(self.timeline.record(1), Effect { footprint, fault });
        }
        self.timeline.submit();
        self.refuse(first, error)
    }

    /// Hands the native list to a library, behind all that is recorded.
    pub fn lend(&mut self) -> Result<NativeHandles> {
        self.admit()?;
        self.mark_tail(Reason::Operation)?;
        self.check()?;
        self.lent = true;
        Ok(self.sink.handles())
    }

    /// Takes the native list back. Later work comes after the library's.
    pub fn take_back(&mut self) {
        self.lent = false;
        self.sink.resume();
        let mut effect = Effect::default();
        effect.footprint.raw = true;
        self.journal.note(self.timeline.record(1), effect);
        self.timeline.submit();
    }

    /// An event for the latest operation to keep, where the driver has no in-order lists.
    pub fn pin_tail(&mut self) -> Result<Option<Arc<Event>>> {
        self.check()?;
        match self.sink.chain() {
            Some(chain) => Ok(chain.pin()),
            None => self
                .cover(self.timeline.recorded(), Reason::Event)
                .and_then(|_| self.check())
                .map(|()| None),
        }
    }

    /// Counts launches that a graph makes.
    pub fn count_launches(&mut self, launches: u64) {
        self.counts.launches += launches;
    }

    /// Whether this lane can run a regular list as one submission.
    pub fn runs_lists(&self) -> bool {
        self.lane.services.context.properties.batching && !self.kind.queue
    }
}
