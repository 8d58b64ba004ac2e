//! Managed allocations.
//!
//! An allocation holds its [`Uses`]: its last writer, and the readers since. The writer's lane is its
//! *owner*, and it is *dirty* while that use is not done. Nobody stores or clears a flag.

mod claim;
mod heap;
mod pool;
mod pressure;
mod uses;

use smallvec::SmallVec;

pub use claim::Claim;
pub use heap::{Heap, Lease, MemoryUsage};
pub use pressure::Collection;

use crate::device::Device;
use crate::error::require;
use crate::handle::{Entry, Handle, Vacancy};
use crate::lane::Lane;
use crate::operand::Access;
use crate::timeline::Use;
use crate::{Address, Error, MemoryId, MemoryKind, Progress, Result, Runtime, StreamId};
use heap::{Grant, Request};
use pool::{Chunk, Class};
use uses::Uses;

const MAX_ALIGNMENT: u64 = 64 << 10;

/// A range of memory that the runtime orders the uses of.
pub struct Allocation {
    pub device: &'static Device,
    pub kind: MemoryKind,
    pub address: Address,
    pub bytes: u64,
    pub uses: Uses,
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
            uses: Uses::default(),
            escaped: false,
            source: None,
            graphs: 0,
            freed: false,
        }
    }

    /// Passes once the host may do that to the contents.
    #[inline]
    pub fn conclude(&self, access: Access) -> Result {
        self.device.context.usable()?;
        self.uses.conclude(access)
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
            uses: Uses::after(last),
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
        let memory = self
            .memory
            .insert(Allocation::new(device, kind, address, bytes));
        self.escape(memory).map(|()| memory)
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
        // Finalizers run after an interrupted call too, and must not wait for the locks that it held.
        if self.gate.is_closed() {
            return Err(Error::SHUT_DOWN);
        }
        let mut entry = self.allocation(memory)?;
        entry.freed = true;
        self.release_if_unused(memory, entry);
        Ok(())
    }

    pub(crate) fn leave_graph(&self, memory: MemoryId) {
        if let Ok(mut entry) = self.memory.lock(memory) {
            entry.graphs -= 1;
            self.release_if_unused(memory, entry);
        }
    }

    /// Gives an allocation's memory back, unless the program or a graph still has it.
    #[inline(always)]
    fn release_if_unused(&self, memory: MemoryId, mut entry: Entry<Allocation>) {
        if !entry.freed || entry.graphs > 0 {
            return;
        }
        if entry.escaped || entry.uses.is_shared() || !entry.device.spoilage.is_empty() {
            return self.release_with_care(memory, entry.remove());
        }
        let last = entry.uses.last().first().copied();
        match entry.source.take() {
            Some((heap, chunk)) => heap.free(chunk, last, entry.vacate().1),
            None => drop(entry.remove()),
        }
    }

    /// Releases an allocation that several lanes may be using, or that may be spoiled.
    #[cold]
    fn release_with_care(&self, memory: MemoryId, allocation: Allocation) {
        let device = allocation.device;
        let unfinished: SmallVec<[Use; 4]> = allocation.uses.conflicts(Access::Update).collect();
        if let Some((heap, chunk)) = allocation.source {
            match *unfinished {
                _ if allocation.escaped => {
                    heap.free_after(chunk, device.roster.iter().map(Lane::tail))
                }
                [] | [_] => heap.free(chunk, unfinished.first().copied(), None),
                _ => heap.free_after(chunk, unfinished.iter().copied()),
            }
        }
        if unfinished.is_empty() && !allocation.escaped {
            device.spoilage.clear(memory);
        }
        if let Some(mut gone) = device.spoilage.due_for_sweep() {
            gone.retain(|&memory| !self.memory.is_live(memory));
            for lane in device.roster.iter() {
                lane.visit(|state| state.memory_in_use().for_each(|id| _ = gone.remove(&id)));
            }
            device.spoilage.sweep(&gone);
        }
    }

    /// Notes that an allocation's address was handed out. When it is freed, it is kept until every
    /// stream has passed what it had recorded by then.
    pub fn escape(&self, memory: MemoryId) -> Result {
        let mut allocation = self.allocation(memory)?;
        if !std::mem::replace(&mut allocation.escaped, true) {
            allocation.device.spoilage.note_escape(memory);
        }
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
        let allocation = self.allocation(memory)?;
        require!(
            allocation.kind != MemoryKind::Device,
            "the host cannot touch device memory; copy it, or use shared or host memory"
        );
        allocation.conclude(access)?;
        self.check_sound(allocation.device, memory, stream)?;
        Ok(allocation.address)
    }

    /// Throws a failure that has spoiled `memory`, unless `caller` was thrown them all. The memory
    /// must be locked, and its last writer done.
    #[inline]
    pub(crate) fn check_sound(
        &self,
        device: &Device,
        memory: MemoryId,
        caller: Option<StreamId>,
    ) -> Result {
        self.as_caller(caller, |caller| device.spoilage.check(memory, caller))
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
