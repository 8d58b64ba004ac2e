//! A place for one object, whose lock word is the object's handle, here called its key.
//!
//! So one atomic instruction both checks a key and takes the lock. An empty slot stays locked, by
//! whoever has its [`Vacancy`], and filling it takes no such instruction at all.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::{Deref, DerefMut};
#[cfg(not(test))]
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_utils::atomic::AtomicCell;
// The tests explore interleavings.
#[cfg(test)]
use shuttle::sync::atomic::AtomicU64;

use crate::LAST_GENERATION;

/// The word of a slot that has never had a vacancy.
const NEW: u64 = 0;
/// The bit that no key has. Alone, it is the word of an empty slot.
const LOCKED: u64 = 1 << 63;

#[inline]
fn is_key(bits: u64) -> bool {
    (NEW + 1..LOCKED).contains(&bits)
}

/// Holds a `T`, and a label `L` that can be read without the lock. It is never dropped.
///
/// Aligned so that threads working on neighbouring objects share no cache line.
#[repr(C, align(64))]
pub struct Slot<T, L> {
    word: AtomicU64,
    label: AtomicCell<Option<L>>,
    /// Initialised exactly while the word has a key in it.
    object: UnsafeCell<MaybeUninit<T>>,
}

// SAFETY: only a slot's one `Locked` or `Vacancy` reaches the object, as with any mutex.
unsafe impl<T: Send, L: Send> Sync for Slot<T, L> {}

/// Why a handle did not give its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    /// Somebody else has it locked.
    Busy,
    /// The handle names nothing.
    Unknown,
}

/// The sole right to fill an empty slot.
pub struct Vacancy<T: 'static, L: 'static = ()> {
    slot: &'static Slot<T, L>,
    /// What will open the slot once it is filled.
    pub(crate) key: u64,
}

/// The object in a slot, locked.
pub struct Locked<T: 'static, L: 'static> {
    slot: &'static Slot<T, L>,
    key: u64,
    /// Threads may share this only if they may share the object.
    object: PhantomData<&'static mut T>,
}

impl<T, L: Copy> Slot<T, L> {
    pub fn new() -> Self {
        Self {
            word: AtomicU64::new(NEW),
            label: AtomicCell::new(None),
            object: UnsafeCell::new(MaybeUninit::uninit()),
        }
    }

    pub fn first_vacancy(&'static self, key: u64) -> Vacancy<T, L> {
        let claimed = self.word.compare_exchange(NEW, LOCKED, Relaxed, Relaxed);
        assert!(claimed.is_ok(), "a slot has one vacancy at a time");
        Vacancy { slot: self, key }
    }

    /// The key of the object that is here now, or zero.
    #[inline]
    pub fn key(&self) -> u64 {
        self.word.load(Acquire) & !LOCKED
    }

    #[inline(always)]
    pub fn try_lock(&'static self, key: u64) -> Result<Locked<T, L>, Miss> {
        if !is_key(key) {
            return Err(Miss::Unknown);
        }
        match self
            .word
            .compare_exchange(key, key | LOCKED, Acquire, Relaxed)
        {
            Ok(_) => Ok(Locked {
                slot: self,
                key,
                object: PhantomData,
            }),
            Err(word) if word == key | LOCKED => Err(Miss::Busy),
            Err(_) => Err(Miss::Unknown),
        }
    }

    /// The label of the object that has `key`. No key may be used for two objects.
    #[inline]
    pub fn label(&self, key: u64) -> Option<L> {
        // Between the two looks, the slot cannot have been given to another object.
        let label = (is_key(key) && self.key() == key).then(|| self.label.load())?;
        label.filter(|_| self.key() == key)
    }
}

impl<T, L: Copy> Vacancy<T, L> {
    /// Puts an object in the slot, and gives its handle.
    #[inline(always)]
    pub fn fill(self, object: T, label: L) -> u64 {
        let Self { slot, key } = self;
        assert!(is_key(key));
        slot.label.store(Some(label));
        // SAFETY: no key opens the slot before the store below, and this was its only vacancy.
        unsafe { slot.object.get().write(MaybeUninit::new(object)) };
        slot.word.store(key, Release);
        key
    }
}

impl<T, L> Locked<T, L> {
    /// Takes the object out, for a caller that keeps the vacancy under a lock that it takes anyway. A
    /// slot that has run out of generations gives none, and is never used again.
    #[inline(always)]
    pub fn vacate(self) -> (T, Option<Vacancy<T, L>>) {
        let Self { slot, key, .. } = *ManuallyDrop::new(self);
        // SAFETY: the slot is locked and full, and the store below marks it as empty.
        let object = unsafe { slot.object.get().read().assume_init() };
        slot.word.store(LOCKED, Release);
        let key = key + 1;
        (
            object,
            (key & LAST_GENERATION != 0).then_some(Vacancy { slot, key }),
        )
    }
}

impl<T, L> Deref for Locked<T, L> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the slot is locked and full.
        unsafe { (*self.slot.object.get()).assume_init_ref() }
    }
}

impl<T, L> DerefMut for Locked<T, L> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the slot is locked and full.
        unsafe { (*self.slot.object.get()).assume_init_mut() }
    }
}

impl<T, L> Drop for Locked<T, L> {
    #[inline]
    fn drop(&mut self) {
        self.slot.word.store(self.key, Release);
    }
}
