//! Managed allocations.
//!
//! An allocation holds its last use and nothing else about its state. The lane of that use is its
//! *owner*, and it is *dirty* while the use is not done. Nobody stores or clears a flag.

mod claim;
mod heap;
mod pool;
mod pressure;

pub use claim::Claim;
pub use heap::{Heap, Lease, MemoryUsage};
pub use pressure::Collection;

use crate::device::Device;
use crate::error::require;
use crate::handle::{Entry, Handle, Vacancy};
use crate::timeline::Use;
use crate::{Address, MemoryId, MemoryKind, Progress, Result, Runtime, StreamId};
use heap::{Grant, Request};
use pool::{Chunk, Class};

const MAX_ALIGNMENT: u64 = 64 << 10;

/// A range of memory that the runtime orders the uses of.
pub struct Allocation {
    pub device: &'static Device,
    pub kind: MemoryKind,
    pub address: Address,
    pub bytes: u64,
    pub last: Option<Use>,
    /// Its address was handed out, so work may use it without saying so.
    pub escaped: bool,
    /// Where it came from. None if it is empty, or somebody else's.
    source: Option<(&'static Heap, Chunk)>,
    /// Graphs that name it. They keep it alive after the program has freed it.
    graphs: u32,
    freed: bool,
}

impl Allocation {
    fn new(device: &'static Device, kind: MemoryKind, address: Address, bytes: u64) -> Self {
        Self {
            device,
            kind,
            address,
            bytes,
            last: None,
            escaped: false,
            source: None,
            graphs: 0,
            freed: false,
        }
    }

    /// The last use, unless it is known to be done.
    #[inline]
    pub fn dirty(&self) -> Option<Use> {
        self.last.filter(|last| !last.is_done())
    }

    /// Passes once the host may rely on the contents.
    #[inline]
    pub fn conclude(&self) -> Result {
        self.device.context.usable()?;
        self.last.map_or(Ok(()), Use::conclude)
    }

    /// The address of a range, which must lie inside.
    pub fn range(&self, offset: u64, bytes: u64) -> Result<Address> {
        let size = self.bytes;
        require!(
            offset.checked_add(bytes).is_some_and(|end| end <= size),
            "{bytes} bytes at offset {offset} do not fit in an allocation of {size} bytes"
        );
        Ok(self.address.offset(offset))
    }

    pub fn join_graph(&mut self) {
        self.graphs += 1;
    }
}

/// Gives an allocation's memory back, unless the program or a graph still has it.
#[inline(always)]
fn release_if_unused(mut entry: Entry<Allocation>) {
    if !entry.freed || entry.graphs > 0 {
        return;
    }
    let (device, last) = (entry.device, entry.last);
    match entry.source.take() {
        Some((heap, chunk)) if !entry.escaped => heap.free(chunk, last, entry.vacate().1),
        source => {
            entry.remove();
            if let Some((heap, chunk)) = source {
                heap.free_escaped(chunk, &device.roster);
            }
        }
    }
}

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
            let empty = Allocation::new(device, kind, Address::default(), 0);
            return Ok((self.memory.insert(empty), Address::default()));
        }
        // The host is usually first to touch the other kinds, and must not find them dirty.
        let own = match kind {
            MemoryKind::Device => home.lanes(),
            _ => &[],
        };
        let request = Request {
            class: Class::of(kind, bytes, alignment, self.pooling()),
            bytes,
            alignment,
            own,
            roster: &device.roster,
        };
        let grant = device.heap.allocate(&request, Some(&mut progress.step))?;
        Ok(self.register(device, &device.heap, kind, bytes, grant))
    }

    /// Pinned memory for one transfer.
    pub(crate) fn allocate_staging(&self, device: &'static Device, bytes: u64) -> Result<MemoryId> {
        let request = Request {
            class: Class::of(MemoryKind::Host, bytes, 1, true),
            bytes,
            alignment: 1,
            own: &[],
            roster: &device.roster,
        };
        let grant = device.staging.allocate(&request, None)?;
        Ok((self.register(device, &device.staging, MemoryKind::Host, bytes, grant)).0)
    }

    #[inline(always)]
    fn register(
        &self,
        device: &'static Device,
        heap: &'static Heap,
        kind: MemoryKind,
        bytes: u64,
        ((chunk, last), vacancy): (Grant, Option<Vacancy<Allocation>>),
    ) -> (MemoryId, Address) {
        let address = chunk.address;
        let allocation = Allocation {
            last,
            source: Some((heap, chunk)),
            ..Allocation::new(device, kind, address, bytes)
        };
        let vacancy = vacancy.unwrap_or_else(|| self.memory.vacancy());
        (vacancy.fill(allocation, ()).into(), address)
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
        Ok(self.memory.insert(Allocation {
            escaped: true,
            ..Allocation::new(device, kind, address, bytes)
        }))
    }

    /// Locks an allocation that the program has not freed.
    #[inline]
    pub(crate) fn allocation(&self, memory: MemoryId) -> Result<Entry<'_, Allocation>> {
        let entry = self.memory.lock(memory)?;
        if entry.freed {
            return Err(memory.invalid());
        }
        Ok(entry)
    }

    /// Frees an allocation. It never waits, and work that uses the memory keeps it alive.
    #[inline(always)]
    pub fn free(&self, memory: MemoryId) -> Result {
        let mut entry = self.allocation(memory)?;
        entry.freed = true;
        release_if_unused(entry);
        Ok(())
    }

    pub(crate) fn leave_graph(&self, memory: MemoryId) {
        if let Ok(mut entry) = self.memory.lock(memory) {
            entry.graphs -= 1;
            release_if_unused(entry);
        }
    }

    /// Notes that an allocation's address was handed out. When it is freed, it is kept until every
    /// stream has passed what it had recorded by then.
    pub fn escape(&self, memory: MemoryId) -> Result {
        self.allocation(memory)?.escaped = true;
        Ok(())
    }

    /// Passes once the host may touch shared or host memory: it blocks only on the owner, and only
    /// while the memory is dirty. `stream` is the caller's own, if it has one.
    pub fn host_access(&self, stream: Option<StreamId>, memory: MemoryId) -> Result<Address> {
        if let Some(stream) = stream {
            self.streams.lock(stream)?.route.ready_to_wait()?;
        }
        let allocation = self.allocation(memory)?;
        require!(
            allocation.kind != MemoryKind::Device,
            "the host cannot touch device memory; copy it, or use shared or host memory"
        );
        allocation.conclude()?;
        Ok(allocation.address)
    }

    /// How a device's memory stands.
    pub fn memory_usage(&self, device: u32) -> Result<MemoryUsage> {
        Ok(self.device(device)?.heap.usage())
    }

    /// Returns every slab that is empty and idle to the driver.
    pub fn trim(&self, device: u32) -> Result {
        let device = self.device(device)?;
        device.heap.trim(&device.roster)?;
        device.staging.trim(&device.roster)
    }

    /// Trims once no freed memory is under unfinished work.
    pub fn reclaim(&self, device: u32) -> Result {
        let Device { heap, roster, .. } = self.device(device)?;
        heap.await_freed(roster)?;
        self.trim(device)
    }
}
