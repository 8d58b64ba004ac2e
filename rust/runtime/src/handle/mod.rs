//! Generational handles, and the tables that they index.
//!
//! A slot never moves, and its lock is the lock of the object in it. So finding an object, checking
//! that its handle is live and locking it are one step that shares nothing with other objects.

#[allow(unsafe_code)]
mod slot;

use std::hash::{BuildHasher, RandomState};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

pub use slot::Vacancy;

use crate::error::{Error, Result};
use crate::lock::{Held, Mutex, Rank};
use slot::{Locked, Slot};

// A handle is its kind, its slot and the slot's generation, from the top bits down, so that
// sorting handles of one kind sorts them by slot.
const GENERATION_BITS: u32 = 34;
const SLOT_BITS: u32 = 26;
const KIND_SHIFT: u32 = SLOT_BITS + GENERATION_BITS;
const LAST_GENERATION: u64 = (1 << GENERATION_BITS) - 1;

/// A typed handle.
pub trait Handle: Copy + From<u64> + Into<u64> {
    const KIND: u64;
    const NAME: &'static str;

    fn slot(self) -> usize {
        (self.into() >> GENERATION_BITS) as usize & ((1 << SLOT_BITS) - 1)
    }

    fn has_right_kind(self) -> bool {
        self.into() >> KIND_SHIFT == Self::KIND
    }

    /// The error for a handle that names nothing.
    #[cold]
    fn invalid(self) -> Error {
        let problem = match self.into() {
            0 => "is null",
            _ if self.has_right_kind() => {
                "names something that was already freed, or that another process made"
            }
            _ => "is not a handle of that kind",
        };
        let kind = Self::NAME;
        Error::InvalidHandle { kind, problem }
    }
}

macro_rules! handles {
    ($($kind:literal $name:ident $noun:literal,)*) => {$(
        #[doc = concat!("A ", $noun, " handle. Zero names nothing, and a stale one is an error.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u64);

        impl Handle for $name {
            const KIND: u64 = $kind;
            const NAME: &'static str = $noun;
        }

        impl From<u64> for $name {
            fn from(bits: u64) -> Self {
                Self(bits)
            }
        }

        impl From<$name> for u64 {
            fn from(handle: $name) -> Self {
                handle.0
            }
        }
    )*};
}

handles! {
    1 StreamId "stream",
    2 MemoryId "memory",
    3 ModuleId "module",
    4 KernelId "kernel",
    5 EventId "event",
    6 GraphId "graph",
}

/// The live objects of one kind. Each may have a label `L`: what is known of it without its lock.
pub struct Table<H, T: 'static, L: 'static = ()> {
    rank: Rank,
    slots: &'static boxcar::Vec<Slot<T, L>>,
    vacant: Mutex<Vec<Vacancy<T, L>>>,
    /// Drawn at random, so that a handle which another process stored names nothing here.
    first_generation: u64,
    kind: PhantomData<H>,
}

/// A live object, locked.
pub struct Entry<'a, T: 'static, L: 'static = ()> {
    object: Locked<T, L>,
    vacant: &'a Mutex<Vec<Vacancy<T, L>>>,
    _order: Held,
}

impl<H: Handle, T> Table<H, T> {
    pub fn insert(&self, object: T) -> H {
        self.vacancy().fill(object, ()).into()
    }
}

impl<H: Handle, T, L: Copy> Table<H, T, L> {
    pub fn new(rank: Rank) -> Self {
        Self {
            rank,
            slots: Box::leak(Box::default()),
            vacant: Mutex::new(Rank::Leaf, Vec::new()),
            first_generation: RandomState::new().hash_one(()) % (LAST_GENERATION / 2),
            kind: PhantomData,
        }
    }

    /// An empty slot: one that was left, or else a new one. Filling it gives the handle.
    pub fn vacancy(&self) -> Vacancy<T, L> {
        let left = self.vacant.lock().pop();
        left.unwrap_or_else(|| {
            let slot = self.slots.push(Slot::new());
            assert!(slot < 1 << SLOT_BITS, "too many {} handles", H::NAME);
            let place = H::KIND << KIND_SHIFT | (slot as u64) << GENERATION_BITS;
            self.slots[slot].first_vacancy(place | self.first_generation)
        })
    }

    #[inline]
    pub fn lock(&self, handle: H) -> Result<Entry<'_, T, L>> {
        let (_order, slot) = (Held::take(self.rank), self.slots.get(handle.slot()));
        let object = slot.and_then(|slot| slot.lock(handle.into()));
        Ok(Entry {
            object: object.ok_or_else(|| handle.invalid())?,
            vacant: &self.vacant,
            _order,
        })
    }

    #[inline]
    pub fn label(&self, handle: H) -> Result<L> {
        let slot = self.slots.get(handle.slot());
        let label = slot.and_then(|slot| slot.label(handle.into()));
        label.ok_or_else(|| handle.invalid())
    }

    /// Whether the handle names an object now. It takes no lock.
    pub fn is_live(&self, handle: H) -> bool {
        self.label(handle).is_ok()
    }

    pub fn remove(&self, handle: H) -> Result<T> {
        self.lock(handle).map(Entry::remove)
    }

    /// Removes every object, one at a time.
    pub fn drain(&self) -> impl Iterator<Item = T> {
        (self.slots.iter()).filter_map(|(_, slot)| self.remove(slot.key().into()).ok())
    }
}

impl<T, L> Entry<'_, T, L> {
    /// Takes the object out, which makes its handle stale.
    pub fn remove(self) -> T {
        let vacant = self.vacant;
        let (object, vacancy) = self.vacate();
        vacant.lock().extend(vacancy);
        object
    }

    /// As [`Self::remove`], for a caller that keeps the slot under a lock that it takes anyway.
    /// A slot that has run out of generations is never used again.
    #[inline(always)]
    pub fn vacate(self) -> (T, Option<Vacancy<T, L>>) {
        let (object, mut vacancy) = self.object.vacate();
        vacancy.key += 1;
        let is_spent = vacancy.key & LAST_GENERATION == 0;
        (object, (!is_spent).then_some(vacancy))
    }
}

impl<T, L> Deref for Entry<'_, T, L> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.object
    }
}

impl<T, L> DerefMut for Entry<'_, T, L> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.object
    }
}

#[cfg(test)]
mod tests;
