//! A submission that fails: who hears of it, and what survives.

use oneapi_runtime::*;

use crate::rig::*;

const FIRST_BATCH_FAILS: (&str, &str) = (
    "ONEAPI_PORTABLE_FAULT",
    "zeCommandListImmediateAppendCommandListsExp:1:OUT_OF_DEVICE_MEMORY",
);

#[track_caller]
fn is_the_failure<T: std::fmt::Debug>(result: Result<T>) {
    assert!(matches!(result, Err(Error::Submission(_))), "{result:?}");
}

#[test]
fn a_failed_submission_fails_every_operation_up_to_the_next_synchronisation() {
    with_batching(&[FIRST_BATCH_FAILS], |rig| {
        let (cell, other, stream) = (rig.cell(0), rig.cell(0), rig.stream());
        rig.add(stream, cell, 32);
        is_the_failure(rig.try_step(stream, cell, cell, 1, 1));
        is_the_failure(rig.try_step(stream, other, other, 1, 1));
        is_the_failure(rig.flush(stream));
        is_the_failure(rig.fill(stream, (other, 0), &[1], 8));
        is_the_failure(rig.copy(stream, (other, 0), (cell, 0), 8));
        is_the_failure(rig.write(stream, other, 1));
        is_the_failure(rig.try_read(stream, other));
        is_the_failure(rig.record_event(stream));
        is_the_failure(rig.device_pointer(stream, other));
        is_the_failure(rig.begin_capture(stream));
        is_the_failure(rig.sync(stream));

        // The batch may have run, but never twice.
        let survived = rig.read(stream, cell);
        assert!([1, 33].contains(&survived));
        rig.add(stream, cell, 40);
        assert_eq!(
            [cell, other].map(|cell| rig.read(stream, cell)),
            [survived + 40, 0]
        );
    });
}

#[test]
fn a_failure_within_a_synchronisation_is_reported_by_it_alone() {
    with_batching(&[FIRST_BATCH_FAILS], |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        rig.add(stream, cell, 3);
        is_the_failure(rig.sync(stream));
        rig.sync(stream).unwrap();
    });
}

#[test]
fn the_timers_failure_is_thrown_by_the_next_operation() {
    with_batching(
        &[FIRST_BATCH_FAILS, ("ONEAPI_BATCH_TIMEOUT_US", "1000")],
        |rig| {
            let (cell, stream) = (rig.cell(0), rig.stream());
            let before = rig.stats().submissions;
            rig.add(stream, cell, 2);
            eventually(|| rig.stats().submissions == before + 2);
            is_the_failure(rig.try_step(stream, cell, cell, 1, 1));
            is_the_failure(rig.sync(stream));
            rig.add(stream, cell, 1);
        },
    );
}

#[test]
fn the_memory_of_a_failed_batch_stays_alive_until_a_later_marker() {
    with_batching(&[FIRST_BATCH_FAILS, ("ONEAPI_MEMORY_POOL", "0")], |rig| {
        let (first, stream) = (rig.cell(0), rig.stream());
        let (memory, gate) = (rig.memory(stream, 1000).0, rig.gate(stream));
        rig.add(stream, first, 32);
        is_the_failure(rig.try_step(stream, memory, first, 1, 1));
        rig.free(memory).unwrap();
        rig.trim(0).unwrap();
        assert_eq!(rig.stats().reserved_bytes, 2 * 4096);
        gate.open();
        is_the_failure(rig.sync(stream));
        assert_eq!(rig.stats().reserved_bytes, 4096);
    });
}

#[test]
fn a_stream_that_depends_on_a_failed_batch_does_not_hang() {
    with_batching(&[FIRST_BATCH_FAILS], |rig| {
        let (cell, failing, dependent) = (rig.cell(0), rig.stream(), rig.stream());
        rig.add(failing, cell, 3);
        rig.step(dependent, cell, cell, 0, 9);
        is_the_failure(rig.try_read(dependent, cell));
        assert_eq!(rig.read(dependent, cell), 9);
        is_the_failure(rig.sync(failing));
    });
}

#[test]
fn a_refused_batch_spoils_what_it_would_have_written_and_nothing_else() {
    with_batching(&[FIRST_BATCH_FAILS], |rig| {
        let [early, input, output, derived] = [1, 2, 3, 4].map(|value| rig.cell(value));
        let (failing, other) = (rig.stream(), rig.stream());
        // The first launch goes out directly, and the second in the batch.
        rig.add(failing, early, 1);
        rig.step(failing, output, input, 1, 0);
        is_the_failure(rig.sync(failing));
        assert_eq!([early, input].map(|cell| rig.read(other, cell)), [2, 2]);
        rig.step(other, derived, output, 0, 9);
        is_the_failure(rig.try_read(other, derived));
        assert_eq!(
            [failing, other].map(|stream| rig.read(stream, derived)),
            [9, 9]
        );
    });
}

#[test]
fn the_steps_of_a_graph_after_a_refused_one_are_spoiled_too() {
    let fault = (
        "ONEAPI_PORTABLE_FAULT",
        "zeCommandListAppendLaunchKernel:2:OUT_OF_HOST_MEMORY",
    );
    with_defaults(&[fault], |rig| {
        let (cells, queue) = (
            [0; 3].map(|value| rig.cell(value)),
            rig.stream_of(StreamKind::Queue),
        );
        rig.begin_capture(queue).unwrap();
        cells.iter().for_each(|&cell| rig.add(queue, cell, 1));
        let graph = rig.end_capture(queue).unwrap();
        is_the_failure(rig.replay(queue, graph));
        assert_eq!(rig.read(rig.stream(), cells[0]), 1);
        is_the_failure(rig.try_read(rig.stream(), cells[1]));
        is_the_failure(rig.try_read(rig.stream(), cells[2]));
    });
}

#[test]
fn a_finished_tasks_failure_is_reported_once() {
    with_batching(&[FIRST_BATCH_FAILS], |rig| {
        let (cell, own, finished) = (rig.cell(0), rig.stream(), rig.stream());
        rig.add(finished, cell, 3);
        rig.finish(finished);
        is_the_failure(rig.sync_all(own));
        rig.sync_all(own).unwrap();
    });
}

#[test]
fn launches_recorded_before_a_failed_one_still_run() {
    let fault = (
        "ONEAPI_PORTABLE_FAULT",
        "zeCommandListAppendLaunchKernel:5:OUT_OF_HOST_MEMORY",
    );
    with_batching(&[fault], |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        rig.add(stream, cell, 4);
        is_the_failure(rig.try_step(stream, cell, cell, 1, 0));
        is_the_failure(rig.sync(stream));
        assert_eq!(rig.read(stream, cell), 4);
    });
}

#[test]
fn ownership_stays_put_when_the_wait_for_it_fails() {
    // Barriers: the cell's marker, the gate's two, the owner's marker, and then the wait.
    let fault = (
        "ONEAPI_PORTABLE_FAULT",
        "zeCommandListAppendBarrier:5:OUT_OF_HOST_MEMORY",
    );
    with_batching(&[fault], |rig| {
        let (cell, owner, taker) = (rig.cell(0), rig.stream(), rig.stream());
        let gate = rig.gate(owner);
        rig.add(owner, cell, 1);
        is_the_failure(rig.try_step(taker, cell, cell, 10, 0));
        is_the_failure(rig.sync(taker));
        rig.step(taker, cell, cell, 10, 0);
        assert!(rig.is_stream_held(taker));
        gate.open();
        assert_eq!(rig.read(taker, cell), 10);
    });
}

#[test]
fn after_device_loss_every_call_says_so() {
    let fault = (
        "ONEAPI_PORTABLE_FAULT",
        "zeCommandListAppendLaunchKernel:3:DEVICE_LOST",
    );
    with_batching(&[fault], |rig| {
        let (cell, stream, other) = (rig.cell_of(MemoryKind::Host, 0), rig.stream(), rig.stream());
        rig.add(stream, cell, 2);
        for result in [
            rig.try_step(stream, cell, cell, 1, 1),
            rig.try_step(other, cell, cell, 1, 1),
            rig.sync(other),
            rig.sync(stream),
            rig.try_read(other, cell).map(drop),
            rig.host_access(None, cell, Access::Update).map(drop),
            rig.try_memory(other, MemoryKind::Device, 8).map(drop),
            rig.create_stream(0, StreamKind::InOrder, Priority::Low)
                .map(drop),
            rig.create_module(0, &SPIRV).map(drop),
        ] {
            assert_eq!(result, Err(Error::DeviceLost));
        }
        rig.free(cell).unwrap();
    });
}
