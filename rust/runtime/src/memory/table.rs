//! The table of all allocations: making them, finding them by handle, and letting them go.

use smallvec::SmallVec;

use super::{Allocation, Heap, Request, Uses};
use crate::error::Result;
use crate::handle::{Handle, Locked, MemoryId, Table};
use crate::lane::{Lane, Use};
use crate::lock::Rank;
use crate::native::Address;
use crate::operand::Access;

pub struct Allocations(Table<MemoryId, Allocation>);

impl Allocations {
    pub fn new() -> Self {
        Self(Table::new(Rank::Allocation))
    }

    /// Takes memory from a heap. `collections` is as for [`Heap::allocate`].
    #[inline(always)]
    pub fn allocate(
        &self,
        heap: &'static Heap,
        request: &Request,
        collections: Option<&mut u64>,
    ) -> Result<(MemoryId, Address)> {
        let ((chunk, last), vacancy) = heap.allocate(request, collections)?;
        let address = chunk.address;
        let allocation = Allocation {
            uses: Uses::after(last),
            source: Some((heap, chunk)),
            ..Allocation::new(heap.lanes, request.class.kind, address, request.bytes)
        };
        let vacancy = vacancy.unwrap_or_else(|| self.0.vacancy());
        Ok((vacancy.fill(allocation, ()).into(), address))
    }

    /// Adds an allocation that comes from no heap.
    pub fn insert(&self, allocation: Allocation) -> MemoryId {
        self.0.insert(allocation)
    }

    /// Locks an allocation that the program has not freed.
    #[inline(always)]
    pub fn lock(&self, memory: MemoryId) -> Result<Locked<'_, Allocation>> {
        let allocation = self.0.lock(memory)?;
        if allocation.freed {
            return Err(memory.invalid());
        }
        Ok(allocation)
    }

    /// Locks an allocation that a graph keeps alive, whether or not the program has freed it.
    pub(super) fn lock_for_graph(&self, memory: MemoryId) -> Result<Locked<'_, Allocation>> {
        self.0.lock(memory)
    }

    #[inline(always)]
    pub fn free(&self, memory: MemoryId) -> Result {
        let mut allocation = self.lock(memory)?;
        allocation.freed = true;
        self.release_if_unused(memory, allocation);
        Ok(())
    }

    /// Forgets every allocation, at a shutdown.
    pub fn clear(&self) {
        self.0.drain().for_each(drop);
    }

    pub fn leave_graph(&self, memory: MemoryId) {
        if let Ok(mut allocation) = self.0.lock(memory) {
            allocation.graphs -= 1;
            self.release_if_unused(memory, allocation);
        }
    }

    /// Gives an allocation's memory back, unless the program or a graph still has it.
    #[inline(always)]
    fn release_if_unused(&self, memory: MemoryId, mut allocation: Locked<Allocation>) {
        if !allocation.freed || allocation.graphs > 0 {
            return;
        }
        if allocation.escaped
            || allocation.uses.is_shared()
            || !allocation.lanes.services.spoilage.is_empty()
        {
            return self.release_with_care(memory, self.0.remove_locked(allocation));
        }
        let last = allocation.uses.last().first().copied();
        match allocation.source.take() {
            Some((heap, chunk)) => heap.free(chunk, last, allocation.vacate().1),
            None => drop(self.0.remove_locked(allocation)),
        }
    }

    /// Releases an allocation that several lanes may be using, or that may be spoiled.
    #[cold]
    fn release_with_care(&self, memory: MemoryId, allocation: Allocation) {
        let (lanes, spoilage) = (allocation.lanes, &allocation.lanes.services.spoilage);
        let unfinished: SmallVec<[Use; 4]> = allocation.uses.conflicts(Access::Update).collect();
        if let Some((heap, chunk)) = allocation.source {
            match *unfinished {
                _ if allocation.escaped => heap.free_after(chunk, lanes.iter().map(Lane::tail)),
                [] | [_] => heap.free(chunk, unfinished.first().copied(), None),
                _ => heap.free_after(chunk, unfinished.iter().copied()),
            }
        }
        if unfinished.is_empty() && !allocation.escaped {
            spoilage.clear(memory);
        }
        if let Some(mut gone) = spoilage.due_for_sweep() {
            gone.retain(|&memory| !self.0.is_live(memory));
            for lane in lanes.iter() {
                lane.visit(|state| state.memory_in_use().for_each(|id| _ = gone.remove(&id)));
            }
            spoilage.sweep(&gone);
        }
    }
}
