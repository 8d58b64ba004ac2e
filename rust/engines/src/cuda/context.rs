//! A card's context, and the streams and events in it.
//!
//! CUDA acts on the calling thread's current context, and any thread may call the engine. So each
//! call of the engine starts with [`Card::enter`], and the methods here take that as done.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use cudarc::driver::sys::{self, CUdevice, CUevent_flags, CUresult, CUstream_flags};

use super::builtin::Builtins;
use super::call::{Handle, check, cuda, cuda_value};
use super::disposal::{Disposal, Waste};
use super::inline;
use super::program::CudaKernel;
use crate::{KernelRef, Priority, Result};

pub(super) struct Card {
    device: CUdevice,
    /// The most items of a grid that may be set up while the one before it runs.
    pub early_items: u64,
    /// Whether the host may touch managed memory while any kernel runs. Under WSL 2 and on Tegra it
    /// may not, even memory that the kernel does not use.
    pub shares_managed_memory: bool,
    pub disposal: Disposal,
    /// Made at first use: that takes a fraction of a second, and some of the card's memory.
    context: OnceLock<Handle<sys::CUctx_st>>,
    builtins: OnceLock<Builtins>,
    transfer: OnceLock<CudaKernel>,
}

impl Card {
    pub fn new(device: CUdevice, early_items: u64, shares_managed_memory: bool) -> Self {
        Self {
            device,
            early_items,
            shares_managed_memory,
            disposal: Disposal::default(),
            context: OnceLock::new(),
            builtins: OnceLock::new(),
            transfer: OnceLock::new(),
        }
    }

    /// Makes the card's primary context, which other users of CUDA share, this thread's.
    pub fn enter(&self) -> Result<()> {
        let context = get_or_try(&self.context, || {
            // SAFETY: the device exists. The context is never released.
            unsafe { cuda_value!(cuDevicePrimaryCtxRetain(self.device)) }.map(Handle)
        })?;
        // SAFETY: the context is live.
        unsafe { cuda!(cuCtxSetCurrent(context.0)) }
    }

    /// Destroys something in the context. If the card is lost, there is nothing left to do.
    pub fn release(&self, free: impl FnOnce() -> CUresult) {
        if self.enter().is_ok() {
            free();
        }
    }

    /// The same, for what cannot be freed without waiting for the card.
    pub fn discard(&self, waste: Waste) {
        if self.enter().is_ok() {
            self.disposal.add(waste);
        }
    }

    pub fn builtins(&'static self) -> Result<&'static Builtins> {
        get_or_try(&self.builtins, || Builtins::load(self))
    }

    /// The kernel that stands in for small fills and copies.
    pub fn transfer_kernel(&'static self) -> Result<KernelRef> {
        let kernel: &'static CudaKernel = get_or_try(&self.transfer, || inline::load(self))?;
        // SAFETY: the kernel is never dropped.
        Ok(unsafe { KernelRef::new(kernel) })
    }
}

/// Fills `cell`, unless `make` fails; then a later call tries again.
fn get_or_try<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

pub(super) struct Stream {
    pub card: &'static Card,
    handle: Handle<sys::CUstream_st>,
}

impl Stream {
    pub fn new(card: &'static Card, priority: Priority) -> Result<Self> {
        // Smaller numbers are more urgent, and the default is the least; CUDA clamps the rest.
        let priority = match priority {
            Priority::Low => 0,
            Priority::Normal => -1,
            Priority::High => -2,
        };
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: it takes only numbers.
        let handle = Handle(unsafe { cuda_value!(cuStreamCreateWithPriority(flags, priority)) }?);
        card.disposal.watch(handle.0);
        Ok(Self { card, handle })
    }

    pub fn raw(&self) -> sys::CUstream {
        self.handle.0
    }

    pub fn record(&self, event: &Event) -> Result<()> {
        // SAFETY: both are live.
        unsafe { cuda!(cuEventRecord(event.handle.0, self.raw())) }
    }

    pub fn wait(&self, event: &Event) -> Result<()> {
        // SAFETY: both are live.
        unsafe { cuda!(cuStreamWaitEvent(self.raw(), event.handle.0, 0)) }
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: it is live.
        unsafe { cuda!(cuStreamSynchronize(self.raw())) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.card.disposal.forget(self.raw());
        // SAFETY: it is not used again, and CUDA lets its work finish.
        self.card
            .release(|| unsafe { sys::cuStreamDestroy_v2(self.raw()) });
    }
}

pub(super) struct Event {
    pub card: &'static Card,
    handle: Handle<sys::CUevent_st>,
}

impl Event {
    /// How long a wait keeps the CPU, since a sleep overshoots by some 50 µs.
    const SPIN: Duration = Duration::from_millis(1);

    pub fn new(card: &'static Card, timed: bool) -> Result<Self> {
        let flags = match timed {
            true => CUevent_flags::CU_EVENT_DEFAULT,
            false => CUevent_flags::CU_EVENT_DISABLE_TIMING,
        };
        // SAFETY: it takes only a number.
        let handle = Handle(unsafe { cuda_value!(cuEventCreate(flags as u32)) }?);
        Ok(Self { card, handle })
    }

    fn is_reached(&self) -> Result<bool> {
        // SAFETY: it is live.
        match unsafe { sys::cuEventQuery(self.handle.0) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            result => check("cuEventQuery", result).map(|()| true),
        }
    }

    /// Polls, because CUDA has no wait with a timeout.
    pub fn wait(&self, timeout: Duration) -> Result<bool> {
        let mut start = None;
        while !self.is_reached()? {
            let waited = start.get_or_insert_with(Instant::now).elapsed();
            if waited >= timeout {
                return Ok(false);
            }
            if waited > Self::SPIN {
                std::thread::sleep((waited / 32).min(timeout - waited));
            }
        }
        Ok(true)
    }

    /// The milliseconds from `earlier`, which may be negative. Both are timed, and reached.
    pub fn since(&self, earlier: &Self) -> Result<f32> {
        // SAFETY: both are live.
        unsafe { cuda_value!(cuEventElapsedTime(earlier.handle.0, self.handle.0)) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: it is not used again, and CUDA keeps it for the streams that wait for it.
        self.card
            .release(|| unsafe { sys::cuEventDestroy_v2(self.handle.0) });
    }
}
