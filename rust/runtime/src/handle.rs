//! The runtime's typed handles, and its tables: those of `oneapi_handles`, with a place in the lock
//! order, a wait for an object that is locked, and errors that say what is wrong with a handle.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use oneapi_handles::Miss;
pub use oneapi_handles::Vacancy;

use crate::error::{Error, Result};
use crate::lock::{Rank, RankGuard, back_off};

/// A typed handle.
pub trait Handle: Copy + From<u64> + Into<u64> {
    const KIND: u64;
    const NAME: &'static str;

    /// Small, and different for any two live objects of a kind.
    fn slot(self) -> usize {
        oneapi_handles::slot_of(self.into())
    }

    fn has_right_kind(self) -> bool {
        oneapi_handles::kind_of(self.into()) == Self::KIND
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
    7 PlanId "plan",
}

/// The live objects of one kind. Each may have a label `L`: what is known of it without its lock.
pub struct Table<H, T: 'static, L: 'static = ()> {
    rank: Rank,
    slots: Box<oneapi_handles::Table<T, L>>,
    kind: PhantomData<H>,
}

/// A live object, locked.
pub struct Locked<'a, T: 'static, L: 'static = ()> {
    object: oneapi_handles::Locked<T, L>,
    table: PhantomData<&'a ()>,
    _order: RankGuard,
}

/// A table whose objects are locked only for a moment, to be cloned or taken out.
impl<H: Handle, T: Send> Default for Table<H, T> {
    fn default() -> Self {
        Self::new(Rank::Slot)
    }
}

impl<H: Handle, T: Send> Table<H, T> {
    /// Gives an object its handle.
    pub fn insert(&self, object: T) -> H {
        self.vacancy().fill(object, ()).into()
    }

    /// A clone of the object that a handle names.
    pub fn get(&self, handle: H) -> Result<T>
    where
        T: Clone,
    {
        Ok(self.lock(handle)?.clone())
    }
}

impl<H: Handle, T: Send, L: Copy + Send> Table<H, T, L> {
    pub(crate) fn new(rank: Rank) -> Self {
        Self {
            rank,
            slots: Box::new(oneapi_handles::Table::new(H::KIND)),
            kind: PhantomData,
        }
    }

    /// An empty slot. Filling it gives the handle.
    pub(crate) fn vacancy(&self) -> Vacancy<T, L> {
        (self.slots.vacancy()).unwrap_or_else(|| panic!("too many {} handles", H::NAME))
    }

    /// Waits for an object that is locked, but never for a handle that is stale.
    #[inline(always)]
    pub(crate) fn lock(&self, handle: H) -> Result<Locked<'_, T, L>> {
        let _order = RankGuard::take(self.rank);
        // Shuttle cannot see the slots' atomics, and so is told where threads may be switched.
        #[cfg(test)]
        shuttle::thread::yield_now();
        let object = self.slots.try_lock(handle.into()).ok();
        match object.or_else(|| self.wait_for(handle)) {
            Some(object) => Ok(Locked {
                object,
                table: PhantomData,
                _order,
            }),
            None => Err(handle.invalid()),
        }
    }

    #[cold]
    fn wait_for(&self, handle: H) -> Option<oneapi_handles::Locked<T, L>> {
        back_off(|| match self.slots.try_lock(handle.into()) {
            Err(Miss::Busy) => None,
            outcome => Some(outcome.ok()),
        })
    }

    #[inline]
    pub(crate) fn label(&self, handle: H) -> Result<L> {
        (self.slots.label(handle.into())).ok_or_else(|| handle.invalid())
    }

    /// Whether the handle names an object now. It takes no lock.
    pub(crate) fn is_live(&self, handle: H) -> bool {
        self.label(handle).is_ok()
    }

    /// Takes an object out, which makes its handle stale.
    pub fn remove(&self, handle: H) -> Result<T> {
        self.lock(handle).map(|locked| self.remove_locked(locked))
    }

    /// The same for one that is locked already.
    pub(crate) fn remove_locked(&self, locked: Locked<T, L>) -> T {
        self.slots.remove(locked.object)
    }

    /// Removes every object, one at a time.
    pub(crate) fn drain(&self) -> impl Iterator<Item = T> {
        (self.slots.handles()).filter_map(|handle| self.remove(handle.into()).ok())
    }
}

impl<T, L> Locked<'_, T, L> {
    /// Takes the object out, for a caller that keeps the slot under a lock that it takes anyway.
    #[inline(always)]
    pub fn vacate(self) -> (T, Option<Vacancy<T, L>>) {
        self.object.vacate()
    }
}

impl<T, L> Deref for Locked<'_, T, L> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.object
    }
}

impl<T, L> DerefMut for Locked<'_, T, L> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.object
    }
}
