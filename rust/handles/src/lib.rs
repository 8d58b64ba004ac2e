//! Tables of objects behind handles, for the runtime and the driver.
//!
//! A handle is 64 bits: a kind of object, the number of a *slot* in that kind's table, and the slot's
//! *generation*, which counts the objects that it has held. It is never an address, so a stale or
//! made-up handle is refused and harms nothing. A slot's first generation is drawn at random, so a
//! handle that another process has stored is refused too.
//!
//! A slot never moves, and its lock word is its object's handle. So finding an object, checking that
//! its handle is live and locking it are one step, which shares nothing with other objects. What to do
//! about an object that is locked is for the caller to decide.

mod slot;

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::Mutex;

pub use slot::{Locked, Miss, Vacancy};

use slot::Slot;

// From the top: a bit for the lock, the kind, the slot and the generation. So sorting the handles of one
// kind sorts them by slot.
const GENERATION_BITS: u32 = 35;
const SLOT_BITS: u32 = 24;
const KIND_SHIFT: u32 = SLOT_BITS + GENERATION_BITS;
const LAST_GENERATION: u64 = (1 << GENERATION_BITS) - 1;

/// Slots are made so many at a time.
const CHUNK: usize = 512;
const CHUNKS: usize = (1 << SLOT_BITS) / CHUNK;

/// The kind that a handle claims to be of.
#[inline]
pub fn kind_of(handle: u64) -> u64 {
    handle >> KIND_SHIFT
}

/// A handle for an object that lives for ever and so needs no table. `kind` is from 1 to 15.
pub const fn fixed(kind: u64, index: usize) -> u64 {
    kind << KIND_SHIFT | (index as u64) << GENERATION_BITS
}

/// The slot that a handle names.
#[inline]
pub fn slot_of(handle: u64) -> usize {
    (handle >> GENERATION_BITS) as usize % (1 << SLOT_BITS)
}

/// The objects of one kind. Each may have a label `L`: what can be known of it without its lock.
///
/// Dropping a table frees neither its slots nor the objects that are still in them.
pub struct Table<T: 'static, L: 'static = ()> {
    kind: u64,
    /// Each is null, or points to slots that are never freed.
    chunks: [AtomicPtr<[Slot<T, L>; CHUNK]>; CHUNKS],
    empty: Mutex<Empty<T, L>>,
}

struct Empty<T: 'static, L: 'static> {
    left: Vec<Vacancy<T, L>>,
    /// The first slot that has never been used.
    fresh: usize,
}

impl<T: Send, L: Copy + Send> Table<T, L> {
    /// An empty table for handles of a kind from 1 to 15.
    pub const fn new(kind: u64) -> Self {
        Self {
            kind,
            chunks: [const { AtomicPtr::new(std::ptr::null_mut()) }; CHUNKS],
            empty: Mutex::new(Empty {
                left: Vec::new(),
                fresh: 0,
            }),
        }
    }

    #[inline(always)]
    fn slot(&self, index: usize) -> Option<&'static Slot<T, L>> {
        let chunk = self.chunks[index / CHUNK].load(Acquire);
        // SAFETY: a chunk is initialised before it is published, and is never freed.
        unsafe { chunk.as_ref() }.map(|chunk| &chunk[index % CHUNK])
    }

    /// An empty slot, unless all 2^24 are in use. Filling it gives the handle.
    pub fn vacancy(&self) -> Option<Vacancy<T, L>> {
        let mut empty = self.empty.lock();
        if let Some(left) = empty.left.pop() {
            return Some(left);
        }
        let index = empty.fresh;
        let chunk = self.chunks.get(index / CHUNK)?;
        if index.is_multiple_of(CHUNK) {
            let slots: Box<[Slot<T, L>]> = (0..CHUNK).map(|_| Slot::new()).collect();
            chunk.store(Box::into_raw(slots).cast(), Release);
        }
        empty.fresh += 1;
        drop(empty);
        let generation = RandomState::new().hash_one(index) % (LAST_GENERATION / 2);
        Some(
            self.slot(index)?
                .first_vacancy(fixed(self.kind, index) | generation),
        )
    }

    /// Locks the object that a handle names. It never waits.
    #[inline(always)]
    pub fn try_lock(&self, handle: u64) -> Result<Locked<T, L>, Miss> {
        (self.slot(slot_of(handle)).ok_or(Miss::Unknown)?).try_lock(handle)
    }

    /// The label of the object that a handle names, whether or not it is locked.
    #[inline]
    pub fn label(&self, handle: u64) -> Option<L> {
        self.slot(slot_of(handle))?.label(handle)
    }

    /// Takes an object out, which makes its handle stale.
    pub fn remove(&self, object: Locked<T, L>) -> T {
        let (object, vacancy) = object.vacate();
        self.empty.lock().left.extend(vacancy);
        object
    }

    /// The handle of each object, as it is when the iterator comes to its slot.
    pub fn handles(&self) -> impl Iterator<Item = u64> {
        let slots = (0..1 << SLOT_BITS).map_while(|index| self.slot(index));
        slots.map(Slot::key).filter(|&key| key != 0)
    }
}

#[cfg(test)]
mod tests;
