//! Kernels: their arguments, their faults, their scratch memory, and how long they are kept.

use oneapi_runtime::*;
use oneapi_testkit::isolated;

use crate::rig::*;

pub fn launch_distinct_kernels(
    rig: &Rig,
    stream: StreamId,
    cell: MemoryId,
    count: usize,
) -> Vec<KernelId> {
    let kernels: Vec<_> = (0..count).map(|_| rig.kernel(c"step", &STEP)).collect();
    for &kernel in &kernels {
        rig.call(stream, kernel, [cell.into(), cell.into(), 1, 1])
            .unwrap();
    }
    kernels
}

#[test]
fn a_stream_retains_at_most_10_000_distinct_kernels() {
    in_all_settings(&[NULL_DEVICE], |rig| {
        for kind in [StreamKind::InOrder, StreamKind::Queue] {
            let (cell, stream) = (rig.cell(0), rig.stream_of(kind));
            let (words, gate) = ([cell.into(), cell.into(), 1, 1], rig.gate(stream));
            let kernels = launch_distinct_kernels(rig, stream, cell, 10_000);
            rig.call(stream, kernels[0], words).unwrap();
            assert_eq!(rig.stats().retained_kernels, 10_000);

            let launches = rig.stats().launches;
            assert!(rig.is_held(|_| rig.call(stream, rig.step, words)));
            assert_eq!(rig.stats().launches, launches);
            rig.flush(stream).unwrap();
            gate.open();
            rig.call(stream, rig.step, words).unwrap();
            rig.sync(stream).unwrap();
            assert_eq!(rig.stats().retained_kernels, 0);
        }
    });
}

#[test]
fn a_destroyed_kernel_and_module_outlive_their_launches() {
    in_all_settings(&[], |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        let gate = rig.gate(stream);
        rig.add(stream, cell, 5);
        rig.destroy_kernel(rig.step).unwrap();
        rig.destroy_module(rig.module).unwrap();
        fails_with(
            rig.try_step(stream, cell, cell, 1, 1),
            "kernel handle names something that was already freed",
        );
        assert_eq!(rig.stats().retained_kernels, 1);
        gate.open();
        assert_eq!(rig.read(stream, cell), 5);
        assert_eq!(rig.stats().retained_kernels, 0);
        fails_with(rig.try_step(stream, cell, cell, 1, 1), "already freed");
    });
}

#[test]
fn unchanged_arguments_are_not_set_again() {
    // Four arguments at first, then one for each new value: the eighth call belongs to the fifth value.
    let fault = (
        "ONEAPI_PORTABLE_FAULT",
        "zeKernelSetArgumentValue:8:OUT_OF_HOST_MEMORY",
    );
    with_defaults(&[fault], |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        let outcomes =
            [1, 2, 2, 2, 3, 4, 5, 5].map(|plus| rig.try_step(stream, cell, cell, 1, plus).is_ok());
        assert_eq!(outcomes, [true, true, true, true, true, true, false, true]);
        assert_eq!(rig.read(stream, cell), 19);
    });
}

#[test]
fn a_new_allocation_at_an_old_address_is_set_again() {
    in_all_settings(&[], |rig| {
        let stream = rig.stream();
        for value in 0..20 {
            let (memory, _) = rig.memory(stream, 8);
            rig.step(stream, memory, memory, 0, value);
            assert_eq!(rig.read(stream, memory), value);
            rig.free(memory).unwrap();
            rig.trim(0).unwrap();
        }
    });
}

#[test]
fn a_fault_is_reported_once_by_a_synchronisation_of_its_stream() {
    in_all_settings(&[], |rig| {
        let fail = rig.kernel(c"fail", &[Parameter::Fault, word(0)]);
        let (cell, stream, other) = (rig.cell(0), rig.stream(), rig.stream());
        rig.call(stream, fail, [77]).unwrap();
        rig.sync_all(other).unwrap();
        assert_eq!(rig.sync(stream), Err(Error::KernelFault(77)));
        rig.call(stream, fail, [78]).unwrap();
        rig.add(stream, cell, 1);
        assert_eq!(rig.read(stream, cell), 1);
        assert_eq!(rig.sync(stream), Err(Error::KernelFault(78)));
        rig.sync(stream).unwrap();

        rig.call(stream, fail, [79]).unwrap();
        rig.finish(stream);
        assert_eq!(rig.sync_all(other), Err(Error::KernelFault(79)));
        rig.sync_all(other).unwrap();
    });
}

#[test]
fn a_reused_stream_does_not_inherit_a_fault() {
    with_defaults(&[], |rig| {
        let fail = rig.kernel(c"fail", &[Parameter::Fault, word(0)]);
        let finished = rig.stream();
        rig.call(finished, fail, [5]).unwrap();
        rig.finish(finished);
        eventually(|| rig.stats().retained_kernels == 0);
        let next = rig.stream();
        assert_eq!(rig.stats().native_lists, 1);
        rig.sync(next).unwrap();
        assert_eq!(rig.sync_all(next), Err(Error::KernelFault(5)));
    });
}

#[test]
fn seeds_differ_for_each_launch_and_replay_and_can_be_repeated() {
    in_all_settings(&[], |rig| {
        let draw = rig.kernel(
            c"draw",
            &[Parameter::Memory(0, Access::Update), Parameter::Seed],
        );
        let (cell, stream) = (rig.cell(0), rig.stream());
        rig.begin_capture(stream).unwrap();
        rig.call(stream, draw, [cell.into()]).unwrap();
        let graph = rig.end_capture(stream).unwrap();
        let [first, again, other] = [1, 1, 2].map(|seed| {
            rig.seed(stream, seed).unwrap();
            [false, false, true, true].map(|replay| {
                let run = if replay {
                    rig.replay(stream, graph)
                } else {
                    rig.call(stream, draw, [cell.into()])
                };
                run.map(|()| rig.read(stream, cell)).unwrap()
            })
        });
        assert_eq!(first, again);
        assert_eq!(
            std::collections::BTreeSet::from_iter([first, other].concat()).len(),
            8
        );
    });
}

const SPILLING: (&str, &str) = ("ONEAPI_PORTABLE_PROFILE", "spilling");

#[test]
fn a_stream_drains_before_a_kernel_that_spills_more_than_any_before() {
    in_all_settings(&[SPILLING], |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        let [small, large] = [c"spills_512", c"spills_16384"].map(|name| rig.kernel(name, &STEP));
        let launch = |kernel| rig.call(stream, kernel, [cell.into(), cell.into(), 1, 1]);
        rig.block_on(|_| launch(small)).unwrap();
        let gate = rig.gate(stream);
        launch(small).unwrap();
        assert!(rig.is_held(|_| launch(large)));
        gate.open();
        rig.block_on(|_| launch(large)).unwrap();
        assert_eq!(rig.read(stream, cell), 3);
        let max_items = |kernel| rig.kernel_info(kernel).unwrap().max_items;
        assert_eq!(max_items(large), max_items(rig.step));
    });
}

#[test]
fn unused_memory_goes_back_once_before_scratch_memory_grows() {
    with_defaults(&[NULL_DEVICE, SPILLING], |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        let (large, garbage) = (
            rig.kernel(c"spills_512", &STEP),
            rig.memory(stream, 64 << 20).0,
        );
        let launch = |stream| rig.call(stream, large, [cell.into(), cell.into(), 1, 1]);
        assert_eq!(launch(stream), Err(Error::Collect(Collection::Quick)));
        rig.free(garbage).unwrap();
        launch(stream).unwrap();
        assert!(rig.memory_usage(0).unwrap().reserved < 64 << 20);
        rig.sync(stream).unwrap();
        launch(rig.stream()).unwrap();
    });
}

#[test]
fn without_the_hedge_the_strict_driver_refuses_to_grow_its_scratch() {
    let unhedged = [NULL_DEVICE, SPILLING, ("ONEAPI_SCRATCH_HEDGE", "0")];
    with_defaults(&unhedged, |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        let (large, gate) = (rig.kernel(c"spills_16384", &STEP), rig.gate(stream));
        rig.set_batching(false);
        rig.add(stream, cell, 1);
        fails_with(
            rig.call(stream, large, [cell.into(), cell.into(), 1, 1]),
            "scratch",
        );
        gate.open();
    });
}

#[test]
fn a_built_module_comes_from_the_disk_cache_unless_its_entry_is_damaged() {
    isolated(&[], || {
        let folder = tempfile::tempdir().unwrap();
        let hits = || {
            let rig = Rig::with(|settings| settings.cache_dir = Some(folder.path().into()));
            let (cell, stream) = (rig.cell(0), rig.stream());
            rig.add(stream, cell, 2);
            assert_eq!(rig.read(stream, cell), 2);
            rig.stats().cache_hits
        };
        assert_eq!([hits(), hits()], [0, 1]);
        for entry in std::fs::read_dir(folder.path().join("kernels")).unwrap() {
            std::fs::write(entry.unwrap().path(), [0; 100]).unwrap();
        }
        assert_eq!([hits(), hits()], [0, 1]);
    });
}
