//! The CUDA engine on a real card. Run with `--include-ignored` where there is one.
//!
//! A race is tested by holding a stream in a kernel that waits for the host. Each test has a
//! process of its own, so that one's held kernel does not delay another's set-up.

mod rig;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use oneapi_engines::{Command, Error, MemoryKind, ParameterKind};
use rig::*;

const KINDS: [MemoryKind; 3] = [MemoryKind::Device, MemoryKind::Shared, MemoryKind::Host];

#[track_caller]
fn on_card(test: impl FnOnce(&Rig)) {
    let environment = [("ONEAPI_DEVICE", "cuda"), oneapi_testkit::WITHOUT_LOADER];
    oneapi_testkit::isolated(&environment, || test(&Rig::new()));
}

#[test]
#[ignore = "needs an NVIDIA card"]
fn chains_of_any_length_kernels_and_sizes_run_in_order() {
    on_card(|rig| {
        let random = |seed: (u64, u64), below| {
            BuildHasherDefault::<DefaultHasher>::new().hash_one(seed) % below
        };
        let (mut queue, mut model) = (rig.queue(), vec![0_u64; 32 * 8192]);
        let x = rig.zeros(MemoryKind::Device, model.len());
        for batch in 0..1500 {
            // Half of the batches come back, with other arguments.
            let shape = if batch % 2 == 0 { batch } else { batch % 90 };
            let length = if batch % 500 == 0 {
                600
            } else {
                1 + random((shape, 0), 32)
            };
            let steps: Vec<Step> = (1..=length)
                .map(|step| {
                    let (choice, k) = (random((shape, step), 2000), random((batch, step), 4));
                    let groups = if choice == 0 {
                        8192
                    } else {
                        1 + choice as u32 % 7
                    };
                    for x in &mut model[..32 * groups as usize] {
                        *x = if choice % 2 == 0 {
                            x.wrapping_mul(3).wrapping_add(k)
                        } else {
                            *x ^ k
                        };
                    }
                    let kernel = if choice % 2 == 0 {
                        &rig.triple
                    } else {
                        &rig.scramble
                    };
                    (&**kernel, groups, vec![x.address() as u64, k])
                })
                .collect();
            launch(&mut *queue, &steps).unwrap();
        }
        assert!(rig.read(&mut *queue, x.address(), model.len()) == model);
    });
}

#[test]
#[ignore = "needs an NVIDIA card"]
fn a_graph_may_be_updated_while_its_launches_wait() {
    on_card(|rig| {
        let (mut queue, x) = (rig.queue(), rig.zeros(MemoryKind::Device, 32));
        let step = |k| -> Step { (&*rig.triple, 1, vec![x.address() as u64, k]) };
        launch(&mut *queue, &[step(0), step(0)]).unwrap();
        let gate = rig.hold(&mut *queue);
        for k in 0..10 {
            launch(&mut *queue, &[step(2 * k), step(2 * k + 1)]).unwrap();
        }
        gate.open();
        let expected = (0..20).fold(0, |x, k| 3 * x + k);
        assert_eq!(rig.read(&mut *queue, x.address(), 1), [expected]);
    });
}

#[test]
#[ignore = "needs an NVIDIA card"]
fn every_item_of_a_long_run_of_chains_sees_its_own_launchs_arguments() {
    on_card(|rig| {
        // Enough groups to reach every multiprocessor, whose caches held the last chain's arguments.
        const GROUPS: u32 = 1024;
        let (mut queue, count) = (rig.queue(), 32 * GROUPS as usize);
        let (x, mut expected) = (rig.zeros(MemoryKind::Device, count), 0_u64);
        for batch in 0..3000 {
            // Now and then the arguments stand still for a while.
            let first = if batch % 100 < 90 { 32 * batch } else { 0 };
            let mut step = |k| -> Step {
                expected = expected.wrapping_mul(3).wrapping_add(k);
                (&*rig.triple, GROUPS, vec![x.address() as u64, k])
            };
            launch(
                &mut *queue,
                &(first..first + 32).map(&mut step).collect::<Vec<_>>(),
            )
            .unwrap();
            // Lone launches, which overlap, and at times so many that the rest are graphs of one
            // node.
            for k in 0..batch % 7 * (batch % 17) {
                launch(&mut *queue, &[step(k)]).unwrap();
            }
        }
        assert!(rig.read(&mut *queue, x.address(), count) == vec![expected; count]);
    });
}

#[test]
#[ignore = "needs an NVIDIA card"]
fn a_grid_that_starts_early_sees_what_other_groups_wrote_before_it() {
    on_card(|rig| {
        const HALF: usize = 32768;
        const BATCHES: u64 = 500;
        for kind in [MemoryKind::Device, MemoryKind::Host] {
            let (mut queue, x) = (rig.queue(), rig.zeros(kind, 2 * HALF));
            let step = |turn: usize| -> Step {
                let arguments = vec![x.address() as u64, (turn % 2 * HALF) as u64];
                (&*rig.mirror, HALF as u32 / 32, arguments)
            };
            let batch: Vec<Step> = (0..32).map(step).collect();
            (0..BATCHES).for_each(|_| launch(&mut *queue, &batch).unwrap());
            let expected = [[32 * BATCHES - 1; HALF], [32 * BATCHES; HALF]];
            assert!(rig.read(&mut *queue, x.address(), 2 * HALF) == expected.as_flattened());
        }
    });
}

#[test]
#[ignore = "needs an NVIDIA card"]
fn a_cached_graph_outlives_the_programs_that_it_ran() {
    on_card(|rig| {
        let (mut queue, x) = (rig.queue(), rig.zeros(MemoryKind::Device, 32));
        let (spirv, binary) = (words(KERNELS), rig.program.binary().unwrap());
        for turn in 0..40 {
            let program = rig.device.load(&spirv, &binary).unwrap();
            let kernel = kernel(&*program, ["triple", "scramble"][turn % 2], &STEP);
            let step: Step = (&*kernel, 1, vec![x.address() as u64, 1]);
            launch(&mut *queue, &[step.clone(), step]).unwrap();
            rig.finish(&mut *queue);
        }
        assert_eq!(
            rig.read(&mut *queue, x.address(), 1),
            [(3_u64.pow(40) - 1) / 2]
        );
    });
}

#[test]
#[ignore = "needs an NVIDIA card"]
fn queues_run_at_once_unless_one_waits_for_the_other() {
    on_card(|rig| {
        let [mut held, mut free, mut waiting] = [(); 3].map(|()| rig.queue());
        let [x, y] = [(); 2].map(|()| rig.zeros(MemoryKind::Device, 32));
        let step =
            |address: usize, k| -> [Step; 1] { [(&*rig.triple, 1, vec![address as u64, k])] };
        let gate = rig.hold(&mut *held);
        launch(&mut *held, &step(x.address(), 1)).unwrap();
        waiting.wait(&*rig.mark(&mut *held)).unwrap();
        launch(&mut *waiting, &step(x.address(), 2)).unwrap();
        launch(&mut *free, &step(y.address(), 7)).unwrap();
        rig.finish(&mut *free);
        assert!(
            !rig.mark(&mut *waiting)
                .wait(Duration::from_millis(5))
                .unwrap()
        );
        gate.open();
        assert_eq!(rig.read(&mut *waiting, x.address(), 1), [5]);
        assert_eq!(rig.read(&mut *waiting, y.address(), 1), [7]);
    });
}

#[test]
#[ignore = "needs an NVIDIA card"]
fn freeing_does_not_wait_for_other_work() {
    on_card(|rig| {
        let memory = KINDS.map(|kind| rig.zeros(kind, 1 << 20));
        let program = rig.device.build(&words(KERNELS)).unwrap();
        let mut queue = rig.queue();
        let gate = rig.hold(&mut *queue);
        drop((memory, program));
        gate.open();
    });
}

#[test]
#[ignore = "needs an NVIDIA card"]
fn copies_between_all_kinds_keep_their_order_and_do_not_block() {
    on_card(|rig| {
        // More than two pieces of the staging buffer.
        let source: Vec<u64> = (0..1_100_003).collect();
        let (mut middle, mut end) = (vec![0_u64; source.len()], vec![0_u64; source.len()]);
        let memory = [0, 1, 2, 2, 0, 0, 2, 1].map(|kind| rig.zeros(KINDS[kind], source.len()));
        let mut route: Vec<_> = memory
            .iter()
            .map(|memory| (memory.address(), false))
            .collect();
        route.insert(0, (source.as_ptr() as usize, true));
        route.insert(6, (middle.as_mut_ptr() as usize, true));
        route.push((end.as_mut_ptr() as usize, true));
        let mut queue = rig.queue();
        let gate = rig.hold(&mut *queue);
        for hop in route.windows(2) {
            run(&mut *queue, copy(hop[1], hop[0], 8 * source.len()));
        }
        gate.open();
        rig.finish(&mut *queue);
        assert!(end == source);
    });
}

#[test]
#[ignore = "needs an NVIDIA card"]
fn a_fill_of_any_pattern_covers_its_range_and_no_more() {
    on_card(|rig| {
        let mut queue = rig.queue();
        for (kind, length) in KINDS
            .into_iter()
            .flat_map(|kind| [1, 2, 4, 8, 16].map(|n| (kind, n)))
        {
            let (memory, pattern) = (
                rig.zeros(kind, 2048),
                (1..=length as u8).collect::<Vec<_>>(),
            );
            run(
                &mut *queue,
                fill(memory.address() + length, 1001 * length, &pattern),
            );
            let mut expected = [vec![0; length], pattern.repeat(1001)].concat();
            expected.resize(8 * 2048, 0);
            let found = rig.read(&mut *queue, memory.address(), 2048);
            assert!(
                found
                    .iter()
                    .flat_map(|word| word.to_ne_bytes())
                    .eq(expected),
                "{kind:?} {length}"
            );
        }
    });
}

#[test]
#[ignore = "needs an NVIDIA card"]
fn memory_is_aligned_as_asked_and_too_much_is_refused() {
    on_card(|rig| {
        for kind in KINDS {
            let memory = [(); 3].map(|()| rig.device.allocate(kind, 100, 1 << 16).unwrap());
            assert!(
                memory
                    .iter()
                    .all(|memory| memory.address() % (1 << 16) == 0)
            );
        }
        let too_much = rig.device.properties().memory as usize + 1;
        let outcome = rig.device.allocate(MemoryKind::Device, too_much, 64);
        assert!(matches!(outcome, Err(Error::OutOfMemory(_))));
        rig.zeros(MemoryKind::Device, 1);
    });
}

#[test]
#[ignore = "needs an NVIDIA card"]
fn markers_and_time_stamps_are_on_one_clock() {
    on_card(|rig| {
        let (mut queue, stamps) = (rig.queue(), rig.zeros(MemoryKind::Device, 2));
        let stamp = |index| Command::Timestamp {
            destination: stamps.address() + 8_usize * index,
        };
        let pause = |queue: &mut dyn oneapi_engines::Queue| {
            rig.finish(queue);
            std::thread::sleep(Duration::from_millis(5));
        };
        run(&mut *queue, stamp(0));
        pause(&mut *queue);
        let marker = rig.mark(&mut *queue);
        pause(&mut *queue);
        run(&mut *queue, stamp(1));
        let stamps = rig.read(&mut *queue, stamps.address(), 2);
        assert!([stamps[0], marker.time().unwrap(), stamps[1]].is_sorted());
    });
}

#[test]
#[ignore = "needs an NVIDIA card"]
fn local_arguments_get_aligned_places_of_their_own() {
    on_card(|rig| {
        let kinds = [
            ParameterKind::Pointer,
            ParameterKind::Local,
            ParameterKind::Local,
        ];
        let (locals, mut queue) = (kernel(&*rig.program, "locals", &kinds), rig.queue());
        let out = rig.zeros(MemoryKind::Device, 2);
        let step = |at, first| -> Step { (&*locals, 1, vec![out.address() as u64 + at, first, 8]) };
        for (sizes, distances) in [([8, 8], [128, 128]), ([129, 40_000], [256, 40_064])] {
            launch(&mut *queue, &[step(0, sizes[0]), step(8, sizes[1])]).unwrap();
            assert_eq!(rig.read(&mut *queue, out.address(), 2), distances);
        }
    });
}

#[test]
#[ignore = "needs an NVIDIA card"]
fn a_build_log_names_the_instruction() {
    on_card(|rig| {
        let outcome = rig
            .device
            .build(&words(&KERNELS.replace("OpBitwiseXor", "OpOuterProduct")));
        assert!(matches!(outcome, Err(Error::Build(log)) if log.contains("OpOuterProduct")));
    });
}
