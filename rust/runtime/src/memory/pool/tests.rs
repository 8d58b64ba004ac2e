use std::cell::Cell;
use std::iter::{empty, once};

use proptest::prelude::*;

use super::*;

/// A use on a lane whose completed mark the test moves.
#[derive(Clone, Copy, Debug)]
struct Fake<'a>(u32, u64, &'a Cell<u64>);

impl LastUse for Fake<'_> {
    fn lane(self) -> LaneId {
        LaneId(self.0)
    }

    fn is_done(self) -> bool {
        self.2.get() >= self.1
    }
}

fn device(bytes: u64) -> Class {
    Class::of(MemoryKind::Device, bytes, 1, true)
}

/// A pool whose only free chunk is dirty on lane 0 until `completed` reaches 1.
fn with_dirty_block(completed: &Cell<u64>) -> (Pool<(), Fake<'_>>, Class) {
    let (mut pool, class) = (Pool::new(u64::MAX), device(4 << 20));
    let chunk = pool.grow(class, (), Address(0));
    pool.end_use(&chunk);
    pool.keep(chunk, Some(Fake(0, 1, completed))).unwrap();
    (pool, class)
}

#[test]
fn small_sizes_are_powers_of_two_from_256_in_slabs_of_2_mib() {
    let sizes = [1, 256, 257, 1 << 20].map(|bytes| device(bytes).size);
    assert_eq!(sizes, [256, 256, 512, 1 << 20]);
    assert_eq!(device(1 << 20).slab_size(), 2 << 20);
    assert_eq!(device((1 << 20) + 1).slab_size(), 9 << 17);
    assert_eq!(Class::of(MemoryKind::Device, 8, 1024, true).size, 1024);
}

#[test]
fn a_dirty_chunk_goes_at_once_to_its_own_lane_only() {
    let completed = Cell::new(0);
    let (mut pool, class) = with_dirty_block(&completed);
    assert!(pool.take(class, once(LaneId(1))).is_none());
    let (_, last) = pool.take(class, once(LaneId(0))).unwrap();
    assert_eq!(last.unwrap().1, 1);
}

#[test]
fn a_chunk_goes_to_anybody_once_its_use_is_done() {
    let completed = Cell::new(0);
    let (mut pool, class) = with_dirty_block(&completed);
    completed.set(1);
    assert!(pool.take(class, once(LaneId(1))).unwrap().1.is_none());
}

#[test]
fn inheriting_a_chunk_brings_its_owner_along() {
    let completed = Cell::new(0);
    let (mut pool, class) = with_dirty_block(&completed);
    assert_eq!(pool.inherit(class).unwrap().1.unwrap().lane(), LaneId(0));
}

#[test]
fn a_slab_outlives_the_last_uses_of_all_its_chunks() {
    let completed = Cell::new(0);
    let (mut pool, class) = (Pool::new(0), device(1 << 20));
    let first = pool.grow(class, "slab", Address(0));
    let (second, _) = pool.take(class, empty()).unwrap();
    pool.keep(first, Some(Fake(0, 1, &completed))).unwrap();
    pool.keep(second, Some(Fake(0, 2, &completed))).unwrap();
    completed.set(1);
    assert!(pool.trim().is_empty());
    completed.set(2);
    assert_eq!((pool.trim(), pool.reserved), (vec!["slab"], 0));
}

#[test]
fn free_blocks_are_kept_only_within_the_budget() {
    let (mut pool, class) = (Pool::<_, Fake>::new(6 << 20), device(4 << 20));
    let blocks = [0, 1].map(|name| pool.grow(class, name, Address(name << 30)));
    let [kept, refused] = blocks.map(|block| pool.keep(block, None));
    assert!(kept.is_ok());
    assert_eq!(pool.discard(refused.unwrap_err()), 1);
    assert_eq!(pool.reserved, 4 << 20);
}

proptest! {
    #[test]
    fn live_chunks_are_aligned_and_apart_and_all_memory_comes_back(
        steps in prop::collection::vec((0..22u32, 0..13u32, any::<bool>(), any::<usize>()), 1..200),
    ) {
        let mut pool = Pool::<(), Fake>::new(8 << 20);
        let (mut live, mut next) = (Vec::<(Chunk, u64)>::new(), ALIGNMENT);
        let free = |pool: &mut Pool<(), Fake>, chunk| {
            pool.end_use(&chunk);
            pool.keep(chunk, None).unwrap_or_else(|block| pool.discard(block));
        };
        for (size, alignment, frees, pick) in steps {
            let (bytes, alignment) = ((1 << size) + pick as u64 % 7, 1 << alignment);
            let class = Class::of(MemoryKind::Device, bytes, alignment, pick % 5 != 0);
            let chunk = pool.take(class, empty()).map(|taken| taken.0).unwrap_or_else(|| {
                let base = next;
                next += class.slab_size().next_multiple_of(ALIGNMENT);
                pool.grow(class, (), Address(base))
            });
            let start = chunk.address.0;
            prop_assert_eq!(start % alignment, 0);
            let apart = |(other, len): &(Chunk, u64)| {
                start + bytes <= other.address.0 || other.address.0 + len <= start
            };
            prop_assert!(live.iter().all(apart));
            live.push((chunk, bytes));
            if frees {
                free(&mut pool, live.swap_remove(pick % live.len()).0);
            }
        }
        live.into_iter().for_each(|(chunk, _)| free(&mut pool, chunk));
        pool.trim();
        prop_assert_eq!((pool.used, pool.reserved, pool.idle_blocks), (0, 0, 0));
    }
}
