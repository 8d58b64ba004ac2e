//! Memory as the driver hands it out.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use level_zero_sys::*;

use super::{Context, call, release};
use crate::error::Result;

/// Who can touch an allocation, and where it lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryKind {
    /// Only the device.
    Device,
    /// Both; it migrates to whichever touches it.
    Shared,
    /// Both; it is pinned on the host.
    Host,
}

/// An address that the device can reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address(pub u64);

impl Address {
    /// The address so many bytes on.
    pub fn offset(self, bytes: u64) -> Self {
        Self(self.0 + bytes)
    }

    pub(super) fn pointer(self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.0 as usize)
    }

    /// Copies from shared or host memory that the caller has locked and found clean.
    pub(crate) fn read(self, bytes: &mut [u8]) {
        // SAFETY: the caller checked the range against a live allocation that the host can reach.
        unsafe { ptr::copy(self.pointer().cast(), bytes.as_mut_ptr(), bytes.len()) }
    }

    /// Reads a fault word, which no running kernel has, and leaves it zero.
    #[inline]
    pub(crate) fn take_word(self) -> u64 {
        // SAFETY: fault words are aligned, in host memory, and outlive the launches that have them.
        let word = unsafe { AtomicU64::from_ptr(self.pointer().cast()) };
        match word.load(Relaxed) {
            0 => 0,
            _ => word.swap(0, Relaxed),
        }
    }

    /// Copies to shared or host memory that the caller has locked and found clean.
    pub(crate) fn write(self, bytes: &[u8]) {
        // SAFETY: as in `read`.
        unsafe { ptr::copy(bytes.as_ptr(), self.pointer().cast(), bytes.len()) }
    }
}

/// One allocation of the driver.
pub struct Block {
    context: &'static Context,
    address: Address,
}

impl Block {
    pub fn new(
        context: &'static Context,
        kind: MemoryKind,
        bytes: u64,
        alignment: u64,
    ) -> Result<Self> {
        let relaxed = ze_relaxed_allocation_limits_exp_desc_t {
            flags: ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE,
            ..Default::default()
        };
        let mut device = ze_device_mem_alloc_desc_t::default();
        let mut host = ze_host_mem_alloc_desc_t::default();
        if bytes > context.properties.max_allocation {
            device.pNext = ptr::from_ref(&relaxed).cast();
            host.pNext = device.pNext;
        }
        let (within, on) = (context.handle, context.device);
        let (size, align, mut base) = (bytes as usize, alignment as usize, ptr::null_mut());
        // SAFETY: the handles are live, and the pointers are to locals.
        unsafe {
            match kind {
                MemoryKind::Device => call!(
                    context,
                    zeMemAllocDevice(within, &device, size, align, on, &mut base)
                ),
                MemoryKind::Shared => call!(
                    context,
                    zeMemAllocShared(within, &device, &host, size, align, on, &mut base)
                ),
                MemoryKind::Host => call!(
                    context,
                    zeMemAllocHost(within, &host, size, align, &mut base)
                ),
            }
        }?;
        let address = Address(base.expose_provenance() as u64);
        let block = Self { context, address };
        // A driver may put off finding the memory until it is first resident. If there is none,
        // that must show now, when the pool can still make room, and not as a failed launch.
        // SAFETY: the handles are live, and the range is the allocation.
        let mut found =
            unsafe { call!(context, zeContextMakeMemoryResident(within, on, base, size)) };
        if kind == MemoryKind::Shared && found.is_ok() {
            // Intel's driver moves shared memory that is resident to the device at every
            // submission. Evicting it ends that, and it keeps the memory that was found.
            // SAFETY: as above, and nothing uses the allocation yet.
            found = unsafe { call!(context, zeContextEvictMemory(within, on, base, size)) };
        }
        match found {
            Err(error) if error.is_out_of_memory() || context.is_lost() => Err(error),
            // A driver that cannot do this in advance still does it for each command.
            _ => Ok(block),
        }
    }

    pub fn address(&self) -> Address {
        self.address
    }

    /// The first word of a shared or host block, which kernels may write at any time.
    pub fn first_word(&self) -> &AtomicU64 {
        // SAFETY: blocks are aligned and outlive the borrow, and the host goes only through this.
        unsafe { AtomicU64::from_ptr(self.address.pointer().cast()) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let context = self.context;
        // Counted first, so that whoever is given this address next sees a new epoch.
        context.frees.fetch_add(1, Relaxed);
        // SAFETY: this is the base of an allocation that we own.
        unsafe { release!(context, zeMemFree(context.handle, self.address.pointer())) }
    }
}

impl Context {
    /// Whether a range lies inside one allocation of this context, of that kind.
    pub fn holds(&self, kind: MemoryKind, start: Address, bytes: u64) -> Result<bool> {
        let (within, pointer) = (self.handle, start.pointer());
        let (mut about, mut device) = Default::default();
        // SAFETY: the driver only looks the address up, and the other pointers are to locals.
        unsafe {
            call!(
                self,
                zeMemGetAllocProperties(within, pointer, &mut about, &mut device)
            )
        }?;
        let wanted = match kind {
            MemoryKind::Device => ZE_MEMORY_TYPE_DEVICE,
            MemoryKind::Shared => ZE_MEMORY_TYPE_SHARED,
            MemoryKind::Host => ZE_MEMORY_TYPE_HOST,
        };
        if about.r#type != wanted {
            return Ok(false);
        }
        let (mut base, mut size) = (ptr::null_mut(), 0);
        // SAFETY: as above.
        unsafe {
            call!(
                self,
                zeMemGetAddressRange(within, pointer, &mut base, &mut size)
            )
        }?;
        Ok(bytes <= (base.addr() + size) as u64 - start.0)
    }
}
