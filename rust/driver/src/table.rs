//! Handles, and the objects behind them: the tables of `oneapi_handles`, with Level Zero's refusals.

use std::ffi::c_void;
use std::ptr::without_provenance_mut;

use level_zero_sys::*;
use oneapi_handles::Miss;

use crate::fault;
use crate::refusal::{Refusal, Result};

/// The kinds of handle.
#[derive(Clone, Copy)]
pub enum Kind {
    Driver = 1,
    Device,
    Context,
    Queue,
    List,
    EventPool,
    Event,
    Module,
    BuildLog,
    Kernel,
}

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Self::Driver => "driver",
            Self::Device => "device",
            Self::Context => "context",
            Self::Queue => "command queue",
            Self::List => "command list",
            Self::EventPool => "event pool",
            Self::Event => "event",
            Self::Module => "module",
            Self::BuildLog => "build log",
            Self::Kernel => "kernel",
        }
    }

    /// The handle of a driver or a device, which live for ever and are in no table.
    pub fn handle(self, index: usize) -> *mut c_void {
        without_provenance_mut(oneapi_handles::fixed(self as u64, index) as usize)
    }

    /// The refusal of a handle that names no object of this kind.
    #[cold]
    pub fn unknown(self, handle: *mut c_void) -> Refusal {
        let (result, reason) = if handle.is_null() {
            (ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "is null")
        } else if oneapi_handles::kind_of(handle.addr() as u64) == self as u64 {
            (
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "is stale: its object was destroyed",
            )
        } else {
            (
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "is not a handle of that kind",
            )
        };
        Refusal::new(
            result,
            format_args!("the {} handle {handle:p} {reason}", self.noun()),
        )
    }
}

/// Exclusive use of an object.
pub type Locked<T> = oneapi_handles::Locked<T, ()>;

/// All the objects of one kind.
pub struct Table<T: 'static> {
    kind: Kind,
    slots: oneapi_handles::Table<T>,
}

impl<T: Send> Table<T> {
    pub const fn new(kind: Kind) -> Self {
        let slots = oneapi_handles::Table::new(kind as u64);
        Self { kind, slots }
    }

    /// Gives an object its handle.
    pub fn insert(&self, object: T) -> Result<*mut c_void> {
        let vacancy = self.slots.vacancy().ok_or_else(|| {
            let noun = self.kind.noun();
            Refusal::new(
                ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
                format_args!("no {noun} handle is left"),
            )
        })?;
        Ok(without_provenance_mut(vacancy.fill(object, ()) as usize))
    }

    /// Takes an object that has one user at a time, and refuses if it has another.
    #[inline(always)]
    pub fn claim(&self, handle: *mut c_void) -> Result<Locked<T>> {
        let taken = self.slots.try_lock(handle.addr() as u64);
        taken.map_err(|miss| self.refusal(handle, miss))
    }

    /// Takes an object that threads may share, for a moment.
    #[inline]
    pub fn lock(&self, handle: *mut c_void) -> Result<Locked<T>> {
        loop {
            match self.slots.try_lock(handle.addr() as u64) {
                Err(Miss::Busy) => std::thread::yield_now(),
                taken => return taken.map_err(|miss| self.refusal(handle, miss)),
            }
        }
    }

    #[cold]
    fn refusal(&self, handle: *mut c_void, miss: Miss) -> Refusal {
        let noun = self.kind.noun();
        match miss {
            Miss::Unknown => self.kind.unknown(handle),
            Miss::Busy => Refusal::new(
                ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
                format_args!("another call is using this {noun}, which takes one user at a time"),
            ),
        }
    }

    /// Destroys an object, unless `idle` refuses. See [`Verdict`] for a lost device.
    pub fn destroy(&self, handle: *mut c_void, idle: impl FnOnce(&T) -> Result<()>) -> Result<()> {
        let locked = self.claim(handle)?;
        Verdict::new(idle(&locked))?.dispose(self.slots.remove(locked));
        Ok(())
    }
}

/// What becomes of an object that the program has done with.
pub enum Verdict {
    Drop,
    /// It may be in use, but the device is lost and will never say otherwise.
    Leak,
}

impl Verdict {
    /// Passes on the refusal of an object that is not idle, unless the device is lost.
    pub fn new(idle: Result<()>) -> Result<Self> {
        match idle {
            Ok(()) => Ok(Self::Drop),
            Err(_) if fault::is_device_lost() => Ok(Self::Leak),
            Err(refusal) => Err(refusal),
        }
    }

    pub fn dispose<T>(self, object: T) {
        if let Self::Leak = self {
            std::mem::forget(object);
        }
    }
}
