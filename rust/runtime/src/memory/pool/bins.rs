//! The free chunks of each class. Small classes are found by index, since hashing a class would
//! cost more than the rest of taking a chunk.

use rustc_hash::FxHashMap;

use super::{Chunk, Class, LARGEST_IN_SLAB, LastUse, SMALLEST};
use crate::timeline::LaneId;

/// Powers of two that are small classes.
const SIZES: usize = (LARGEST_IN_SLAB / SMALLEST).ilog2() as usize + 1;
const KINDS: usize = 3;

/// The free chunks of one class.
pub struct Bin<U> {
    pub clean: Vec<Chunk>,
    dirty: FxHashMap<LaneId, Vec<(Chunk, U)>>,
}

impl<U: LastUse> Bin<U> {
    fn new() -> Self {
        Self {
            clean: Vec::new(),
            dirty: FxHashMap::default(),
        }
    }

    /// A chunk whose last use is on one of the `own` lanes, or else a clean one.
    #[inline(always)]
    pub fn take(&mut self, mut own: impl Iterator<Item = LaneId>) -> Option<(Chunk, Option<U>)> {
        if let Some((chunk, last)) = own.find_map(|lane| self.dirty.get_mut(&lane)?.pop()) {
            return Some((chunk, Some(last)));
        }
        if self.clean.is_empty() {
            self.sweep();
        }
        Some((self.clean.pop()?, None))
    }

    #[inline(always)]
    pub fn put(&mut self, chunk: Chunk, last: Option<U>) {
        match last.filter(|last| !last.is_done()) {
            Some(last) => (self.dirty.entry(last.lane()).or_default()).push((chunk, last)),
            None => self.clean.push(chunk),
        }
    }

    /// Counts the chunks whose last use is done as clean.
    pub fn sweep(&mut self) {
        self.dirty.retain(|_, chunks| {
            let done = chunks.extract_if(.., |(_, last)| last.is_done());
            self.clean.extend(done.map(|(chunk, _)| chunk));
            !chunks.is_empty()
        });
    }

    /// The lanes on which chunks may be dirty.
    pub fn owners(&self) -> impl Iterator<Item = LaneId> {
        self.dirty.keys().copied()
    }

    /// On each lane, some unfinished use of a chunk.
    pub fn unfinished(&self) -> impl Iterator<Item = U> {
        let pending = |chunks: &Vec<(Chunk, U)>| {
            let mut uses = chunks.iter().map(|&(_, last)| last);
            uses.find(|last| !last.is_done())
        };
        self.dirty.values().filter_map(pending)
    }
}

pub struct Bins<U> {
    small: [Bin<U>; KINDS * SIZES],
    large: FxHashMap<Class, Bin<U>>,
}

#[inline(always)]
fn small_index(class: Class) -> Option<usize> {
    let size = || (class.size / SMALLEST).trailing_zeros() as usize;
    (class.pooled && class.size <= LARGEST_IN_SLAB).then(|| class.kind as usize * SIZES + size())
}

impl<U: LastUse> Bins<U> {
    pub fn new() -> Self {
        Self {
            small: std::array::from_fn(|_| Bin::new()),
            large: FxHashMap::default(),
        }
    }

    #[inline(always)]
    pub fn find(&mut self, class: Class) -> Option<&mut Bin<U>> {
        match small_index(class) {
            Some(index) => Some(&mut self.small[index]),
            None => self.large.get_mut(&class),
        }
    }

    /// The bin of a class, made if need be.
    #[inline(always)]
    pub fn of(&mut self, class: Class) -> &mut Bin<U> {
        match small_index(class) {
            Some(index) => &mut self.small[index],
            None => self.large.entry(class).or_insert_with(Bin::new),
        }
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Bin<U>> {
        self.small.iter_mut().chain(self.large.values_mut())
    }

    /// Forgets the large classes that have no free chunk.
    pub fn drop_empty(&mut self) {
        (self.large).retain(|_, bin| !(bin.clean.is_empty() && bin.dirty.is_empty()));
    }
}
