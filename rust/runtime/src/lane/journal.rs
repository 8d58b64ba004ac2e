//! What a lane's unfinished operations touch, so that a failure can be followed through them.
//!
//! When operations complete, the lane *reviews* them in order: it looks at each fault word, and
//! tells the device's [`Spoilage`] what was read and written. An operation counts as done only once
//! it is reviewed. One that waited for another lane may have read that lane's results, so its review
//! must wait for theirs. In the usual case nothing is spoiled, and a review only drops the entries.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{FaultWords, Use};
use crate::error::Error;
use crate::failure::{Failure, Outcome, Pending, Spoilage, StreamSerial};
use crate::handle::MemoryId;
use crate::native::Address;
use crate::operand::{Access, Footprint, Operand};
use crate::timeline::Seq;

/// Far more addresses than one launch or call of a library takes.
const MAX_POINTERS: usize = 256;

/// What one operation does.
#[derive(Clone, Copy, Default)]
pub struct Effect<'a> {
    pub footprint: Footprint<'a>,
    /// The fault word of a kernel that can fail.
    pub fault: Option<Address>,
}

/// Each list is in the order of the operations' numbers.
pub struct Journal {
    operands: VecDeque<(Seq, Operand)>,
    /// The operations that can fail, each with its fault word.
    faults: VecDeque<(Seq, Address)>,
    /// The operations that follow raw pointers.
    raw: VecDeque<Seq>,
    /// The operations that are waits, each with the work of another lane that it waits for.
    waits: VecDeque<(Seq, Use)>,
    refusals: VecDeque<(RangeInclusive<Seq>, Arc<Failure>)>,
    /// The allocations whose addresses were taken on this lane since it last followed raw pointers.
    pointed_to: VecDeque<MemoryId>,
    pub words: FaultWords,
    origin: StreamSerial,
    pub failures: Pending<Seq>,
}

impl Journal {
    pub fn new() -> Self {
        Self {
            operands: VecDeque::new(),
            faults: VecDeque::new(),
            raw: VecDeque::new(),
            waits: VecDeque::new(),
            refusals: VecDeque::new(),
            pointed_to: VecDeque::new(),
            words: FaultWords::default(),
            origin: StreamSerial::new(),
            failures: Pending::default(),
        }
    }

    #[inline(always)]
    pub fn note(&mut self, seq: Seq, Effect { footprint, fault }: Effect) {
        for &operand in footprint.operands {
            self.operands.push_back((seq, operand));
        }
        if let Some(word) = fault {
            self.words.take(word);
            self.faults.push_back((seq, word));
        }
        if footprint.raw {
            self.note_raw(seq);
        }
    }

    #[cold]
    fn note_raw(&mut self, seq: Seq) {
        let update = |memory| (seq, Operand::new(memory, Access::Update));
        self.operands.extend(self.pointed_to.drain(..).map(update));
        self.raw.push_back(seq);
    }

    /// Makes an allocation an operand of the next work that follows raw pointers, for which its
    /// address was most likely taken.
    pub fn note_pointer(&mut self, memory: MemoryId) {
        if self.pointed_to.len() == MAX_POINTERS {
            self.pointed_to.pop_front();
        }
        self.pointed_to.push_back(memory);
    }

    pub fn pointed_to(&self) -> impl Iterator<Item = MemoryId> {
        self.pointed_to.iter().copied()
    }

    pub fn note_wait(&mut self, seq: Seq, earlier: Use) {
        self.waits.push_back((seq, earlier));
    }

    /// Makes the failure of a refused submission, which the stream's synchronisation must throw.
    pub fn add_failure(&mut self, seq: Seq, error: Error) -> Arc<Failure> {
        let failure = Failure::new(error, self.origin);
        self.failures.push(seq, failure.clone());
        failure
    }

    /// Notes that these operations may not have run.
    pub fn note_refusal(&mut self, operations: RangeInclusive<Seq>, failure: Arc<Failure>) {
        self.refusals.push_back((operations, failure));
    }

    /// Reviews as far towards `reached` as other lanes allow, and says how far that was.
    pub fn review(&mut self, reached: Seq, spoilage: &Spoilage) -> Seq {
        let is_passed = |wait: &mut (Seq, Use)| wait.0 <= reached && wait.1.is_done();
        while self.waits.pop_front_if(is_passed).is_some() {}
        let before_wait = self.waits.front().map(|(seq, _)| Seq(seq.0 - 1));
        let end = before_wait.map_or(reached, |seq| seq.min(reached));

        while let Some((seq, word)) = self.faults.pop_front_if(|fault| fault.0 <= end) {
            let site = word.take_word();
            self.words.put_back(word);
            if site != 0 {
                self.pass(Seq(seq.0 - 1), spoilage);
                self.follow_failures(seq, site, spoilage);
            }
        }
        self.pass(end, spoilage);
        self.refusals.retain(|(range, _)| *range.end() > end);
        end
    }

    /// Reviews the operations up to `end`, none of which has faulted.
    fn pass(&mut self, end: Seq, spoilage: &Spoilage) {
        while !(spoilage.is_empty() && self.refusals.is_empty()) {
            let firsts = [
                self.operands.front().map(|it| it.0),
                self.raw.front().copied(),
            ];
            match firsts.into_iter().flatten().min().filter(|&seq| seq <= end) {
                Some(seq) => self.follow_failures(seq, 0, spoilage),
                None => return,
            }
        }
        (self.operands).drain(..self.operands.partition_point(|it| it.0 <= end));
        while self.raw.pop_front_if(|seq| *seq <= end).is_some() {}
    }

    /// Reviews the oldest operation, whose fault word held `site`.
    #[cold]
    fn follow_failures(&mut self, seq: Seq, site: u64, spoilage: &Spoilage) {
        let own = std::iter::from_fn(|| self.operands.pop_front_if(|it| it.0 == seq));
        let operands: SmallVec<[Operand; 16]> = own.map(|(_, operand)| operand).collect();
        let footprint = Footprint {
            operands: &operands,
            raw: self.raw.pop_front_if(|first| *first == seq).is_some(),
        };
        let refusal = (self.refusals.iter()).find(|(range, _)| range.contains(&seq));
        // A refused launch may have run all the same, and so may have faulted too.
        if let Some((_, failure)) = refusal {
            spoilage.apply(footprint, Outcome::Refused(failure));
        }
        let outcome = match (site, refusal) {
            (0, Some(_)) => return,
            (0, None) => Outcome::Succeeded,
            _ => Outcome::Faulted {
                site,
                origin: self.origin,
            },
        };
        if let Some(failure) = spoilage.apply(footprint, outcome) {
            self.failures.push(seq, failure);
        }
    }

    /// The first wait that is not reviewed, and the work that it waits for.
    #[inline]
    pub fn first_wait(&self) -> Option<(Seq, Use)> {
        self.waits.front().copied()
    }

    /// The allocations that unfinished operations name.
    pub fn memory(&self) -> impl Iterator<Item = MemoryId> {
        self.operands.iter().map(|(_, operand)| operand.memory())
    }

    /// Gives up the failures of a stream that has ended, and starts afresh for the next.
    pub fn end_stream(&mut self) -> Pending<Seq> {
        self.origin = StreamSerial::new();
        self.pointed_to.clear();
        std::mem::take(&mut self.failures)
    }
}
