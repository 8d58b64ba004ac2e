//! Which of a device's allocations are spoiled, and by what.
//!
//! Whether a launch failed is known only when it completes, long after later work was recorded on
//! its results. So the table follows the device, not the program: lanes [`apply`](Spoilage::apply)
//! each operation as it completes, in an order in which it could have run.
//!
//! ```text
//! y = sqrt.(x)    fails     y is spoiled
//! z = y .+ 1      reads y   z is spoiled by the same failure
//! w = x .+ 1      reads x   w is not: the failed launch only read x
//! y .= 0          replaces  y is sound again, and z is not
//! ```
//!
//! Work that follows raw pointers may also touch, unseen, any allocation whose address was handed out.
//! A failure takes that guessed route only until somebody has been thrown it. Otherwise one old
//! failure would spread to everything that such work ever touches.
//!
//! An allocation may be freed while operations that name it have yet to complete, so its entry
//! outlives it until a sweep finds that nothing will ask for it again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Caller, Failure, StreamSerial, throw_next};
use crate::error::{Error, Result};
use crate::handle::MemoryId;
use crate::lock::{Mutex, Rank};
use crate::native::fault_error;
use crate::operand::{Access, Footprint, Operand};

/// The most failures that an allocation keeps apart. Beyond it the oldest are merged.
const MAX_CAUSES: usize = 16;
/// A smaller table is not worth sweeping.
const FEWEST_TO_SWEEP: usize = 64;

/// The failures that spoil something, oldest first.
#[derive(Clone, Default)]
struct Causes(SmallVec<[Arc<Failure>; 2]>);

impl Causes {
    fn add(&mut self, failure: &Arc<Failure>) {
        if self.0.iter().any(|known| Arc::ptr_eq(known, failure)) {
            return;
        }
        if self.0.len() == MAX_CAUSES {
            let second = self.0.remove(1);
            self.0[0] = self.0[0].merged(&second);
        }
        self.0.push(failure.clone());
    }

    fn unthrown(&self) -> Self {
        Self(
            self.0
                .iter()
                .filter(|it| !it.is_thrown())
                .cloned()
                .collect(),
        )
    }

    fn add_all(&mut self, others: &Self) {
        others.0.iter().for_each(|failure| self.add(failure));
    }
}

/// How an operation ended.
pub enum Outcome<'a> {
    Succeeded,
    /// A kernel of the stream `origin` stored `site` in its fault word.
    Faulted {
        site: u64,
        origin: StreamSerial,
    },
    /// The driver refused it, so it may not have run.
    Refused(&'a Arc<Failure>),
}

#[derive(Default)]
struct Inner {
    spoiled: FxHashMap<MemoryId, Causes>,
    /// The allocations whose addresses were handed out.
    escaped: FxHashSet<MemoryId>,
    /// How many entries the last sweep left.
    survivors: usize,
}

pub struct Spoilage {
    /// Whether anything is spoiled. While nothing is, success needs no look at the table.
    any: AtomicBool,
    table: Mutex<Inner>,
}

impl Spoilage {
    pub fn new() -> Self {
        Self {
            any: AtomicBool::new(false),
            table: Mutex::new(Rank::Spoilage, Inner::default()),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.any.load(Relaxed)
    }

    fn edit<T>(&self, edit: impl FnOnce(&mut Inner) -> T) -> T {
        let mut table = self.table.lock();
        let result = edit(&mut table);
        self.any.store(!table.spoiled.is_empty(), Relaxed);
        result
    }

    /// Takes account of an operation that has completed, after all that it waited for. Gives the
    /// failure that its stream must report, if there is a new one.
    #[cold]
    pub fn apply(&self, footprint: Footprint, outcome: Outcome) -> Option<Arc<Failure>> {
        self.edit(|table| table.apply(footprint, outcome))
    }

    /// Passes if `caller` may have the contents of an allocation whose last writer is done.
    #[inline]
    pub fn check(&self, memory: MemoryId, caller: Caller) -> Result {
        if self.is_empty() {
            return Ok(());
        }
        let table = self.table.lock();
        (table.spoiled.get(&memory)).map_or(Ok(()), |causes| throw_next(&causes.0, caller))
    }

    /// Notes that an idle allocation's contents are gone: replaced by the host, or freed.
    pub fn clear(&self, memory: MemoryId) {
        if !self.is_empty() {
            self.edit(|table| table.spoiled.remove(&memory));
        }
    }

    /// Puts an allocation within the reach of work that follows raw pointers.
    pub fn note_escape(&self, memory: MemoryId) {
        self.table.lock().escaped.insert(memory);
    }

    /// Every allocation in the table, if that has doubled since the last [`Self::sweep`].
    pub fn due_for_sweep(&self) -> Option<FxHashSet<MemoryId>> {
        let table = self.table.lock();
        let all = || table.spoiled.keys().chain(&table.escaped).copied();
        (table.len() >= FEWEST_TO_SWEEP.max(2 * table.survivors)).then(|| all().collect())
    }

    /// Forgets allocations that are freed, and that no unfinished operation names.
    pub fn sweep(&self, gone: &FxHashSet<MemoryId>) {
        self.edit(|table| {
            table.spoiled.retain(|memory, _| !gone.contains(memory));
            table.escaped.retain(|memory| !gone.contains(memory));
            table.survivors = table.len();
        });
    }
}

impl Inner {
    fn len(&self) -> usize {
        self.spoiled.len() + self.escaped.len()
    }

    fn causes_of<'a>(&self, operands: impl Iterator<Item = &'a Operand>) -> Causes {
        let mut causes = Causes::default();
        let spoiled = operands.filter_map(|operand| self.spoiled.get(&operand.memory()));
        spoiled.for_each(|found| causes.add_all(found));
        causes
    }

    fn apply(&mut self, footprint: Footprint, outcome: Outcome) -> Option<Arc<Failure>> {
        let Footprint { operands, raw } = footprint;
        let outputs = operands.iter().filter(|operand| operand.access().writes());
        let mut causes = self.causes_of(operands.iter().filter(|operand| operand.access().reads()));
        if raw {
            let escaped = (self.spoiled.iter()).filter(|(memory, _)| self.escaped.contains(memory));
            escaped.for_each(|(_, found)| causes.add_all(&found.unthrown()));
        }
        let mut new = None;
        match outcome {
            Outcome::Succeeded => {
                for output in outputs
                    .clone()
                    .filter(|it| it.access() == Access::Overwrite)
                {
                    self.spoiled.remove(&output.memory());
                }
            }
            Outcome::Refused(failure) => causes.add(failure),
            Outcome::Faulted { site, origin } => {
                let error = fault_error(site);
                let earlier =
                    earlier_failure(&causes, &self.causes_of(outputs.clone()), &error, origin);
                let failure =
                    earlier.unwrap_or_else(|| new.insert(Failure::new(error, origin)).clone());
                causes.add(&failure);
            }
        }
        if !causes.0.is_empty() {
            for output in outputs {
                (self.spoiled.entry(output.memory()).or_default()).add_all(&causes);
            }
        }
        let beyond = Some(causes).filter(|_| raw).map(|causes| causes.unthrown());
        if let Some(causes) = beyond.filter(|causes| !causes.0.is_empty()) {
            for &memory in &self.escaped {
                self.spoiled.entry(memory).or_default().add_all(&causes);
            }
        }
        new
    }
}

/// A failure that the stream has yet to throw, and of which this fault is no more than an echo.
///
/// A kernel that read the results of a failed one has read garbage, and a program that waited after
/// each launch would never have run it. One that fails again in the same way, on the same output,
/// has nothing to add either.
fn earlier_failure(
    inputs: &Causes,
    outputs: &Causes,
    error: &Error,
    origin: StreamSerial,
) -> Option<Arc<Failure>> {
    let repeated = outputs.0.iter().filter(|failure| failure.error == *error);
    let mut candidates = inputs.0.iter().chain(repeated);
    let is_pending = |failure: &&Arc<Failure>| failure.origin == origin && !failure.is_thrown();
    candidates.find(is_pending).cloned()
}
