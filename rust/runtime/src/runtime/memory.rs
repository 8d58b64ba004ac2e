//! Allocating and freeing memory, and letting the host at it.

use super::{Progress, Runtime};
use crate::error::{Error, Result, require};
use crate::handle::{MemoryId, StreamId};
use crate::memory::{Allocation, MemoryUsage, Request};
use crate::native::{Address, MemoryKind};
use crate::operand::Access;

const MAX_ALIGNMENT: u64 = 64 << 10;

impl Runtime {
    /// Allocates on a stream's device. Any stream may use the memory, this one most cheaply.
    #[inline]
    pub fn allocate(
        &self,
        stream: StreamId,
        kind: MemoryKind,
        bytes: u64,
        alignment: u64,
        progress: &mut Progress,
    ) -> Result<(MemoryId, Address)> {
        require!(
            alignment.is_power_of_two() && alignment <= MAX_ALIGNMENT,
            "an alignment must be a power of two up to {MAX_ALIGNMENT}, not {alignment}"
        );
        let home = self.streams.label(stream)?;
        let device = home.device;
        device.context.usable()?;
        device.heap.admit(bytes)?;
        if bytes == 0 {
            let empty = Allocation::new(device.lanes, kind, Address::default(), 0);
            return Ok((self.memory.insert(empty), Address::default()));
        }
        // The host is usually first to touch the other kinds, and must not find them in use.
        let own = match kind {
            MemoryKind::Device => home.lanes(),
            _ => &[],
        };
        let request = Request::new(kind, bytes, alignment, self.pooling(), own);
        (self.memory).allocate(&device.heap, &request, Some(&mut progress.step))
    }

    /// Manages memory that somebody else allocated on the device, and will free.
    pub fn wrap(
        &self,
        device: u32,
        kind: MemoryKind,
        address: Address,
        bytes: u64,
    ) -> Result<MemoryId> {
        let device = self.device(device)?;
        require!(
            bytes == 0 || device.context.holds(kind, address, bytes)?,
            "the {bytes} bytes at {:#x} are not inside one {kind:?} allocation of {}",
            address.0,
            device.context.properties.name
        );
        let memory = self
            .memory
            .insert(Allocation::new(device.lanes, kind, address, bytes));
        self.escape(memory).map(|()| memory)
    }

    /// Frees an allocation. It never waits, and work that uses the memory keeps it alive.
    #[inline(always)]
    pub fn free(&self, memory: MemoryId) -> Result {
        // Finalizers run after an interrupted call too, and must not wait for the locks that it held.
        if self.calls.is_closed() {
            return Err(Error::SHUT_DOWN);
        }
        self.memory.free(memory)
    }

    /// Notes that an allocation's address was handed out. When it is freed, it is kept until every
    /// stream has passed what it had recorded by then.
    pub fn escape(&self, memory: MemoryId) -> Result {
        self.memory
            .lock(memory)
            .map(|mut allocation| allocation.escape(memory))
    }

    /// Notes that the data in an allocation has moved, or changed its length. Graphs that have
    /// recorded the allocation would work on the old layout, so they can no longer be replayed.
    pub fn rearrange(&self, memory: MemoryId) -> Result {
        let mut allocation = self.memory.lock(memory)?;
        allocation.rearrangements = allocation.rearrangements.wrapping_add(1);
        Ok(())
    }

    /// Passes once the host may touch shared or host memory in that way: to read it waits for the last
    /// writer, and to write for the readers too. It throws each failure that has spoiled the memory,
    /// once. `stream` is the caller's own, if it has one.
    pub fn host_access(
        &self,
        stream: Option<StreamId>,
        memory: MemoryId,
        access: Access,
    ) -> Result<Address> {
        if let Some(stream) = stream {
            self.streams.lock(stream)?.route.ready_to_wait()?;
        }
        let allocation = self.memory.lock(memory)?;
        require!(
            allocation.kind != MemoryKind::Device,
            "the host cannot touch device memory; copy it, or use shared or host memory"
        );
        allocation.conclude(access)?;
        self.check_sound(&allocation, memory, stream)?;
        Ok(allocation.address)
    }

    /// Throws a failure that has spoiled `memory`, unless `caller` was thrown them all. Its last writer
    /// must be done.
    #[inline]
    pub(super) fn check_sound(
        &self,
        allocation: &Allocation,
        memory: MemoryId,
        caller: Option<StreamId>,
    ) -> Result {
        let spoilage = &allocation.lanes.services.spoilage;
        self.as_caller(caller, |caller| spoilage.check(memory, caller))
    }

    /// How a device's memory stands.
    pub fn memory_usage(&self, device: u32) -> Result<MemoryUsage> {
        Ok(self.device(device)?.heap.usage())
    }

    /// Returns every slab that is empty and idle to the driver.
    pub fn trim(&self, device: u32) -> Result {
        let device = self.device(device)?;
        device.heap.trim()?;
        device.staging.trim()
    }

    /// Trims once no freed memory is under unfinished work.
    pub fn reclaim(&self, device: u32) -> Result {
        self.device(device)?.heap.await_freed()?;
        self.trim(device)
    }
}
