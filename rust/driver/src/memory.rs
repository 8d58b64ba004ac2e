//! Allocations, and the rules for the ranges that commands name.
//!
//! An [`Allocation`] outlives its memory for as long as a kernel's argument remembers it. That
//! tells a stale argument from a new allocation at the same address.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use oneapi_engines::{self as engine, Command, MemoryKind, Pattern};
use parking_lot::Mutex;

use crate::context::Home;
use crate::device::{Device, is_discrete};
use crate::discrete::migration::Protection;
use crate::order::Usage;
use crate::refusal::{Refusal, Result, refuse, require};

const MIN_ALIGNMENT: usize = 64;
const MAX_ALIGNMENT: usize = 64 << 10;

/// What a program asks to have allocated.
pub struct Request {
    pub kind: MemoryKind,
    pub device: &'static Device,
    pub bytes: usize,
    /// A power of two, or zero for any.
    pub alignment: usize,
    /// Whether it carries the relaxed-limits descriptor.
    pub relaxed: bool,
}

pub struct Allocation {
    pub base: usize,
    pub bytes: usize,
    pub kind: MemoryKind,
    pub device: &'static Device,
    pub usage: Usage,
    freed: AtomicBool,
    /// Whether it counts against the device's memory yet.
    resident: Mutex<bool>,
    /// Whether the program has made it resident, and has not evicted it since.
    kept_resident: AtomicBool,
    protection: Mutex<Option<Protection>>,
    memory: Mutex<Option<Box<dyn engine::Memory>>>,
}

impl Allocation {
    pub fn new(request: &Request) -> Result<Self> {
        let &Request {
            kind,
            device,
            bytes,
            alignment,
            relaxed,
        } = request;
        require!(
            bytes > 0,
            ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
            "an allocation cannot be empty"
        );
        require!(
            relaxed || bytes as u64 <= device.max_allocation(),
            ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
            "{bytes} bytes exceed maxMemAllocSize, {}, without the relaxed-limits descriptor",
            device.max_allocation()
        );
        require!(
            alignment == 0 || alignment.is_power_of_two() && alignment <= MAX_ALIGNMENT,
            ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT,
            "the alignment {alignment} is not a power of two up to {MAX_ALIGNMENT}"
        );
        // A discrete card finds its memory only when that is first made resident.
        let resident = !is_discrete();
        let charge = if resident { charge(kind, bytes) } else { 0 };
        device.charge(charge)?;
        let memory = device
            .engine
            .allocate(kind, bytes, alignment.max(MIN_ALIGNMENT));
        let memory = memory.inspect_err(|_| device.refund(charge))?;
        let migrates = is_discrete() && kind == MemoryKind::Shared;
        Ok(Self {
            base: memory.address(),
            bytes,
            kind,
            device,
            usage: Usage::new(),
            freed: AtomicBool::new(false),
            resident: Mutex::new(resident),
            kept_resident: AtomicBool::new(false),
            protection: Mutex::new(migrates.then(|| Protection::new(memory.address(), bytes))),
            memory: Mutex::new(Some(memory)),
        })
    }

    /// Marks the allocation as freed, and gives up its memory.
    pub fn release(&self) -> Option<Box<dyn engine::Memory>> {
        self.freed.store(true, Relaxed);
        let memory = self.memory.lock().take()?;
        self.protection.lock().take();
        if *self.resident.lock() {
            self.device.refund(charge(self.kind, self.bytes));
        }
        Some(memory)
    }

    pub fn is_freed(&self) -> bool {
        self.freed.load(Relaxed)
    }

    pub fn contains(&self, address: usize) -> bool {
        address.wrapping_sub(self.base) < self.bytes
    }

    pub fn keep_resident(&self, kept: bool) {
        self.kept_resident.store(kept, Relaxed);
    }

    /// Readies the memory for use on a device. Refuses another device's own memory.
    pub fn make_resident(&self, device: &Device) -> Result<()> {
        require!(
            self.kind != MemoryKind::Device || std::ptr::eq(self.device, device),
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "the memory at {:#x} belongs to another device",
            self.base
        );
        if is_discrete() {
            require!(
                self.kind != MemoryKind::Shared || !self.kept_resident.load(Relaxed),
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "the shared memory at {:#x} is kept resident, so every submission would move it",
                self.base
            );
            let mut resident = self.resident.lock();
            if !*resident {
                self.device.charge(charge(self.kind, self.bytes))?;
                *resident = true;
            }
        }
        Ok(())
    }
}

/// The refusal of an address that no allocation holds.
pub fn unallocated(address: usize) -> Refusal {
    Refusal::new(
        level_zero_sys::ZE_RESULT_ERROR_INVALID_ARGUMENT,
        format_args!("{address:#x} is not allocated in this context, or was freed"),
    )
}

/// How much of the device's memory an allocation takes.
fn charge(kind: MemoryKind, bytes: usize) -> u64 {
    if kind == MemoryKind::Host {
        0
    } else {
        bytes as u64
    }
}

/// A valid command on memory, with the allocations that it touches.
pub struct Transfer {
    pub command: Command,
    pub touches: [Option<Arc<Allocation>>; 2],
}

impl Transfer {
    /// The length of a copy between host and device memory.
    pub fn bytes_across_bus(&self) -> Option<usize> {
        use MemoryKind::{Device, Host};
        let kinds = (self.touches.each_ref()).map(|side| side.as_ref().map(|it| it.kind));
        match (self.command, kinds) {
            (
                Command::Copy { bytes, .. },
                [Some(Device), Some(Host)] | [Some(Host), Some(Device)],
            ) => Some(bytes),
            _ => None,
        }
    }

    pub fn copy(home: &Home, destination: usize, source: usize, bytes: usize) -> Result<Self> {
        let touches = [
            range(home, destination, bytes)?,
            range(home, source, bytes)?,
        ];
        require!(
            destination.abs_diff(source) >= bytes,
            ZE_RESULT_ERROR_OVERLAPPING_REGIONS,
            "the {bytes} bytes at {source:#x} overlap those at {destination:#x}"
        );
        let [pageable_destination, pageable_source] = touches.each_ref().map(Option::is_none);
        let command = Command::Copy {
            destination,
            source,
            bytes,
            pageable_destination,
            pageable_source,
        };
        Ok(Self { command, touches })
    }

    pub fn fill(home: &Home, destination: usize, pattern: &[u8], bytes: usize) -> Result<Self> {
        let (length, limit) = (pattern.len(), home.device.properties.max_fill_pattern);
        let Some(pattern) = Pattern::new(pattern).filter(|_| length <= limit) else {
            refuse!(
                ZE_RESULT_ERROR_INVALID_SIZE,
                "a pattern of {length} bytes is not a power of two up to {limit}"
            );
        };
        require!(
            bytes.is_multiple_of(length),
            ZE_RESULT_ERROR_INVALID_SIZE,
            "{bytes} bytes are not a whole number of patterns of {length}"
        );
        Self::write(
            home,
            destination,
            bytes,
            length,
            Command::Fill {
                destination,
                bytes,
                pattern,
            },
        )
    }

    pub fn timestamp(home: &Home, destination: usize) -> Result<Self> {
        Self::write(home, destination, 8, 8, Command::Timestamp { destination })
    }

    fn write(
        home: &Home,
        address: usize,
        bytes: usize,
        alignment: usize,
        command: Command,
    ) -> Result<Self> {
        let allocation = range(home, address, bytes)?.ok_or_else(|| unallocated(address))?;
        require!(
            address.is_multiple_of(alignment),
            ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT,
            "{address:#x} is not aligned to the {alignment} bytes written at a time"
        );
        Ok(Self {
            command,
            touches: [Some(allocation), None],
        })
    }
}

/// The allocation that holds a whole range, or none if the range is pageable memory.
fn range(home: &Home, address: usize, bytes: usize) -> Result<Option<Arc<Allocation>>> {
    require!(
        address != 0,
        ZE_RESULT_ERROR_INVALID_NULL_POINTER,
        "the address is null"
    );
    require!(
        bytes > 0,
        ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
        "the range is empty"
    );
    let allocation = home.context.find(address);
    let end = allocation
        .as_ref()
        .map_or(isize::MAX as usize, |found| found.base + found.bytes);
    require!(
        bytes <= end.saturating_sub(address),
        ZE_RESULT_ERROR_INVALID_SIZE,
        "the {bytes} bytes at {address:#x} run past the end of their memory"
    );
    if let Some(allocation) = &allocation {
        allocation.make_resident(home.device)?;
    }
    Ok(allocation)
}
