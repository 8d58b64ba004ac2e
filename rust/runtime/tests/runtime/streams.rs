//! Events, synchronising, unordered streams, and what becomes of a finished task's stream.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use oneapi_runtime::*;

use crate::rig::*;

#[test]
fn an_event_orders_a_stream_after_earlier_work_but_not_later() {
    in_all_settings(&[], |rig| {
        let (cell, parent, child) = (rig.cell(0), rig.stream(), rig.stream());
        let first = rig.gate(parent);
        rig.add(parent, cell, 3);
        let event = rig.record_event(parent).unwrap();
        rig.gate(parent);
        rig.wait_event(child, event).unwrap();
        assert!(rig.is_stream_held(child));
        assert!(rig.is_held(|_| rig.synchronize_event(event, None)));
        first.open();
        rig.step(child, cell, cell, 10, 0);
        assert_eq!(rig.read(child, cell), 30);
        rig.synchronize_event(event, None).unwrap();
        assert!(rig.is_stream_held(parent));
    });
}

#[test]
fn an_event_outlives_its_stream_and_a_wait_outlives_its_event() {
    in_all_settings(&[], |rig| {
        let (first, second) = (rig.stream(), rig.stream());
        let gate = rig.gate(first);
        let event = rig.record_event(first).unwrap();
        rig.destroy_stream(first).unwrap();
        rig.wait_event(second, event).unwrap();
        rig.destroy_event(event).unwrap();
        assert!(rig.is_stream_held(second));
        gate.open();
        rig.sync(second).unwrap();
    });
}

#[test]
fn synchronising_waits_for_leftovers_but_for_no_other_stream() {
    in_all_settings(&[], |rig| {
        let cell = rig.cell_of(MemoryKind::Host, 0);
        let [own, unrelated, finished] = [(); 3].map(|()| rig.stream());
        rig.gate(unrelated);
        let gate = rig.gate(finished);
        rig.add(finished, cell, 3);
        rig.sync_all(own).unwrap();
        rig.finish(finished);
        rig.sync(own).unwrap();
        assert!(rig.is_held(|progress| rig.synchronize(own, Wait::AndLeftovers, own, progress)));
        gate.open();
        rig.sync_all(own).unwrap();
        rig.host_access(None, cell, Access::Update).unwrap();
    });
}

#[test]
fn leftovers_on_a_shared_stream_end_where_the_finished_task_stopped() {
    in_all_settings(&[], |rig| {
        let (cell, own, shared) = (rig.cell_of(MemoryKind::Host, 0), rig.stream(), rig.stream());
        rig.add(shared, cell, 3);
        let position = rig.position(shared).unwrap();
        rig.gate(shared);
        rig.leave(shared, position).unwrap();
        rig.sync_all(own).unwrap();
        rig.host_access(None, cell, Access::Update).unwrap();
    });
}

#[test]
fn synchronising_does_not_chase_work_that_comes_later() {
    in_all_settings(&[], |rig| {
        let (stream, mut progress) = (rig.stream(), Progress::default());
        let gate = rig.gate(stream);
        let Err(Error::WouldBlock(point)) =
            rig.synchronize(stream, Wait::Stream, stream, &mut progress)
        else {
            panic!("the gate is closed");
        };
        rig.gate(stream);
        gate.open();
        assert!(rig.wait(point, Duration::MAX).unwrap());
        rig.synchronize(stream, Wait::Stream, stream, &mut progress)
            .unwrap();
    });
}

#[test]
fn short_tasks_reuse_drained_streams() {
    in_all_settings(&[NULL_DEVICE], |rig| {
        let cell = rig.cell(0);
        for _ in 0..5_000 {
            let stream = rig.stream();
            rig.add(stream, cell, 2);
            rig.finish(stream);
        }
        let stats = rig.stats();
        assert!(
            stats.native_lists <= 2 && stats.native_events <= 4,
            "{stats:?}"
        );
        assert_eq!(stats.launches, 10_000);
    });
}

#[test]
fn a_stream_that_is_still_at_work_is_not_reused() {
    in_all_settings(&[], |rig| {
        let busy = rig.stream();
        rig.gate(busy);
        rig.destroy_stream(busy).unwrap();
        rig.sync(rig.stream()).unwrap();
    });
}

#[test]
fn very_many_finished_streams_at_work_make_a_new_one_wait_and_are_closed_later() {
    in_all_settings(&[NULL_DEVICE], |rig| {
        let (cell, held) = (rig.cell(0), rig.stream());
        let gate = rig.gate(held);
        rig.add(held, cell, 1);
        let create = || rig.create_stream(0, StreamKind::InOrder, Priority::Normal);
        for _ in 0..1024 {
            let stream = create().unwrap();
            rig.add(stream, cell, 1);
            rig.finish(stream);
        }
        assert!(rig.is_held(|_| create()));
        gate.open();
        rig.sync_all(held).unwrap();
        assert_eq!(rig.stats().native_lists, 1 + 64);
        assert_eq!(rig.stats().launches, 1025);
    });
}

#[test]
fn an_unordered_stream_runs_independent_work_past_a_held_lane() {
    in_all_settings(&[], |rig| {
        let (stuck, free, held) = (rig.cell(0), rig.cell(0), rig.stream());
        let (stream, gate) = (rig.stream_of(StreamKind::Unordered), rig.gate(held));
        rig.add(held, stuck, 1);
        rig.add(stream, stuck, 2);
        rig.add(stream, free, 5);
        assert_eq!(rig.read(stream, free), 5);
        rig.step(stream, free, stuck, 10, 0);
        gate.open();
        assert_eq!(rig.read(stream, free), 30);
    });
}

#[test]
fn an_event_reaches_every_lane_of_an_unordered_stream() {
    in_all_settings(&[], |rig| {
        let cells = [(); 6].map(|()| rig.cell_of(MemoryKind::Host, 0));
        let (held, stream) = (rig.stream(), rig.stream_of(StreamKind::Unordered));
        rig.gate(held);
        rig.wait_event(stream, rig.record_event(held).unwrap())
            .unwrap();
        for cell in cells {
            rig.add(stream, cell, 1);
            assert!(rig.is_held(|_| rig.host_access(None, cell, Access::Update)));
        }
    });
}

#[test]
fn a_callback_comes_when_its_work_is_done_whatever_others_wait_for() {
    in_all_settings(&[], |rig| {
        let (wake, woken) = mpsc::channel();
        let gates = ["first", "second"].map(|name| {
            let (stream, wake) = (rig.stream(), wake.clone());
            let gate = rig.gate(stream);
            let Err(Error::WouldBlock(point)) =
                rig.synchronize_event(rig.record_event(stream).unwrap(), None)
            else {
                panic!("the gate is closed");
            };
            rig.runtime
                .notify(point, move || wake.send(name).unwrap())
                .unwrap();
            gate
        });
        gates[1].open();
        assert_eq!(woken.recv().unwrap(), "second");
        assert!(woken.try_recv().is_err());
        gates[0].open();
        assert_eq!(woken.recv().unwrap(), "first");
    });
}

#[test]
fn a_long_wait_is_looked_at_ever_more_rarely() {
    with_defaults(&[NULL_DEVICE], |rig| {
        let stream = rig.stream();
        rig.gate(stream);
        let Err(Error::WouldBlock(point)) =
            rig.synchronize_event(rig.record_event(stream).unwrap(), None)
        else {
            panic!("the gate is closed");
        };
        rig.runtime.notify(point, || {}).unwrap();
        eventually(|| sleeps_of("oneapi-waiter") > 0);
        std::thread::sleep(Duration::from_millis(100));
        let (start, before) = (Instant::now(), sleeps_of("oneapi-waiter"));
        std::thread::sleep(Duration::from_millis(100));
        let looks = sleeps_of("oneapi-waiter") - before;
        // A slow machine only makes the looks fewer.
        assert!(
            u128::from(looks) <= start.elapsed().as_millis() + 150,
            "{looks}"
        );
    });
}
