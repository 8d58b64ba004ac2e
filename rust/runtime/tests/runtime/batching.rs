//! When launches are recorded, and when they are submitted.

use std::time::Duration;

use oneapi_runtime::*;
use oneapi_testkit::{allocations, isolated};

use crate::rig::*;

/// Adds one in a direct launch, and three in recorded ones.
fn open_a_batch(rig: &Rig, stream: StreamId, cell: MemoryId) {
    assert_eq!(rig.submissions_of(|| rig.add(stream, cell, 4)), 1);
}

#[test]
fn dependent_launches_run_in_order() {
    in_all_settings(&[], |rig| {
        for kind in [
            StreamKind::InOrder,
            StreamKind::Unordered,
            StreamKind::Queue,
        ] {
            let (x, stream) = (rig.cell(0), rig.stream_of(kind));
            (0..40).for_each(|_| rig.step(stream, x, x, 2, 1));
            assert_eq!(rig.read(stream, x), (1 << 40) - 1);
        }
    });
}

#[test]
fn launches_go_out_in_batches_of_32_after_a_direct_first() {
    with_batching(&[NULL_DEVICE], |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        for _ in 0..2 {
            let counts = [1, 31, 1, 3168].map(|n| rig.submissions_of(|| rig.add(stream, cell, n)));
            assert_eq!(counts, [1, 0, 1, 99]);
            rig.sync(stream).unwrap();
        }
        assert_eq!(rig.stats().launches, 2 * 3201);
    });
}

#[test]
fn a_stream_that_waits_often_starts_each_run_with_half_batches() {
    with_batching(&[NULL_DEVICE], |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        let run = |launches: u64| {
            let submissions = rig.submissions_of(|| rig.add(stream, cell, 1 + launches));
            // A wait with nothing to wait for says nothing about the runs.
            (0..2).for_each(|_| rig.sync(stream).unwrap());
            submissions - 1
        };
        assert_eq!([64, 64, 64, 64].map(run), [2, 2, 4, 4]);
        assert_eq!([112 + 320, 320, 64, 64].map(run), [7 + 10, 10, 2, 4]);
    });
}

#[test]
fn a_launch_allocates_nothing() {
    in_all_settings(&[NULL_DEVICE], |rig| {
        let (a, b, stream) = (rig.cell(0), rig.cell(0), rig.stream());
        let launches = || (0..1000).for_each(|i| rig.try_step(stream, a, b, i, 1).unwrap());
        launches();
        assert_eq!(allocations(launches), 0);
    });
}

#[test]
fn whatever_needs_the_work_submits_the_batch() {
    type Trigger = fn(&Rig, StreamId, MemoryId);
    let triggers: [(&str, Trigger); 9] = [
        ("flush", |rig, s, _| rig.flush(s).unwrap()),
        ("synchronize", |rig, s, _| rig.sync(s).unwrap()),
        ("upload", |rig, s, _| rig.write(s, rig.cell(0), 1).unwrap()),
        ("event", |rig, s, _| _ = rig.record_event(s).unwrap()),
        ("pointer", |rig, s, c| _ = rig.device_pointer(s, c).unwrap()),
        ("capture", |rig, s, _| rig.begin_capture(s).unwrap()),
        ("host access", |rig, _, c| {
            _ = rig
                .block_on(|_| rig.host_access(None, c, Access::Update))
                .unwrap()
        }),
        ("another stream", |rig, _, c| {
            rig.step(rig.stream(), c, c, 1, 0)
        }),
        ("destruction", |rig, s, _| rig.destroy_stream(s).unwrap()),
    ];
    with_batching(&[], |rig| {
        for (name, trigger) in triggers {
            println!("{name}");
            let (cell, stream) = (rig.cell_of(MemoryKind::Host, 0), rig.stream());
            let word = spy_on(rig, cell);
            open_a_batch(rig, stream, cell);
            trigger(rig, stream, cell);
            eventually(|| word() == 4);
        }
    });
}

/// Reads a host cell behind the runtime's back, so that looking submits nothing.
fn spy_on(rig: &Rig, cell: MemoryId) -> impl Fn() -> u64 + use<> {
    let address = rig.host_access(None, cell, Access::Update).unwrap();
    // SAFETY: the cell lives as long as the rig.
    move || unsafe { (address.0 as *const u64).read_volatile() }
}

#[test]
fn with_all_8_batches_executing_launches_go_out_directly() {
    with_batching(&[], |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        let gate = rig.gate(stream);
        assert_eq!(
            rig.submissions_of(|| rig.add(stream, cell, 1 + 8 * 32)),
            1 + 8
        );
        assert_eq!(rig.submissions_of(|| rig.add(stream, cell, 100)), 100);
        gate.open();
        assert_eq!(rig.read(stream, cell), 357);
        assert_eq!(rig.submissions_of(|| rig.add(stream, cell, 33)), 2);
    });
}

#[test]
fn only_a_very_long_backlog_makes_a_launch_wait() {
    in_all_settings(&[NULL_DEVICE], |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        let gate = rig.gate(stream);
        rig.add(stream, cell, 32_000);
        let accepted = (0..).take_while(|_| rig.try_step(stream, cell, cell, 1, 1).is_ok());
        let launches = 32_000 + accepted.count() as u64;
        assert!(launches <= 32_768);
        assert!(rig.is_held(|_| rig.try_step(stream, cell, cell, 1, 1)));
        assert_eq!(rig.stats().launches, launches);
        gate.open();
        rig.step(stream, cell, cell, 1, 1);
    });
}

#[test]
fn a_hundred_thousand_launches_all_run_with_few_events() {
    with_batching(&[], |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        (0..100_000).for_each(|_| rig.step(stream, cell, cell, 1, 1));
        assert!(rig.stats().native_events <= 32_768 / 32 + 64);
        assert_eq!(rig.read(stream, cell), 100_000);
    });
}

#[test]
fn the_timer_submits_an_idle_batch_and_then_sleeps() {
    with_batching(&[("ONEAPI_BATCH_TIMEOUT_US", "1000")], |rig| {
        let (cell, stream) = (rig.cell_of(MemoryKind::Host, 0), rig.stream());
        let word = spy_on(rig, cell);
        for total in [4, 8] {
            rig.add(stream, cell, 4);
            eventually(|| word() == total);
        }
        eventually(|| {
            let before = sleeps_of("oneapi-timer");
            std::thread::sleep(Duration::from_millis(50));
            sleeps_of("oneapi-timer") == before && before > 0
        });
    });
}

#[test]
fn nothing_is_batched_where_it_must_not_be() {
    let each_launch_is_submitted = |rig: &Rig, kind| {
        let (cell, stream) = (rig.cell(0), rig.stream_of(kind));
        for _ in 0..40 {
            assert!(rig.submissions_of(|| rig.step(stream, cell, cell, 1, 1)) >= 1);
        }
        assert_eq!(rig.read(stream, cell), 40);
    };
    for setting in [
        ("ONEAPI_PORTABLE_PROFILE", "no-batching"),
        ("ONEAPI_COMMAND_BATCHING", "0"),
        ("ONEAPI_SYNC_EACH_SUBMISSION", "1"),
    ] {
        with_batching(&[setting], |rig| {
            each_launch_is_submitted(rig, StreamKind::InOrder)
        });
    }
    with_batching(&[], |rig| each_launch_is_submitted(rig, StreamKind::Queue));
}

#[test]
fn turning_batching_off_keeps_the_order_of_recorded_launches() {
    with_batching(&[], |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        open_a_batch(rig, stream, cell);
        rig.set_batching(false);
        assert_eq!(
            rig.submissions_of(|| rig.step(stream, cell, cell, 10, 0)),
            2
        );
        assert_eq!(rig.read(stream, cell), 40);
    });
}

#[test]
fn a_synchronous_stream_has_one_operation_in_flight() {
    isolated(&[NULL_DEVICE], || {
        let rig = Rig::with(|settings| settings.sync_each_submission = true);
        let (cell, stream) = (rig.cell(0), rig.stream());
        rig.gate(stream);
        assert!(rig.is_held(|_| rig.try_step(stream, cell, cell, 1, 1)));
    });
}
