//! Device memory, managed memory for the shared kind, and pinned memory for the host kind.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cudarc::driver::sys::{self, CUmemAttach_flags};

use super::call::{cuda, cuda_value};
use super::context::Card;
use super::disposal::Waste;
use crate::{Error, Memory, MemoryKind, Result};

pub(super) struct Allocation {
    card: &'static Card,
    address: usize,
    bytes: usize,
    /// What it becomes when it is dropped.
    remains: Option<Waste>,
}

impl Allocation {
    pub fn new(
        card: &'static Card,
        kind: MemoryKind,
        bytes: usize,
        alignment: usize,
    ) -> Result<Self> {
        card.enter()?;
        let kind = match kind {
            MemoryKind::Shared if !card.shares_managed_memory => MemoryKind::Host,
            kind => kind,
        };
        let with_slack = |slack| {
            let (base, remains) = match allocate(kind, bytes + slack) {
                Err(Error::OutOfMemory(_)) if card.disposal.free_now() => {
                    allocate(kind, bytes + slack)
                }
                outcome => outcome,
            }?;
            let (address, remains) = (base.next_multiple_of(alignment), Some(remains));
            Ok((
                address - base <= slack,
                Self {
                    card,
                    address,
                    bytes,
                    remains,
                },
            ))
        };
        // CUDA takes no alignment, but what it gives is seldom too little.
        if let (true, allocation) = with_slack(0)? {
            return Ok(allocation);
        }
        with_slack(alignment).map(|(_, allocation)| allocation)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Memory for Allocation {
    fn address(&self) -> usize {
        self.address
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(remains) = self.remains.take() {
            self.card.discard(remains);
        }
    }
}

fn allocate(kind: MemoryKind, bytes: usize) -> Result<(usize, Waste)> {
    Ok(match kind {
        MemoryKind::Device => {
            // SAFETY: it takes only a number.
            let address = unsafe { cuda_value!(cuMemAlloc_v2(bytes)) }? as usize;
            (address, Waste::Device { address })
        }
        MemoryKind::Host => {
            let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
            // SAFETY: it takes only numbers.
            let address = unsafe { cuda_value!(cuMemHostAlloc(bytes, flags)) }? as usize;
            (address, Waste::Host { address, bytes })
        }
        MemoryKind::Shared => {
            let (_claim, flags) = (
                Reservation::new(bytes)?,
                CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL,
            );
            // SAFETY: it takes only numbers.
            let address = unsafe { cuda_value!(cuMemAllocManaged(bytes, flags as u32)) }? as usize;
            (address, Waste::Managed { address, _claim })
        }
    })
}

/// Bytes of managed memory in the process, any of which may move to any card.
static MANAGED_BYTES: AtomicUsize = AtomicUsize::new(0);

/// A share of [`MANAGED_BYTES`].
///
/// CUDA grants more managed memory than the card has, and using it can then hang the card. So all
/// of it must fit in what is free, as if none had moved there yet.
pub(super) struct Reservation(usize);

impl Reservation {
    fn new(bytes: usize) -> Result<Self> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: both point to integers.
        unsafe { cuda!(cuMemGetInfo_v2(&mut free, &mut total)) }?;
        let add = |held: usize| held.checked_add(bytes).filter(|&sum| sum <= free);
        match MANAGED_BYTES.fetch_update(Relaxed, Relaxed, add) {
            Ok(_) => Ok(Self(bytes)),
            Err(held) => Err(Error::OutOfMemory(format!(
                "{bytes} bytes of shared memory, with the {held} in use, exceed the card's {free} free"
            ))),
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        MANAGED_BYTES.fetch_sub(self.0, Relaxed);
    }
}
