//! The allocations of one operation, locked together.
//!
//! They stay locked from the look at their uses until the operation is on its lane and has become
//! one of those. So ordering and submitting are one step, and since every claim locks in
//! slot order, two of them cannot deadlock. A stale or foreign handle waits for no lock.

use smallvec::SmallVec;

use super::{Allocation, Allocations};
use crate::error::{Result, require};
use crate::handle::{Handle, Locked, MemoryId};
use crate::lane::{Lane, LaneSet, State, Use};
use crate::operand::Operand;

struct Claimed<'a> {
    /// One that writes, if the operation has several for this allocation and any of them does.
    operand: Operand,
    allocation: Locked<'a, Allocation>,
}

/// Locked allocations of one device, each once.
#[derive(Default)]
pub struct Claim<'a>(SmallVec<[Claimed<'a>; 16]>);

impl<'a> Claim<'a> {
    /// Locks the program's allocations, which must be of the device that has `lanes`. `operands` come back sorted.
    #[inline(always)]
    pub fn lock(
        &mut self,
        table: &'a Allocations,
        lanes: &LaneSet,
        operands: &mut [Operand],
    ) -> Result {
        operands.sort_unstable();
        for &operand in &*operands {
            let memory = operand.memory();
            if let Some(held) = self
                .0
                .last_mut()
                .filter(|held| held.operand.memory() == memory)
            {
                // Reading sorts first.
                held.operand = operand;
                continue;
            }
            let allocation = table.lock(memory)?;
            require!(
                std::ptr::eq(allocation.lanes, lanes),
                "memory of device {} cannot be used on device {}; copy it through the host",
                allocation.context().index,
                lanes.services.context.index
            );
            self.0.push(Claimed {
                operand,
                allocation,
            });
        }
        Ok(())
    }

    /// Locks a graph's allocations, which are sorted and distinct, and which the program may have
    /// freed.
    pub fn lock_for_graph(
        &mut self,
        table: &'a Allocations,
        operands: impl Iterator<Item = Operand>,
    ) -> Result {
        for operand in operands {
            self.0.push(Claimed {
                operand,
                allocation: table.lock_for_graph(operand.memory())?,
            });
        }
        Ok(())
    }

    pub fn get(&self, memory: MemoryId) -> Result<&Allocation> {
        let found = self.0.iter().find(|held| held.operand.memory() == memory);
        (found.map(|held| &*held.allocation)).ok_or_else(|| memory.invalid())
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Operand, &mut Allocation)> {
        (self.0.iter_mut()).map(|held| (held.operand, &mut *held.allocation))
    }

    /// The unfinished uses that the operation must come after.
    #[inline]
    pub fn conflicts(&self) -> impl Iterator<Item = Use> {
        (self.0.iter()).flat_map(|held| held.allocation.uses.conflicts(held.operand.access()))
    }

    /// Runs `operation` on a lane, after the uses that it conflicts with, and adds it to the uses.
    ///
    /// That happens only once every wait is in, and then whenever the operation has spent a number,
    /// even in failing: it may run all the same.
    #[inline(always)]
    pub fn run(
        &mut self,
        lane: &'static Lane,
        operation: impl FnOnce(&mut State) -> Result,
    ) -> Result {
        for held in &self.0 {
            for &earlier in held.allocation.uses.before(held.operand.access()) {
                if !earlier.is_on(lane) && !earlier.is_done() {
                    lane.follow(earlier)?;
                }
            }
        }
        lane.enter(|state| {
            let before = state.tail().seq;
            let result = operation(state);
            let tail = state.tail();
            if tail.seq > before {
                (self.0.iter_mut())
                    .for_each(|held| held.allocation.uses.add(tail, held.operand.access()));
            }
            result
        })
    }
}
