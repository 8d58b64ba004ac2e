//! Bad input gets a clear error, and harms nothing.

use std::time::Duration;

use oneapi_runtime::*;
use oneapi_testkit::{WITHOUT_LOADER, driver_path, is_cpu_chosen, isolated, setup};

use crate::rig::*;

#[test]
fn null_stale_and_wrong_kind_handles_are_told_apart() {
    with_defaults(&[], |rig| {
        let (cell, freed, stream) = (rig.cell(4), rig.cell(0), rig.stream());
        rig.free(freed).unwrap();
        let successor = rig.memory(stream, 8).0;
        fails_with(
            rig.free(freed),
            "the memory handle names something that was already freed",
        );
        fails_with(
            rig.try_step(stream, successor, freed, 1, 1),
            "already freed",
        );
        fails_with(
            rig.try_step(stream, cell, 0.into(), 1, 1),
            "the memory handle is null",
        );
        let disguised = MemoryId::from(u64::from(stream));
        fails_with(
            rig.try_step(stream, cell, disguised, 1, 1),
            "is not a handle of that kind",
        );
        fails_with(
            rig.flush(u64::from(cell).into()),
            "the stream handle is not a handle of that kind",
        );
        fails_with(
            rig.destroy_graph(u64::MAX.into()),
            "not a handle of that kind",
        );
        let point = Point {
            number: 1 << 40,
            ..Point::default()
        };
        fails_with(
            rig.wait(point, Duration::MAX),
            "not a point that the runtime gave out",
        );
        assert_eq!(rig.read(stream, cell), 4);
    });
}

#[test]
fn ranges_that_overflow_or_overlap_are_refused() {
    with_defaults(&[NULL_DEVICE], |rig| {
        let stream = rig.stream();
        let (a, b) = (rig.memory(stream, 16).0, rig.memory(stream, 16).0);
        fails_with(
            rig.copy(stream, (a, 9), (b, 0), 8),
            "8 bytes at offset 9 do not fit in an allocation of 16",
        );
        fails_with(rig.copy(stream, (a, u64::MAX), (b, 0), 2), "do not fit");
        fails_with(rig.copy(stream, (a, 0), (a, 4), 8), "overlaps");
        fails_with(rig.fill(stream, (a, 0), &[0; 4], 1 << 62), "do not fit");
        fails_with(rig.fill(stream, (a, 0), &[], 1), "needs a pattern");
        fails_with(
            rig.host_access(None, a, Access::Update),
            "cannot touch device memory",
        );
        fails_with(
            rig.allocate(stream, MemoryKind::Device, 8, 3, &mut Progress::default()),
            "power of two",
        );
        fails_with(rig.properties(9), "there is no device 9");
        assert_eq!(rig.stats().submissions, 0);
    });
}

#[test]
fn an_impossible_launch_states_the_limit_and_an_empty_one_runs_nothing() {
    with_defaults(&[("ONEAPI_PORTABLE_PROFILE", "iris-xe")], |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        let block = [cell.into(), cell.into(), 1, 1].map(u64::to_ne_bytes);
        let launch = |groups, items| {
            rig.launch(
                stream,
                rig.step,
                Shape::Exact { groups, items },
                block.as_flattened(),
            )
        };
        fails_with(launch([1; 3], [32, 32, 1]), "at most 512 in all");
        fails_with(launch([1; 3], [u64::MAX; 3]), "too large");
        fails_with(launch([1 << 32, 1, 1], [1; 3]), "too many");
        fails_with(
            rig.call(stream, rig.step, [0; 3]),
            "block of 32 bytes, not 24",
        );
        launch([5, 0, 1], [1; 3]).unwrap();
        assert_eq!((rig.read(stream, cell), rig.stats().launches), (0, 0));
    });
}

#[test]
fn bad_modules_and_parameters_are_refused() {
    with_defaults(&[], |rig| {
        fails_with(
            rig.create_module(0, b"not SPIR-V at all, however long."),
            "not a SPIR-V module",
        );
        fails_with(
            rig.create_module(0, &SPIRV[..SPIRV.len() - 1]),
            "not a SPIR-V module",
        );
        fails_with(
            rig.create_module(0, &SPIRV[..SPIRV.len() - 12]),
            "cannot build the module",
        );
        let create = |name, parameters| rig.create_kernel(rig.module, name, parameters, false);
        fails_with(create(c"absent", &STEP), "no kernel named \"absent\"");
        fails_with(
            create(c"step", &STEP[..3]),
            "takes 4 arguments, but its parameters give 3",
        );
        fails_with(
            create(c"step", &[Parameter::Pointer(u32::MAX)]),
            "lies beyond",
        );
    });
}

#[test]
fn a_shutdown_leaves_a_busy_device_alone_and_says_so_each_time() {
    isolated(&[WITHOUT_LOADER], || {
        let rig = std::mem::ManuallyDrop::new(Rig::with(|_| {}));
        let (cell, stream) = (rig.cell(0), rig.stream());
        let gate = rig.gate(stream);
        rig.add(stream, cell, 3);
        assert!(!rig.shutdown(Duration::from_millis(1)));
        fails_with(rig.try_step(stream, cell, cell, 1, 1), "shut down");
        assert!(rig.stats().reserved_bytes > 0);
        assert!(!rig.shutdown(Duration::from_millis(1)));
        gate.open();
        assert!(rig.shutdown(Duration::from_secs(60)));
        assert_eq!(rig.stats().reserved_bytes, 0);
    });
}

#[test]
fn shutdown_leaks_nothing_under_threads_that_go_on_launching_and_waiting() {
    isolated(&[], || {
        let rig = std::mem::ManuallyDrop::new(Rig::with(|_| {}));
        let work = [(); 4].map(|()| (rig.stream(), rig.cell(0)));
        let (rig, under_way) = (&*rig, &std::sync::Barrier::new(work.len() + 1));
        std::thread::scope(|scope| {
            for (stream, cell) in work {
                scope.spawn(move || {
                    let round = || {
                        (0..100).try_for_each(|_| rig.try_step(stream, cell, cell, 1, 1))?;
                        let _guard = rig.enter()?;
                        rig.sync_all(stream)
                    };
                    round().unwrap();
                    under_way.wait();
                    while round().is_ok() {}
                });
            }
            under_way.wait();
            assert!(rig.shutdown(Duration::from_secs(60)));
        });
        assert_eq!(rig.stats().native_events, 0);
    });
}

#[test]
fn a_missing_loader_or_driver_is_explained_and_the_default_device_serves() {
    let start = |configure: fn(&mut Settings)| {
        let mut settings = settings();
        configure(&mut settings);
        Runtime::start(settings, &driver_path())
    };
    isolated(&[("ONEAPI_DEVICE", "intel"), WITHOUT_LOADER], || {
        let absent =
            start(|settings| settings.loader_library = Some("/absent/libze_loader.so.1".into()));
        fails_with(absent.map(drop), "there is no Level Zero loader");
    });
    let refusal = |result| ("ONEAPI_PORTABLE_FAULT", result);
    isolated(
        &[
            refusal("zeInit:1:UNINITIALIZED"),
            ("ONEAPI_DEVICE", "intel"),
        ],
        || {
            fails_with(start(|_| {}).map(drop), "found no working driver");
        },
    );
    // Where another device was chosen, that one is there to serve.
    if is_cpu_chosen() {
        setup("llvm");
    }
    isolated(&[("ONEAPI_DEVICE", "auto"), WITHOUT_LOADER], || {
        let runtime = start(|_| {}).unwrap();
        let on_intel_gpu = runtime
            .properties(0)
            .is_ok_and(|p| p.vendor == 0x8086 && !p.is_cpu);
        assert!(on_intel_gpu || runtime.notes()[0].starts_with("No Intel GPU"));
    });
}
