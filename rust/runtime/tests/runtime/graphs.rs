//! Capturing and replaying.

use oneapi_runtime::*;

use crate::kernels::launch_distinct_kernels;
use crate::rig::*;

fn capture(rig: &Rig, stream: StreamId, work: impl FnOnce()) -> GraphId {
    rig.begin_capture(stream).unwrap();
    work();
    rig.end_capture(stream).unwrap()
}

#[test]
fn a_capture_runs_nothing_and_replays_go_back_to_back() {
    let test = |rig: &Rig| {
        for kind in [
            StreamKind::InOrder,
            StreamKind::Unordered,
            StreamKind::Queue,
        ] {
            let ([x, y, z], stream) = ([1, 0, 0].map(|v| rig.cell(v)), rig.stream_of(kind));
            let graph = capture(rig, stream, || {
                rig.step(stream, x, x, 2, 0);
                rig.copy(stream, (y, 0), (x, 0), 8).unwrap();
                rig.write(stream, z, 0x0500).unwrap();
                rig.fill(stream, (z, 0), &[7], 1).unwrap();
            });
            assert_eq!([x, y, z].map(|cell| rig.read(stream, cell)), [1, 0, 0]);
            let gate = rig.gate(stream);
            (0..20).for_each(|_| rig.replay(stream, graph).unwrap());
            gate.open();
            assert_eq!(
                [x, y, z].map(|cell| rig.read(stream, cell)),
                [1 << 20, 1 << 20, 0x0507]
            );
        }
    };
    in_all_settings(&[], test);
    in_all_settings(&[LEGACY], test);
}

#[test]
fn a_replay_is_one_submission() {
    in_all_settings(&[NULL_DEVICE], |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        let graph = capture(rig, stream, || rig.add(stream, cell, 100));
        assert_eq!(rig.stats().launches, 0);
        assert_eq!(
            rig.submissions_of(|| (0..3).for_each(|_| rig.replay(stream, graph).unwrap())),
            3
        );
        assert_eq!(rig.stats().launches, 300);
    });
}

#[test]
fn a_replay_takes_part_in_ownership_and_a_capture_does_not() {
    in_all_settings(&[], |rig| {
        let (cell, [held, stream, after]) = (rig.cell(0), [(); 3].map(|()| rig.stream()));
        let gate = rig.gate(held);
        rig.add(held, cell, 3);
        let graph = capture(rig, stream, || rig.step(stream, cell, cell, 10, 0));
        rig.sync(stream).unwrap();
        rig.replay(stream, graph).unwrap();
        rig.add(after, cell, 1);
        rig.replay(after, graph).unwrap();
        assert!(rig.is_stream_held(after));
        gate.open();
        assert_eq!(rig.read(after, cell), 310);
    });
}

#[test]
fn streams_fork_from_a_capture_and_join_it_through_events() {
    in_all_settings(&[], |rig| {
        let (x, y, origin, fork) = (rig.cell(0), rig.cell(0), rig.stream(), rig.stream());
        let mut forked = None;
        let graph = capture(rig, origin, || {
            rig.add(origin, x, 2);
            let event = *forked.insert(rig.record_event(origin).unwrap());
            rig.wait_event(fork, event).unwrap();
            rig.step(fork, y, x, 10, 0);
            fails_with(rig.end_capture(fork), "did not begin");
            rig.wait_event(origin, rig.record_event(fork).unwrap())
                .unwrap();
            rig.step(origin, x, y, 1, 1);
        });
        assert_eq!(rig.read(fork, y), 0);
        rig.replay(origin, graph).unwrap();
        assert_eq!(rig.read(fork, x), 21);
        fails_with(rig.wait_event(fork, forked.unwrap()), "within that capture");
    });
}

#[test]
fn a_replay_comes_after_running_work_that_its_capture_waited_for() {
    in_all_settings(&[], |rig| {
        let (cell, held, stream) = (rig.cell(0), rig.stream(), rig.stream());
        rig.gate(held);
        let event = rig.record_event(held).unwrap();
        let graph = capture(rig, stream, || {
            rig.wait_event(stream, event).unwrap();
            rig.add(stream, cell, 1);
        });
        rig.replay(stream, graph).unwrap();
        assert!(rig.is_stream_held(stream));
    });
}

#[test]
fn a_graph_keeps_its_memory_and_kernels_and_a_replay_keeps_its_graph() {
    in_all_settings(&[], |rig| {
        let (source, result, stream) = (rig.cell(21), rig.cell(0), rig.stream());
        let graph = capture(rig, stream, || rig.step(stream, result, source, 2, 0));
        let both = rig.stats().used_bytes;
        rig.free(source).unwrap();
        fails_with(rig.free(source), "already freed");
        rig.destroy_kernel(rig.step).unwrap();
        rig.destroy_module(rig.module).unwrap();
        rig.cell(99);

        let gate = rig.gate(stream);
        rig.replay(stream, graph).unwrap();
        rig.destroy_graph(graph).unwrap();
        assert_eq!(rig.stats().used_bytes, both);
        gate.open();
        assert_eq!(rig.read(stream, result), 42);
    });
}

#[test]
fn a_capture_neither_waits_for_nor_releases_10_000_pending_kernels() {
    in_all_settings(&[], |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        let gate = rig.gate(stream);
        let pending = launch_distinct_kernels(rig, stream, cell, 10_000);
        let graph = capture(rig, stream, || {
            let captured = launch_distinct_kernels(rig, stream, cell, 5);
            (pending.iter().chain(&captured))
                .for_each(|&kernel| rig.destroy_kernel(kernel).unwrap());
        });
        assert_eq!(rig.stats().retained_kernels, 10_000);
        rig.replay(stream, graph).unwrap();
        gate.open();
        rig.sync(stream).unwrap();
        assert_eq!(rig.stats().retained_kernels, 0);
        rig.replay(stream, graph).unwrap();
        assert_eq!(rig.read(stream, cell), 10_010);
    });
}

#[test]
fn waiting_in_a_capture_is_an_error_that_leaves_the_stream_usable() {
    in_all_settings(&[], |rig| {
        let (cell, stream) = (rig.cell_of(MemoryKind::Shared, 0), rig.stream());
        let empty = capture(rig, stream, || {});
        let graph = capture(rig, stream, || {
            rig.add(stream, cell, 1);
            fails_with(
                rig.sync(stream),
                "a capture records work without running it",
            );
            fails_with(rig.try_read(stream, cell), "a capture records");
            fails_with(
                rig.host_access(Some(stream), cell, Access::Update),
                "a capture records",
            );
            fails_with(rig.begin_capture(stream), "already in a capture");
            fails_with(rig.replay(stream, empty), "inside a capture");
            fails_with(rig.lend(stream), "a capture cannot record");
            rig.add(stream, cell, 1);
        });
        [empty, graph]
            .into_iter()
            .for_each(|graph| rig.replay(stream, graph).unwrap());
        assert_eq!(rig.read(stream, cell), 2);
    });
}

#[test]
fn a_replayed_kernel_faults_on_the_stream_that_replays_it() {
    in_all_settings(&[], |rig| {
        let fail = rig.kernel(c"fail", &[Parameter::Fault, word(0)]);
        let streams = [rig.stream(), rig.stream()];
        let graph = capture(rig, streams[0], || rig.call(streams[0], fail, [3]).unwrap());
        for stream in streams {
            rig.replay(stream, graph).unwrap();
            assert_eq!(rig.sync(stream), Err(Error::KernelFault(3)));
        }
    });
}
