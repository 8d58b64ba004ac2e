//! The allocations of one operation, locked together.
//!
//! They stay locked from the look at their owners until the operation is on its lane and has become
//! their last use. So taking ownership and submitting is one step, and since every claim locks in
//! slot order, two of them cannot deadlock. A stale or foreign handle waits for no lock.

use smallvec::SmallVec;

use super::Allocation;
use crate::device::Device;
use crate::error::require;
use crate::handle::{Entry, Handle};
use crate::lane::{Lane, State};
use crate::timeline::Use;
use crate::{MemoryId, Result, Runtime};

/// Locked allocations of one device, each once.
#[derive(Default)]
pub struct Claim<'a>(SmallVec<[(MemoryId, Entry<'a, Allocation>); 16]>);

impl<'a> Claim<'a> {
    /// Locks the program's allocations. `memory` may hold repeats, and comes back sorted.
    #[inline]
    pub fn lock(
        &mut self,
        runtime: &'a Runtime,
        device: &Device,
        memory: &mut [MemoryId],
    ) -> Result {
        memory.sort_unstable();
        for &id in &*memory {
            if self.0.last().is_some_and(|&(held, _)| held == id) {
                continue;
            }
            let allocation = runtime.allocation(id)?;
            require!(
                allocation.device.is(device),
                "memory of device {} cannot be used on device {}; copy it through the host",
                allocation.device.index,
                device.index
            );
            self.0.push((id, allocation));
        }
        Ok(())
    }

    /// Locks a graph's allocations, which are sorted, and which the program may have freed.
    pub fn lock_for_graph(
        &mut self,
        runtime: &'a Runtime,
        memory: impl Iterator<Item = MemoryId>,
    ) -> Result {
        for id in memory {
            self.0.push((id, runtime.memory.lock(id)?));
        }
        Ok(())
    }

    pub fn get(&self, memory: MemoryId) -> Result<&Allocation> {
        let found = self.0.iter().find(|(id, _)| *id == memory);
        found
            .map(|(_, entry)| &**entry)
            .ok_or_else(|| memory.invalid())
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (MemoryId, &mut Allocation)> {
        self.0.iter_mut().map(|(id, entry)| (*id, &mut **entry))
    }

    /// The unfinished last uses.
    #[inline]
    pub fn dirty(&self) -> impl Iterator<Item = Use> {
        self.0
            .iter()
            .filter_map(|(_, allocation)| allocation.dirty())
    }

    /// Runs `operation` on a lane, after the last uses, and makes it the new one.
    ///
    /// Ownership moves only once every wait is in, and then whenever the operation has spent a
    /// number, even in failing: it may run all the same.
    #[inline]
    pub fn run(&mut self, lane: &Lane, operation: impl FnOnce(&mut State) -> Result) -> Result {
        for last in self.dirty().filter(|last| !last.is_on(lane)) {
            lane.follow(last)?;
        }
        lane.enter(|state| {
            let before = state.tail().seq;
            let result = operation(state);
            let tail = state.tail();
            if tail.seq > before {
                (self.0.iter_mut()).for_each(|(_, allocation)| allocation.last = Some(tail));
            }
            result
        })
    }
}
