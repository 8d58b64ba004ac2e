//! Frees memory and code when that will not wait.
//!
//! CUDA's frees first wait for the whole card, however unrelated its work. So what is dropped while
//! any stream is busy is kept, until a later call finds them all idle or memory runs short.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cudarc::driver::sys::{self, CUresult};
use parking_lot::Mutex;

use super::call::Handle;
use super::memory::Reservation;

/// Beyond this, pinned memory that is kept could starve the host.
const MOST_HOST_BYTES: usize = 1 << 30;

/// Something of the card's context that nothing uses any more.
pub(super) enum Waste {
    Device { address: usize },
    Managed { address: usize, _claim: Reservation },
    Host { address: usize, bytes: usize },
    Module(Handle<sys::CUmod_st>),
}

impl Waste {
    fn free(self) {
        // SAFETY: nothing uses it. A failure means that the card is lost, and all of this with it.
        unsafe {
            match self {
                Self::Device { address } | Self::Managed { address, .. } => {
                    sys::cuMemFree_v2(address as u64)
                }
                Self::Host { address, .. } => sys::cuMemFreeHost(address as *mut c_void),
                Self::Module(module) => sys::cuModuleUnload(module.0),
            }
        };
    }

    fn host_bytes(&self) -> usize {
        match self {
            Self::Host { bytes, .. } => *bytes,
            _ => 0,
        }
    }
}

/// The waste of one card, whose context must be current in each call.
#[derive(Default)]
pub(super) struct Disposal {
    streams: Mutex<Vec<Handle<sys::CUstream_st>>>,
    waste: Mutex<Vec<Waste>>,
    /// Whether there may be waste; it spares the usual call the locks.
    pending: AtomicBool,
}

impl Disposal {
    pub fn watch(&self, stream: sys::CUstream) {
        self.streams.lock().push(Handle(stream));
    }

    pub fn forget(&self, stream: sys::CUstream) {
        self.streams.lock().retain(|watched| watched.0 != stream);
    }

    pub fn add(&self, item: Waste) {
        let mut waste = self.waste.lock();
        waste.push(item);
        self.pending.store(true, Relaxed);
        let host_bytes: usize = waste.iter().map(Waste::host_bytes).sum();
        drop(waste);
        if host_bytes > MOST_HOST_BYTES {
            self.free_now();
        }
        self.free_if_idle();
    }

    pub fn free_if_idle(&self) {
        // SAFETY: a stream is forgotten before it is destroyed.
        let is_busy = |stream: &Handle<_>| unsafe {
            sys::cuStreamQuery(stream.0) == CUresult::CUDA_ERROR_NOT_READY
        };
        if self.pending.load(Relaxed) && !self.streams.lock().iter().any(is_busy) {
            self.free_now();
        }
    }

    /// Frees everything, which may wait. Says whether there was anything.
    pub fn free_now(&self) -> bool {
        self.pending.store(false, Relaxed);
        let waste = std::mem::take(&mut *self.waste.lock());
        let any = !waste.is_empty();
        waste.into_iter().for_each(Waste::free);
        any
    }
}
