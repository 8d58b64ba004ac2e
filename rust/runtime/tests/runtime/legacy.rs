//! Order and the reuse of events on a driver with no in-order lists.

use oneapi_testkit::isolated;

use crate::rig::*;

const LEVELS: [(&str, &str); 3] = [
    ("ONEAPI_EVENT_REUSE", "0"),
    ("ONEAPI_EVENT_REUSE", "1"),
    ("ONEAPI_EVENT_REUSE", "2"),
];
/// Two banks of links, and a mark for each growth of the backlog by a quarter.
const HANDFUL: u64 = 48;

#[test]
fn results_are_the_same_at_every_level_of_reuse() {
    for level in LEVELS {
        in_all_settings(&[LEGACY, level], |rig| {
            let (x, first, second) = (rig.cell(0), rig.stream(), rig.stream());
            let (gate, mut expected) = (rig.gate(first), 0u64);
            for i in 0..300 {
                let stream = if i % 70 < 50 { first } else { second };
                rig.step(stream, x, x, 3, i);
                expected = expected.wrapping_mul(3).wrapping_add(i);
                if i % 11 == 0 {
                    rig.destroy_event(rig.record_event(stream).unwrap())
                        .unwrap();
                }
            }
            gate.open();
            assert_eq!(rig.read(first, x), expected);
        });
    }
}

/// The events alive after 5,000 launches behind a gate, at each level.
fn check_events_behind_a_gate(record: bool, few: [bool; 3]) {
    for (level, few) in LEVELS.into_iter().zip(few) {
        with_defaults(&[NULL_DEVICE, LEGACY, level], |rig| {
            let (cell, stream) = (rig.cell(0), rig.stream());
            rig.gate(stream);
            for _ in 0..5_000 {
                rig.add(stream, cell, 1);
                if record {
                    rig.destroy_event(rig.record_event(stream).unwrap())
                        .unwrap();
                }
            }
            let events = rig.stats().native_events;
            assert!(
                if few {
                    events <= HANDFUL
                } else {
                    events >= 5_000
                },
                "{events}"
            );
        });
    }
}

#[test]
fn events_that_nobody_asked_for_are_reused_from_level_1() {
    check_events_behind_a_gate(false, [false, true, true]);
}

#[test]
fn recorded_and_dropped_events_are_reused_at_level_2() {
    check_events_behind_a_gate(true, [false, false, true]);
}

#[test]
fn a_hundred_thousand_launches_need_a_handful_of_events() {
    for level in &LEVELS[1..] {
        with_defaults(&[NULL_DEVICE, LEGACY, *level], |rig| {
            let (cell, stream) = (rig.cell(0), rig.stream());
            for _ in 0..4 {
                let gate = rig.gate(stream);
                rig.add(stream, cell, 25_000);
                assert!(rig.stats().native_events <= HANDFUL);
                gate.open();
                rig.sync(stream).unwrap();
            }
        });
    }
}

#[test]
fn the_host_and_other_streams_never_see_an_old_signal() {
    with_defaults(&[LEGACY], |rig| {
        let (cell, stream, other) = (rig.cell(0), rig.stream(), rig.stream());
        rig.add(stream, cell, 50);
        rig.sync(stream).unwrap();
        let gate = rig.gate(stream);
        rig.add(stream, cell, 50);
        let event = rig.record_event(stream).unwrap();
        rig.add(stream, cell, 50);
        rig.wait_event(other, event).unwrap();
        assert!(rig.is_held(|_| rig.synchronize_event(event, None)));
        assert!(rig.is_stream_held(other));
        gate.open();
        assert_eq!(rig.read(other, cell), 150);
    });
}

#[test]
fn the_chain_starts_again_after_a_failed_append() {
    for call in [
        "zeCommandListAppendLaunchKernel:12",
        "zeCommandListAppendEventReset:3",
    ] {
        let fault = format!("{call}:OUT_OF_HOST_MEMORY");
        isolated(&[LEGACY, ("ONEAPI_PORTABLE_FAULT", &fault)], || {
            let rig = Rig::with(|_| {});
            let (x, stream) = (rig.cell(0), rig.stream());
            let sound = (0..).take_while(|_| rig.try_step(stream, x, x, 1, 0).is_ok());
            assert!(sound.count() < 12);
            fails_with(rig.sync(stream), "could not be submitted");
            (0..40).for_each(|_| rig.step(stream, x, x, 2, 1));
            assert_eq!(rig.read(stream, x), (1 << 40) - 1);
        });
    }
}
