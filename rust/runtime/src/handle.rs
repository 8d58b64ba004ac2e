//! Generational handles, and the tables that they index.
//!
//! A slot never moves, and its lock is the lock of the object in it. So finding an object, checking
//! that its handle is live and locking it are one step that shares nothing with other objects.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::lock::{Guard, Mutex, Rank};
use crate::{Error, Result};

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
            _ if self.has_right_kind() => "names something that was already freed",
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

/// Aligned so that threads working on neighbouring objects share no cache line.
#[repr(align(64))]
struct Slot<T>(Mutex<Option<(u64, T)>>);

/// The live objects of one kind.
pub struct Table<H, T> {
    rank: Rank,
    slots: boxcar::Vec<Slot<T>>,
    /// The handle that each vacant slot gives out next.
    vacant: Mutex<Vec<u64>>,
    kind: PhantomData<H>,
}

/// A live object, locked.
pub struct Entry<'a, T> {
    slot: Guard<'a, Option<(u64, T)>>,
    vacant: &'a Mutex<Vec<u64>>,
}

impl<H: Handle, T> Table<H, T> {
    pub fn new(rank: Rank) -> Self {
        Self {
            rank,
            slots: boxcar::Vec::new(),
            vacant: Mutex::new(Rank::Leaf, Vec::new()),
            kind: PhantomData,
        }
    }

    pub fn insert(&self, value: T) -> H {
        let vacant = self.vacant.lock().pop();
        let bits = vacant.unwrap_or_else(|| {
            let slot = self.slots.push(Slot(Mutex::new(self.rank, None))) as u64;
            assert!(slot < 1 << SLOT_BITS, "too many {} handles", H::NAME);
            H::KIND << KIND_SHIFT | slot << GENERATION_BITS
        });
        let handle = H::from(bits);
        *self.slots[handle.slot()].0.lock() = Some((bits, value));
        handle
    }

    #[inline]
    pub fn lock(&self, handle: H) -> Result<Entry<'_, T>> {
        let slot = self.slots.get(handle.slot()).map(|slot| slot.0.lock());
        match slot {
            Some(slot) if slot.as_ref().is_some_and(|live| live.0 == handle.into()) => {
                let vacant = &self.vacant;
                Ok(Entry { slot, vacant })
            }
            _ => Err(handle.invalid()),
        }
    }

    pub fn remove(&self, handle: H) -> Result<T> {
        self.lock(handle).map(Entry::remove)
    }

    /// Removes every object, one at a time.
    pub fn drain(&self) -> impl Iterator<Item = T> {
        let take = |(_, slot): (usize, &Slot<T>)| Some(slot.0.lock().take()?.1);
        self.slots.iter().filter_map(take)
    }
}

impl<T> Entry<'_, T> {
    /// Takes the object out, which makes its handle stale.
    pub fn remove(mut self) -> T {
        let (bits, value) = self.slot.take().expect("an entry is live");
        // A slot that has run out of generations is never used again.
        if bits & LAST_GENERATION != LAST_GENERATION {
            self.vacant.lock().push(bits + 1);
        }
        value
    }
}

impl<T> Deref for Entry<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.slot.as_ref().expect("an entry is live").1
    }
}

impl<T> DerefMut for Entry<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.slot.as_mut().expect("an entry is live").1
    }
}
