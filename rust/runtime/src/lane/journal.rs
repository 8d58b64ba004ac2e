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
use crate::failure::{Failure, Origin, Outcome, Pending, Spoilage};
use crate::handle::MemoryId;
use crate::native::Address;
use crate::operand::{Access, Footprint, Operand};
use crate::timeline::Seq;

/// Far more addresses than one launch or call of a library takes.
const MAX_POINTERS: usize = 256;

/// One step of an operation. Only a graph has more than one.
#[derive(Clone, Copy, Default)]
pub struct Effect<'a> {
    pub footprint: Footprint<'a>,
    /// The fault word of a kernel that can fail.
    pub fault: Option<Address>,
}

struct Entry {
    seq: Seq,
    fault: Option<Address>,
    /// How many of the journal's operands are this entry's.
    operands: u32,
    /// The fault word came from the journal's own supply, not from a graph's.
    owns_word: bool,
    raw: bool,
}

pub struct Journal {
    entries: VecDeque<Entry>,
    operands: VecDeque<Operand>,
    /// The operations that are waits, each with the work of another lane that it waits for.
    waits: VecDeque<(Seq, Use)>,
    refusals: VecDeque<(RangeInclusive<Seq>, Arc<Failure>)>,
    /// The allocations whose addresses were taken on this lane since it last followed raw pointers.
    pointed_to: VecDeque<MemoryId>,
    pub words: FaultWords,
    origin: Origin,
    pub failures: Pending<Seq>,
}

impl Journal {
    pub fn new() -> Self {
        Self {
            entries: VecDeque::new(),
            operands: VecDeque::new(),
            waits: VecDeque::new(),
            refusals: VecDeque::new(),
            pointed_to: VecDeque::new(),
            words: FaultWords::default(),
            origin: Origin::new(),
            failures: Pending::default(),
        }
    }

    #[inline]
    pub fn note(&mut self, seq: Seq, Effect { footprint, fault }: Effect) {
        let before = self.operands.len();
        (footprint.operands.iter()).for_each(|&operand| self.operands.push_back(operand));
        if footprint.raw {
            let update = |memory| Operand::new(memory, Access::Update);
            self.operands.extend(self.pointed_to.drain(..).map(update));
        }
        self.entries.push_back(Entry {
            seq,
            fault,
            operands: (self.operands.len() - before) as u32,
            owns_word: fault.is_some_and(|word| self.words.take(word)),
            raw: footprint.raw,
        });
    }

    /// Makes an allocation an operand of the next work that follows raw pointers, for which its
    /// address was most likely taken.
    pub fn note_pointer(&mut self, memory: MemoryId) {
        if self.pointed_to.len() == MAX_POINTERS {
            self.pointed_to.pop_front();
        }
        self.pointed_to.push_back(memory);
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

        let mut passed = 0;
        while let Some(entry) = self.entries.pop_front_if(|entry| entry.seq <= end) {
            let site = entry.fault.map_or(0, Address::take_word);
            if site != 0 || !self.refusals.is_empty() || !spoilage.is_empty() {
                self.follow_failures(&entry, passed, site, spoilage);
            }
            if let Some(word) = entry.fault.filter(|_| entry.owns_word) {
                self.words.put_back(word);
            }
            passed += entry.operands as usize;
        }
        self.operands.drain(..passed);
        self.refusals.retain(|(range, _)| *range.end() > end);
        end
    }

    #[cold]
    fn follow_failures(&mut self, entry: &Entry, first: usize, site: u64, spoilage: &Spoilage) {
        let operands = self.operands.range(first..first + entry.operands as usize);
        let operands: SmallVec<[Operand; 16]> = operands.copied().collect();
        let footprint = Footprint {
            operands: &operands,
            raw: entry.raw,
        };
        let refusal = (self.refusals.iter()).find(|(range, _)| range.contains(&entry.seq));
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
            self.failures.push(entry.seq, failure);
        }
    }

    /// The first wait that is not reviewed, and the work that it waits for.
    #[inline]
    pub fn first_wait(&self) -> Option<(Seq, Use)> {
        self.waits.front().copied()
    }

    /// The allocations that unfinished operations name.
    pub fn memory(&self) -> impl Iterator<Item = MemoryId> {
        self.operands.iter().map(|operand| operand.memory)
    }

    /// Gives up the failures of a stream that has ended, and starts afresh for the next.
    pub fn end_stream(&mut self) -> Pending<Seq> {
        self.origin = Origin::new();
        self.pointed_to.clear();
        std::mem::take(&mut self.failures)
    }
}
