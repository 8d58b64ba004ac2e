//! Which chunk of which slab serves a request. Plain data: it makes no driver call.
//!
//! A free chunk keeps its last use. It may go at once to the lane of that use, whose order protects
//! it, and to anybody once the use is done. A large block is just a slab with one chunk.

#![forbid(unsafe_code)]

mod bins;

use rustc_hash::FxHashMap;
use slab::Slab;

use crate::native::{Address, MemoryKind};
use crate::timeline::LaneId;
use bins::{Bin, Bins};

const SMALLEST: u64 = 256;
const LARGEST_IN_SLAB: u64 = 1 << 20;
const SLAB: u64 = 2 << 20;
/// Every slab and block has this alignment, so a chunk has it too, or else its own size.
pub const ALIGNMENT: u64 = 4096;

/// What the pool needs to know of a chunk's last use.
pub trait LastUse: Copy {
    fn lane(self) -> LaneId;
    fn is_done(self) -> bool;
}

/// Chunks that can stand in for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class {
    pub kind: MemoryKind,
    pub size: u64,
    /// Whether a freed chunk stays for reuse.
    pub pooled: bool,
}

impl Class {
    #[inline]
    pub fn of(kind: MemoryKind, bytes: u64, alignment: u64, pooled: bool) -> Self {
        let pooled = pooled && alignment <= ALIGNMENT;
        let size = if !pooled {
            bytes
        } else if bytes <= LARGEST_IN_SLAB {
            bytes.max(alignment).max(SMALLEST).next_power_of_two()
        } else {
            // Coarse enough that near sizes share blocks, and it wastes at most an eighth.
            bytes.next_multiple_of((1 << (bytes.ilog2() - 3)).min(SLAB))
        };
        Self { kind, size, pooled }
    }

    /// Shared memory migrates whole, so host access to one chunk would disturb kernels on the rest.
    #[inline]
    fn shares_slabs(self) -> bool {
        self.pooled && self.size <= LARGEST_IN_SLAB && self.kind != MemoryKind::Shared
    }

    /// How much to ask of the driver when there is no chunk to be had.
    pub fn slab_size(self) -> u64 {
        if self.shares_slabs() { SLAB } else { self.size }
    }

    /// The memory that a slab takes. A driver deals in whole pages, however little it is asked for.
    pub fn slab_cost(self) -> u64 {
        self.slab_size().next_multiple_of(ALIGNMENT)
    }

    /// The memory that a chunk takes.
    #[inline]
    fn cost(self) -> u64 {
        if self.shares_slabs() {
            self.size
        } else {
            self.slab_cost()
        }
    }
}

/// A part of a slab. Whoever has it owns that part.
#[derive(Debug)]
pub struct Chunk {
    pub address: Address,
    slab: usize,
}

/// Slabs backed by a `B` each, and their free chunks.
pub struct Pool<B, U> {
    slabs: Slab<(B, Class)>,
    bins: Bins<U>,
    /// The most that free blocks may add up to.
    budget: u64,
    idle_blocks: u64,
    pub reserved: u64,
    pub used: u64,
    /// How many chunks were ever taken, and their bytes.
    pub taken: (u64, u64),
}

impl<B, U: LastUse> Pool<B, U> {
    pub fn new(budget: u64) -> Self {
        Self {
            slabs: Slab::new(),
            bins: Bins::new(),
            budget,
            idle_blocks: 0,
            reserved: 0,
            used: 0,
            taken: (0, 0),
        }
    }

    /// A chunk that is clean, or whose last use is on one of the `own` lanes.
    #[inline(always)]
    pub fn take(
        &mut self,
        class: Class,
        own: impl Iterator<Item = LaneId>,
    ) -> Option<(Chunk, Option<U>)> {
        let taken = self.bins.find(class)?.take(own)?;
        self.begin_use(class);
        if !class.shares_slabs() {
            self.idle_blocks -= class.cost();
        }
        Some(taken)
    }

    /// Any free chunk, with its owner. Its new user will wait for that lane.
    pub fn inherit(&mut self, class: Class) -> Option<(Chunk, Option<U>)> {
        let lanes: Vec<LaneId> = self.bins.find(class)?.owners().collect();
        self.take(class, lanes.into_iter())
    }

    /// Adds a slab of [`Class::slab_size`] at `base`, and takes its first chunk.
    pub fn grow(&mut self, class: Class, backing: B, base: Address) -> Chunk {
        let slab = self.slabs.insert((backing, class));
        let chunk = |index| Chunk {
            address: base.offset(index * class.size),
            slab,
        };
        if class.shares_slabs() {
            let rest = (1..SLAB / class.size).rev().map(chunk);
            self.bins.of(class).clean.extend(rest);
        }
        self.reserved += class.slab_cost();
        self.begin_use(class);
        chunk(0)
    }

    #[inline]
    fn begin_use(&mut self, class: Class) {
        self.used += class.cost();
        self.taken = (self.taken.0 + 1, self.taken.1.wrapping_add(class.cost()));
    }

    /// Notes that a chunk's allocation is gone, though the chunk may not be back yet.
    #[inline]
    pub fn end_use(&mut self, chunk: &Chunk) {
        self.used -= self.slabs[chunk.slab].1.cost();
    }

    /// Keeps a chunk for reuse, or gives it back if it is a block that should go to the driver.
    #[inline(always)]
    pub fn keep(&mut self, chunk: Chunk, last: Option<U>) -> Result<(), Chunk> {
        let class = self.slabs[chunk.slab].1;
        if !class.shares_slabs() {
            if !class.pooled || self.is_over_budget(class) {
                return Err(chunk);
            }
            self.idle_blocks += class.cost();
        }
        self.bins.of(class).put(chunk, last);
        Ok(())
    }

    /// Whether there is no room to keep one more free block of this class.
    pub fn is_over_budget(&self, class: Class) -> bool {
        !class.shares_slabs() && self.idle_blocks + class.cost() > self.budget
    }

    /// Removes a block that [`Self::keep`] refused.
    pub fn discard(&mut self, block: Chunk) -> B {
        let (backing, class) = self.slabs.remove(block.slab);
        self.reserved -= class.slab_cost();
        backing
    }

    /// Removes the slabs whose chunks are all free and clean.
    pub fn trim(&mut self) -> Vec<B> {
        let mut emptied = Vec::new();
        for bin in self.bins.iter_mut() {
            bin.sweep();
            let mut free = FxHashMap::<usize, u64>::default();
            for chunk in &bin.clean {
                *free.entry(chunk.slab).or_default() += self.slabs[chunk.slab].1.cost();
            }
            free.retain(|&slab, bytes| *bytes == self.slabs[slab].1.slab_cost());
            bin.clean.retain(|chunk| !free.contains_key(&chunk.slab));
            for (slab, bytes) in free {
                let (backing, class) = self.slabs.remove(slab);
                emptied.push(backing);
                self.reserved -= bytes;
                if !class.shares_slabs() {
                    self.idle_blocks -= bytes;
                }
            }
        }
        self.bins.drop_empty();
        emptied
    }

    /// On each lane, some unfinished use of a free chunk of this class.
    pub fn unfinished_in(&mut self, class: Class) -> Vec<U> {
        let bin = self.bins.find(class).map(|bin| &*bin);
        bin.into_iter().flat_map(Bin::unfinished).collect()
    }

    /// Some unfinished use of any free chunk.
    pub fn any_unfinished(&mut self) -> Option<U> {
        self.bins.iter_mut().find_map(|bin| bin.unfinished().next())
    }
}

#[cfg(test)]
mod tests;
