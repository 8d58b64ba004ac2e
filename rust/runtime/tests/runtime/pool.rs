//! The pool on a device: reuse, lifetime, and running out.

use oneapi_runtime::*;
use oneapi_testkit::allocations;

use crate::rig::*;

const MIB: u64 = 1 << 20;
const LIMIT_16_MIB: (&str, &str) = ("ONEAPI_MEMORY_LIMIT", "16MiB");

/// Allocates, uses and frees memory, and gives its address.
fn use_and_free(rig: &Rig, stream: StreamId, bytes: u64) -> Address {
    let (memory, address) = rig.memory(stream, bytes);
    rig.try_step(stream, memory, memory, 0, 7).unwrap();
    rig.free(memory).unwrap();
    address
}

#[test]
fn small_allocations_share_a_slab_unless_the_pool_is_off() {
    in_all_settings(&[], |rig| {
        let stream = rig.stream();
        (0..100).for_each(|_| _ = rig.memory(stream, 1000));
        let Stats {
            driver_allocations,
            reserved_bytes,
            used_bytes,
            ..
        } = rig.stats();
        let expected = if rig.pooling() {
            (1, 2 * MIB, 102_400)
        } else {
            (100, 409_600, 409_600)
        };
        assert_eq!((driver_allocations, reserved_bytes, used_bytes), expected);
    });
}

#[test]
fn pooled_allocation_needs_neither_the_driver_nor_the_heap() {
    with_pool(&[NULL_DEVICE], |rig| {
        let stream = rig.stream();
        for bytes in [100, 4 * MIB] {
            let cycle = || (0..100).for_each(|_| rig.free(rig.memory(stream, bytes).0).unwrap());
            cycle();
            assert_eq!(allocations(cycle), 0);
        }
        assert_eq!(rig.stats().driver_allocations, 2);
    });
}

#[test]
fn alignment_is_kept() {
    in_all_settings(&[], |rig| {
        let stream = rig.stream();
        for alignment in (0..=16).flat_map(|power| [1 << power; 2]) {
            let allocate = |progress: &mut _| {
                rig.allocate(stream, MemoryKind::Device, 24, alignment, progress)
            };
            assert_eq!(rig.block_on(allocate).unwrap().1.0 % alignment, 0);
        }
    });
}

#[test]
fn a_dirty_chunk_is_reused_at_once_by_its_own_stream_only() {
    with_pool(&[], |rig| {
        for bytes in [256, 4 * MIB] {
            let (own, other) = (rig.stream(), rig.stream());
            let gate = rig.gate(own);
            let address = use_and_free(rig, own, bytes);
            assert_ne!(rig.memory(other, bytes).1, address);
            assert_eq!(use_and_free(rig, own, bytes), address);
            gate.open();
            rig.sync(own).unwrap();
        }
    });
}

#[test]
fn another_stream_inherits_the_owner_of_a_dirty_chunk_when_memory_is_short() {
    with_pool(&[LIMIT_16_MIB], |rig| {
        let (own, other) = (rig.stream(), rig.stream());
        rig.memory(own, 12 * MIB);
        let gate = rig.gate(own);
        let address = use_and_free(rig, own, 4 * MIB);
        let (inherited, same) = rig.memory(other, 4 * MIB);
        assert_eq!(same, address);
        rig.step(other, inherited, inherited, 0, 9);
        assert!(rig.is_stream_held(other));
        gate.open();
        assert_eq!(rig.read(other, inherited), 9);
    });
}

#[test]
fn freed_memory_stays_under_recorded_and_running_work() {
    in_all_settings(&[], |rig| {
        let (result, stream) = (rig.cell(0), rig.stream());
        let floor = rig.stats().reserved_bytes;
        let gate = rig.gate(stream);
        let (memory, _) = rig.memory(stream, MIB);
        rig.step(stream, memory, result, 0, 21);
        rig.step(stream, result, memory, 2, 0);
        rig.free(memory).unwrap();
        rig.trim(0).unwrap();
        assert!(rig.stats().reserved_bytes > floor);
        assert!(rig.is_held(|_| rig.reclaim(0)));
        gate.open();
        rig.block_on(|_| rig.reclaim(0)).unwrap();
        assert_eq!(rig.stats().reserved_bytes, floor);
        assert_eq!(rig.read(stream, result), 42);
    });
}

#[test]
fn escaped_memory_is_kept_until_every_stream_has_passed() {
    in_all_settings(&[], |rig| {
        let (own, other) = (rig.stream(), rig.stream());
        let (memory, address) = rig.memory(own, 4 * MIB);
        rig.device_pointer(own, memory).unwrap();
        rig.sync(own).unwrap();
        let gate = rig.gate(other);
        rig.free(memory).unwrap();
        let (next, elsewhere) = rig.memory(own, 4 * MIB);
        assert_ne!(elsewhere, address);
        rig.free(next).unwrap();
        rig.trim(0).unwrap();
        assert_eq!(rig.stats().reserved_bytes, 4 * MIB);
        gate.open();
        rig.block_on(|_| rig.reclaim(0)).unwrap();
        assert_eq!(rig.stats().reserved_bytes, 0);
    });
}

#[test]
fn the_switch_may_change_while_allocations_live() {
    in_all_settings(&[], |rig| {
        let (stream, before) = (rig.stream(), rig.cell(1));
        rig.set_pooling(!rig.pooling());
        let after = rig.cell(2);
        rig.step(stream, after, before, 5, 0);
        rig.free(before).unwrap();
        rig.set_pooling(!rig.pooling());
        assert_eq!(rig.read(stream, after), 5);
        rig.free(after).unwrap();
        rig.block_on(|_| rig.reclaim(0)).unwrap();
        assert_eq!((rig.stats().used_bytes, rig.stats().reserved_bytes), (0, 0));
    });
}

#[test]
fn running_out_collects_then_waits_then_says_so_with_sizes() {
    in_all_settings(&[LIMIT_16_MIB], |rig| {
        let stream = rig.stream();
        let (garbage, _) = rig.memory(stream, 3 * MIB);
        let gate = rig.gate(stream);
        rig.add(stream, garbage, 1);
        let mut progress = Progress::default();
        let mut allocate = || rig.allocate(stream, MemoryKind::Device, 14 * MIB, 8, &mut progress);
        assert_eq!(allocate(), Err(Error::Collect(Collection::Quick)));
        assert_eq!(allocate(), Err(Error::Collect(Collection::Full)));
        rig.free(garbage).unwrap();
        assert!(rig.is_held(|_| allocate()));
        gate.open();
        rig.block_on(|_| allocate()).unwrap();

        let too_much = rig.try_memory(stream, MemoryKind::Shared, 3 * MIB);
        fails_with(
            too_much,
            "cannot allocate 3.00 MiB, with 14.00 MiB in use and 14.00 MiB reserved of a limit of 16.00 MiB",
        );
        fails_with(
            rig.try_memory(stream, MemoryKind::Device, u64::MAX),
            "16.00 EiB",
        );
        rig.memory(stream, 8);
    });
}

#[test]
fn anything_that_fits_the_limit_can_be_allocated() {
    in_all_settings(&[("ONEAPI_MEMORY_LIMIT", "1500000")], |rig| {
        let stream = rig.stream();
        for bytes in [8, 1_500_000, 1_000_000] {
            use_and_free(rig, stream, bytes);
        }
    });
}

#[test]
fn a_small_block_counts_as_the_page_that_it_takes() {
    with_pool(&[NULL_DEVICE, ("ONEAPI_MEMORY_LIMIT", "1MiB")], |rig| {
        let stream = rig.stream();
        let blocks = std::iter::from_fn(|| rig.try_memory(stream, MemoryKind::Shared, 16).ok());
        assert_eq!(blocks.count(), 256);
    });
}

#[test]
fn a_driver_that_runs_out_once_is_asked_again() {
    let fault = (
        "ONEAPI_PORTABLE_FAULT",
        "zeMemAllocDevice:1:OUT_OF_DEVICE_MEMORY",
    );
    with_pool(&[fault], |rig| {
        assert_eq!(rig.read(rig.stream(), rig.cell(3)), 3)
    });
}
