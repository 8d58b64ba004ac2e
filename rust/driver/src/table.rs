//! Handles, and the objects behind them.
//!
//! A handle is a kind, a slot and that slot's generation, never an address, so a stale or foreign
//! one is refused. Slots are never freed or moved. One word in a slot holds both the generation
//! and whether the object is in use; no lock is shared between objects.

use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::*};

use level_zero_sys::*;
use parking_lot::Mutex;

use crate::fault;
use crate::refusal::{Refusal, Result, require};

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

const CHUNK: usize = 512;
const CHUNKS: usize = 4096;
/// A handle's low 24 bits are its slot, the next 8 its kind, and the rest its generation.
const KIND_SHIFT: u32 = 24;
const GENERATION: usize = 1 << 32;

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

    /// The first handle of this kind for a slot.
    pub fn handle(self, index: usize) -> *mut c_void {
        std::ptr::without_provenance_mut((self as usize) << KIND_SHIFT | index)
    }

    /// The refusal of a handle that names no object of this kind.
    #[cold]
    pub fn unknown(self, handle: *mut c_void) -> Refusal {
        let (result, reason) = if handle.is_null() {
            (ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "is null")
        } else if (handle.addr() >> KIND_SHIFT) as u8 == self as u8 {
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

/// Aligned so that threads with objects of their own share no cache line.
#[repr(C, align(64))]
struct Slot<T> {
    /// The object's handle while it is free to take; else that, changed by [`TAKEN`] or [`VACANT`].
    /// Either change gives another slot's handle, so nothing that leads here can match it.
    state: AtomicUsize,
    object: UnsafeCell<Option<T>>,
}

const TAKEN: usize = 1;
const VACANT: usize = 2;

impl<T> Slot<T> {
    /// Takes the object, or gives the state that the slot is in.
    fn take(&self, handle: usize) -> std::result::Result<Guard<'_, T>, usize> {
        self.state
            .compare_exchange(handle, handle ^ TAKEN, Acquire, Relaxed)?;
        Ok(Guard { slot: self, handle })
    }
}

/// All the objects of one kind.
pub struct Table<T> {
    kind: Kind,
    /// Each is null, or is leaked when it is made.
    chunks: [AtomicPtr<[Slot<T>; CHUNK]>; CHUNKS],
    vacancies: Mutex<Vacancies>,
}

struct Vacancies {
    /// The next handles of slots that have been used.
    freed: Vec<usize>,
    /// The first slot that has not.
    next: usize,
}

impl<T: Send> Table<T> {
    pub const fn new(kind: Kind) -> Self {
        Self {
            kind,
            chunks: [const { AtomicPtr::new(std::ptr::null_mut()) }; CHUNKS],
            vacancies: Mutex::new(Vacancies {
                freed: Vec::new(),
                next: 0,
            }),
        }
    }

    /// Gives an object its handle.
    pub fn insert(&self, object: T) -> Result<*mut c_void> {
        let mut vacancies = self.vacancies.lock();
        let handle = match vacancies.freed.pop() {
            Some(handle) => std::ptr::without_provenance_mut(handle),
            None => self.grow(&mut vacancies.next)?,
        };
        let slot = self.slot(handle)?;
        // SAFETY: the slot was vacant, and is ours until its state is stored.
        unsafe { *slot.object.get() = Some(object) };
        slot.state.store(handle.addr(), Release);
        Ok(handle)
    }

    fn grow(&self, next: &mut usize) -> Result<*mut c_void> {
        let index = *next;
        require!(
            index < CHUNK * CHUNKS,
            ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
            "no {} handle is left",
            self.kind.noun()
        );
        if index.is_multiple_of(CHUNK) {
            let vacant = |index| Slot::<T> {
                state: AtomicUsize::new(index ^ VACANT),
                object: UnsafeCell::new(None),
            };
            let chunk: Box<[_]> = (index..index + CHUNK).map(vacant).collect();
            self.chunks[index / CHUNK].store(Box::into_raw(chunk).cast(), Release);
        }
        *next += 1;
        Ok(self.kind.handle(index))
    }

    #[inline(always)]
    fn slot(&self, handle: *mut c_void) -> Result<&Slot<T>> {
        let chunk = self.chunks[handle.addr() / CHUNK % CHUNKS].load(Acquire);
        // SAFETY: a chunk is never freed. Threads share it, but only one at a time has an object.
        match unsafe { chunk.as_ref() } {
            Some(chunk) => Ok(&chunk[handle.addr() % CHUNK]),
            None => Err(self.kind.unknown(handle)),
        }
    }

    /// Takes an object that has one user at a time, and refuses if it has another.
    #[inline(always)]
    pub fn claim(&self, handle: *mut c_void) -> Result<Guard<'_, T>> {
        let taken = self.slot(handle)?.take(handle.addr());
        taken.map_err(|state| self.unavailable(handle, state))
    }

    /// Takes an object that threads may share, for a moment.
    #[inline]
    pub fn lock(&self, handle: *mut c_void) -> Result<Guard<'_, T>> {
        let slot = self.slot(handle)?;
        loop {
            match slot.take(handle.addr()) {
                Ok(guard) => return Ok(guard),
                Err(state) if state == handle.addr() ^ TAKEN => std::thread::yield_now(),
                Err(_) => return Err(self.kind.unknown(handle)),
            }
        }
    }

    /// The refusal of a handle whose slot is in another state.
    #[cold]
    fn unavailable(&self, handle: *mut c_void, state: usize) -> Refusal {
        if state != handle.addr() ^ TAKEN {
            return self.kind.unknown(handle);
        }
        let noun = self.kind.noun();
        Refusal::new(
            ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
            format_args!("another call is using this {noun}, which takes one user at a time"),
        )
    }

    /// Destroys an object, unless `idle` refuses. See [`Verdict`] for a lost device.
    pub fn destroy(&self, handle: *mut c_void, idle: impl FnOnce(&T) -> Result<()>) -> Result<()> {
        let guard = self.claim(handle)?;
        let slot = guard.slot;
        let verdict = Verdict::new(idle(&guard))?;
        std::mem::forget(guard);
        // SAFETY: the slot is still taken, by us.
        let object = unsafe { (*slot.object.get()).take() };
        slot.state.store(handle.addr() ^ VACANT, Release);
        // A slot whose generations have run out is not used again.
        self.vacancies
            .lock()
            .freed
            .extend(handle.addr().checked_add(GENERATION));
        verdict.dispose(object);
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

/// Exclusive use of an object.
pub struct Guard<'a, T> {
    slot: &'a Slot<T>,
    handle: usize,
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: we set `TAKEN`, which can be done only to a slot with an object.
        unsafe { (*self.slot.object.get()).as_ref().unwrap_unchecked() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as in `deref`.
        unsafe { (*self.slot.object.get()).as_mut().unwrap_unchecked() }
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        self.slot.state.store(self.handle, Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_two_threads_that_claim_at_once_only_one_gets_the_object() {
        const CLAIMS: u64 = 200_000;
        let table = Table::<u64>::new(Kind::List);
        let handle = table.insert(0).unwrap().addr();
        let claim = || table.claim(std::ptr::without_provenance_mut(handle));
        let count_up = || {
            let granted = std::iter::repeat_with(claim).flatten();
            (granted.take(CLAIMS as usize)).for_each(|mut count| *count += 1);
        };
        std::thread::scope(|scope| {
            scope.spawn(count_up);
            count_up();
        });
        assert_eq!(*claim().unwrap(), 2 * CLAIMS);
    }
}
