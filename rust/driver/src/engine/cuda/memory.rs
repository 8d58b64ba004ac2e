//! Device memory, managed memory for the shared kind, and pinned memory for the host kind.

use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cudarc::driver::sys::{self, CUmemAttach_flags};

use super::call::{cuda, cuda_value};
use super::context::Card;
use crate::engine::{Error, Memory, MemoryKind, Result};

/// Bytes of managed memory in the process, any of which may move to any card.
static MANAGED_BYTES: AtomicUsize = AtomicUsize::new(0);

pub(super) struct Allocation {
    card: &'static Card,
    kind: MemoryKind,
    base: usize,
    bytes: usize,
    alignment: usize,
}

impl Allocation {
    pub fn new(
        card: &'static Card,
        kind: MemoryKind,
        bytes: usize,
        alignment: usize,
    ) -> Result<Self> {
        card.enter()?;
        let allocate = |bytes| {
            let base = allocate(kind, bytes)?;
            Ok(Self {
                card,
                kind,
                base,
                bytes,
                alignment,
            })
        };
        // CUDA takes no alignment, but what it gives is seldom too little.
        let exact = allocate(bytes)?;
        if exact.address() == exact.base {
            return Ok(exact);
        }
        drop(exact);
        allocate(bytes + alignment)
    }

    pub fn bytes(&self) -> usize {
        self.base + self.bytes - self.address()
    }
}

fn allocate(kind: MemoryKind, bytes: usize) -> Result<usize> {
    match kind {
        // SAFETY: it takes only a number.
        MemoryKind::Device => Ok(unsafe { cuda_value!(cuMemAlloc_v2(bytes)) }? as usize),
        MemoryKind::Host => {
            let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
            // SAFETY: it takes only numbers.
            Ok(unsafe { cuda_value!(cuMemHostAlloc(bytes, flags)) }? as usize)
        }
        MemoryKind::Shared => allocate_managed(bytes),
    }
}

/// CUDA grants more managed memory than the card has, and using it can then hang the card. So all
/// of it must fit in what is free, as if none had moved there yet.
fn allocate_managed(bytes: usize) -> Result<usize> {
    let (mut free, mut total) = (0, 0);
    // SAFETY: both point to integers.
    unsafe { cuda!(cuMemGetInfo_v2(&mut free, &mut total)) }?;
    let claim = |held: usize| held.checked_add(bytes).filter(|&sum| sum <= free);
    if let Err(held) = MANAGED_BYTES.fetch_update(Relaxed, Relaxed, claim) {
        return Err(Error::OutOfMemory(format!(
            "{bytes} bytes of shared memory, with the {held} in use, exceed the card's {free} free"
        )));
    }
    let flags = CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32;
    // SAFETY: it takes only numbers.
    let address = unsafe { cuda_value!(cuMemAllocManaged(bytes, flags)) };
    if address.is_err() {
        MANAGED_BYTES.fetch_sub(bytes, Relaxed);
    }
    Ok(address? as usize)
}

impl Memory for Allocation {
    fn address(&self) -> usize {
        self.base.next_multiple_of(self.alignment)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.card.release(|| match self.kind {
            // SAFETY: memory outlives the commands that use it.
            MemoryKind::Host => unsafe { sys::cuMemFreeHost(self.base as *mut c_void) },
            // SAFETY: as above.
            _ => unsafe { sys::cuMemFree_v2(self.base as u64) },
        });
        if self.kind == MemoryKind::Shared {
            MANAGED_BYTES.fetch_sub(self.bytes, Relaxed);
        }
    }
}
