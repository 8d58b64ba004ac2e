//! Handles, and the objects behind them.
//!
//! A handle is a kind, a slot and that slot's generation, never an address, so a stale or foreign
//! one is refused. Slots are never freed or moved. One word in a slot holds both the generation
//! and whether the object is in use; no lock is shared between objects.

use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::*};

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

const INDEX_BITS: u32 = 28;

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

    /// The handle of this kind for a slot.
    pub fn handle(self, index: usize, generation: u32) -> *mut c_void {
        let bits = (generation as usize) << 32 | (self as usize) << INDEX_BITS | index;
        std::ptr::without_provenance_mut(bits)
    }

    /// The slot and generation in a handle. Another kind's handle gives an index beyond any table.
    pub fn split(self, handle: *mut c_void) -> (usize, u32) {
        let index = handle.addr() as u32 ^ (self as u32) << INDEX_BITS;
        (index as usize, (handle.addr() >> 32) as u32)
    }

    /// The refusal of a handle that names no object of this kind.
    #[cold]
    pub fn unknown(self, handle: *mut c_void) -> Refusal {
        let noun = self.noun();
        let (result, reason) = match self.split(handle) {
            _ if handle.is_null() => (ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "is null"),
            (index, _) if index >> INDEX_BITS == 0 => (
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "is stale: its object was destroyed",
            ),
            _ => (
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "is not a handle of that kind",
            ),
        };
        Refusal::new(
            result,
            format_args!("the {noun} handle {handle:p} {reason}"),
        )
    }
}

/// Generations are even. The bit is set while somebody has the object.
const TAKEN: u32 = 1;

/// Aligned so that threads with objects of their own share no cache line.
#[repr(align(64))]
struct Slot<T> {
    state: AtomicU32,
    object: UnsafeCell<Option<T>>,
}

// SAFETY: only whoever set `TAKEN`, or took the slot off the free list, touches the object.
// Where `claim` cannot guarantee that, the specification makes the caller promise it.
unsafe impl<T: Send> Sync for Slot<T> {}

impl<T> Slot<T> {
    /// Takes the object of this generation, or gives the state that the slot is in.
    fn take(&self, generation: u32) -> std::result::Result<Guard<'_, T>, u32> {
        self.state
            .compare_exchange(generation, generation | TAKEN, Acquire, Relaxed)?;
        Ok(Guard {
            slot: self,
            generation,
        })
    }
}

/// Slots in the first chunk. Each further chunk is twice the one before.
const FIRST_CHUNK: usize = 16;
const CHUNKS: usize = (INDEX_BITS - FIRST_CHUNK.ilog2()) as usize;

/// All the objects of one kind.
pub struct Table<T> {
    kind: Kind,
    chunks: [OnceLock<Box<[Slot<T>]>>; CHUNKS],
    vacancies: Mutex<Vacancies>,
}

struct Vacancies {
    freed: Vec<usize>,
    next: usize,
}

/// The chunk that holds a slot, and the slot's place in it.
fn locate(index: usize) -> (usize, usize) {
    let chunk = (index / FIRST_CHUNK + 1).ilog2() as usize;
    (chunk, index + FIRST_CHUNK - (FIRST_CHUNK << chunk))
}

impl<T> Table<T> {
    pub const fn new(kind: Kind) -> Self {
        Self {
            kind,
            chunks: [const { OnceLock::new() }; CHUNKS],
            vacancies: Mutex::new(Vacancies {
                freed: Vec::new(),
                next: 0,
            }),
        }
    }

    /// Gives an object its handle.
    pub fn insert(&self, object: T) -> Result<*mut c_void> {
        let mut vacancies = self.vacancies.lock();
        let index = vacancies.freed.pop().unwrap_or(vacancies.next);
        let (chunk, place) = locate(index);
        require!(
            chunk < CHUNKS,
            ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
            "no {} handle is left",
            self.kind.noun()
        );
        vacancies.next = vacancies.next.max(index + 1);
        // A vacant slot stays taken, so that not even a forged handle reaches it.
        let vacant = |_| Slot {
            state: AtomicU32::new(TAKEN),
            object: UnsafeCell::new(None),
        };
        let slot = &self.chunks[chunk]
            .get_or_init(|| (0..FIRST_CHUNK << chunk).map(vacant).collect())[place];
        // SAFETY: the slot was vacant, and is ours until its state is stored.
        unsafe { *slot.object.get() = Some(object) };
        let generation = slot.state.load(Relaxed).wrapping_add(1);
        slot.state.store(generation, Release);
        Ok(self.kind.handle(index, generation))
    }

    /// Takes an object that has one user at a time, and refuses if it has another.
    ///
    /// This is a load and a store, because an atomic exchange would be half the cost of a launch.
    /// So of two calls that break the rule within a few nanoseconds, neither may be refused.
    #[inline(always)]
    pub fn claim(&self, handle: *mut c_void) -> Result<Guard<'_, T>> {
        let (slot, generation) = self.slot(handle)?;
        match slot.state.load(Acquire) {
            state if state == generation => {
                slot.state.store(generation | TAKEN, Relaxed);
                Ok(Guard { slot, generation })
            }
            state => Err(self.unavailable(handle, state)),
        }
    }

    /// Takes an object that threads may share, for a moment.
    #[inline]
    pub fn lock(&self, handle: *mut c_void) -> Result<Guard<'_, T>> {
        let (slot, generation) = self.slot(handle)?;
        loop {
            match slot.take(generation) {
                Ok(guard) => return Ok(guard),
                Err(state) if state == generation | TAKEN => std::thread::yield_now(),
                Err(_) => return Err(self.kind.unknown(handle)),
            }
        }
    }

    #[inline(always)]
    fn slot(&self, handle: *mut c_void) -> Result<(&Slot<T>, u32)> {
        let (index, generation) = self.kind.split(handle);
        let (chunk, place) = locate(index);
        match self.chunks.get(chunk).and_then(OnceLock::get) {
            Some(chunk) if generation & TAKEN == 0 && generation != 0 => {
                Ok((&chunk[place], generation))
            }
            _ => Err(self.kind.unknown(handle)),
        }
    }

    /// The refusal of a handle whose slot is in another state.
    #[cold]
    fn unavailable(&self, handle: *mut c_void, state: u32) -> Refusal {
        if state != self.kind.split(handle).1 | TAKEN {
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
        let (slot, generation) = self.slot(handle)?;
        let guard = slot
            .take(generation)
            .map_err(|state| self.unavailable(handle, state))?;
        let verdict = Verdict::new(idle(&guard))?;
        // SAFETY: the guard gives exclusive use.
        let object = unsafe { (*guard.slot.object.get()).take() };
        // Generation 0 is never handed out, so a slot that would wrap round is retired.
        let next = guard.generation.checked_add(4).map(|next| next - TAKEN);
        guard.slot.state.store(next.unwrap_or(TAKEN), Release);
        std::mem::forget(guard);
        if next.is_some() {
            self.vacancies.lock().freed.push(self.kind.split(handle).0);
        }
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
    generation: u32,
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
        self.slot.state.store(self.generation, Release);
    }
}
