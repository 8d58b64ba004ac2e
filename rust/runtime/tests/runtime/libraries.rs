//! A library's call as an operation: on the portable driver, which calls back, and on one like Intel's.

use std::sync::Arc;

use level_zero_sys::*;
use oneapi_runtime::*;

use crate::rig::*;

const CPU: (&str, &str) = ("ONEAPI_DEVICE", "cpu");
const DISCRETE: (&str, &str) = ("ONEAPI_PORTABLE_PROFILE", "discrete");
const KINDS: [StreamKind; 3] = [
    StreamKind::InOrder,
    StreamKind::Unordered,
    StreamKind::Queue,
];

fn on_each_driver(test: impl Fn(&Rig)) {
    with_defaults(&[CPU], &test);
    with_defaults(&[CPU, LEGACY], &test);
    with_defaults(&[CPU, DISCRETE], &test);
}

fn argument(memory: MemoryId, access: Access) -> Argument {
    Argument {
        memory,
        offset: 0,
        bytes: 8,
        access,
    }
}

/// Copies one word in the way that a library for the destination would.
fn copy_word(api: &Api, destination: Destination, to: Address, from: Address) {
    let (to, from) = (to.0 as *mut u64, from.0 as *const u64);
    let Destination::LevelZero(native) = destination else {
        // SAFETY: on the CPU, the call's arguments are in the host's reach.
        return unsafe { to.write(from.read()) };
    };
    let (mut list, none) = (ze_command_list_handle_t(native.list), Default::default());
    // SAFETY: the handles are lent to the call. The list that it makes for a queue has run before it goes.
    unsafe {
        if list.is_null() {
            let (context, device) = (
                ze_context_handle_t(native.context),
                ze_device_handle_t(native.device),
            );
            succeeds((api.zeCommandListCreate)(
                context,
                device,
                &Default::default(),
                &mut list,
            ));
        }
        succeeds((api.zeCommandListAppendMemoryCopy)(
            list,
            to.cast(),
            from.cast(),
            8,
            none,
            0,
            std::ptr::null(),
        ));
        if !native.queue.is_null() {
            succeeds((api.zeCommandListClose)(list));
            let queue = ze_command_queue_handle_t(native.queue);
            succeeds((api.zeCommandQueueExecuteCommandLists)(
                queue,
                1,
                &list,
                Default::default(),
            ));
            succeeds((api.zeCommandQueueSynchronize)(queue, u64::MAX));
            succeeds((api.zeCommandListDestroy)(list));
        }
    }
}

/// One try at a call of `routine` that reads `from` and replaces `to`.
fn try_call(
    rig: &Rig,
    stream: StreamId,
    [to, from]: [MemoryId; 2],
    waits: bool,
    routine: Box<RoutineFn>,
) -> Result {
    let arguments = &[
        argument(to, Access::Overwrite),
        argument(from, Access::Read),
    ];
    let call = Call {
        name: c"[test]",
        arguments,
        workspace: 1 << 20,
        waits,
        routine,
    };
    rig.runtime.call(stream, call, &mut Progress::default())
}

fn copier(rig: &Rig) -> Box<RoutineFn> {
    let api = rig.api();
    Box::new(move |destination, addresses| {
        assert_eq!(addresses[2].0 % 256, 0);
        copy_word(&api, destination, addresses[0], addresses[1]);
        Ok(())
    })
}

#[track_caller]
fn copy(rig: &Rig, stream: StreamId, to: MemoryId, from: MemoryId) {
    rig.block_on(|_| try_call(rig, stream, [to, from], false, copier(rig)))
        .unwrap();
}

#[test]
fn a_call_comes_between_the_launches_around_it_and_the_host_goes_on() {
    on_each_driver(|rig| {
        let ([x, y], first, second) = ([0, 0].map(|v| rig.cell(v)), rig.stream(), rig.stream());
        let gate = rig.gate(first);
        rig.add(first, x, 5);
        try_call(rig, second, [y, x], false, copier(rig)).unwrap();
        rig.add(first, x, 2);
        rig.add(second, y, 10);
        try_call(rig, second, [x, y], false, copier(rig)).unwrap();
        assert!(rig.is_stream_held(second));
        gate.open();
        assert_eq!([x, y].map(|cell| rig.read(first, cell)), [15, 15]);
    });
}

#[test]
fn a_captured_call_runs_at_each_replay_and_goes_with_its_graph() {
    on_each_driver(|rig| {
        for kind in KINDS {
            let ([x, y], stream) = ([1, 0].map(|v| rig.cell(v)), rig.stream_of(kind));
            let (used, plan, copy) = (rig.stats().used_bytes, Arc::new(()), copier(rig));
            let owned = plan.clone();
            let routine: Box<RoutineFn> = Box::new(move |destination, addresses| {
                assert!(Arc::strong_count(&owned) > 1);
                copy(destination, addresses)
            });
            rig.begin_capture(stream).unwrap();
            try_call(rig, stream, [y, x], false, routine).unwrap();
            rig.step(stream, x, y, 3, 0);
            let graph = rig.end_capture(stream).unwrap();
            assert_eq!(rig.read(stream, y), 0);
            assert_eq!(rig.stats().used_bytes, used + (1 << 20));
            (0..4).for_each(|_| rig.block_on(|_| rig.replay(stream, graph)).unwrap());
            rig.destroy_graph(graph).unwrap();
            assert_eq!([x, y].map(|cell| rig.read(stream, cell)), [81, 27]);
            rig.sync(stream).unwrap();
            assert_eq!(
                (Arc::strong_count(&plan), rig.stats().used_bytes),
                (1, used)
            );
        }
    });
}

#[test]
fn a_failed_call_spoils_what_it_writes_and_a_spoiled_argument_passes_through_one() {
    on_each_driver(|rig| {
        for kind in KINDS {
            let ([x, y, z], own) = ([1, 2, 3].map(|v| rig.cell(v)), rig.stream_of(kind));
            let failure = Error::Library("[test] failed: no luck".into());
            try_call(
                rig,
                own,
                [y, x],
                false,
                Box::new(|_, _| Err("no luck".into())),
            )
            .unwrap();
            copy(rig, own, z, y);
            assert_eq!(rig.try_read(rig.stream(), x), Ok(1));
            assert_eq!(rig.try_read(rig.stream(), z), Err(failure.clone()));
            assert_eq!(rig.sync(own), Err(failure));

            copy(rig, own, y, x);
            assert_eq!(rig.try_read(rig.stream(), y), Ok(1));
            rig.risk(own, x, x, 77);
            copy(rig, own, y, x);
            assert_eq!(rig.try_read(rig.stream(), y), Err(Error::KernelFault(77)));
            assert_eq!(rig.sync(own), Err(Error::KernelFault(77)));
        }
    });
}

#[test]
fn a_call_that_may_block_is_let_in_only_on_an_idle_stream() {
    on_each_driver(|rig| {
        let ([x, y], stream) = ([0, 0].map(|v| rig.cell(v)), rig.stream());
        let gate = rig.gate(stream);
        rig.add(stream, x, 3);
        assert!(rig.is_held(|_| try_call(rig, stream, [y, x], true, copier(rig))));
        gate.open();
        rig.block_on(|_| try_call(rig, stream, [y, x], true, copier(rig)))
            .unwrap();
        assert_eq!(rig.read(stream, y), 3);
    });
}

#[test]
fn a_profile_names_a_call_and_an_argument_must_lie_in_its_allocation() {
    on_each_driver(|rig| {
        let ([x, y], stream) = ([4, 0].map(|v| rig.cell(v)), rig.stream());
        rig.begin_profile(0).unwrap();
        copy(rig, stream, y, x);
        let table = rig.block_on(|_| rig.end_profile(0)).unwrap().table();
        assert!(table.contains("[test]"), "{table}");

        let arguments = &[Argument {
            offset: 1,
            ..argument(x, Access::Read)
        }];
        let call = Call {
            name: c"[test]",
            arguments,
            workspace: 0,
            waits: false,
            routine: copier(rig),
        };
        fails_with(
            rig.runtime.call(stream, call, &mut Progress::default()),
            "do not fit",
        );
    });
}

#[test]
fn lists_that_a_library_may_remember_are_kept_and_used_again() {
    with_defaults(&[CPU, DISCRETE], |rig| {
        let [x, y] = [1, 0].map(|v| rig.cell(v));
        let burst = || {
            let streams: Vec<_> = (0..100).map(|_| rig.stream()).collect();
            streams.iter().for_each(|&stream| copy(rig, stream, y, x));
            rig.sync(streams[99]).unwrap();
            streams.into_iter().for_each(|stream| rig.finish(stream));
            let most = rig.stats().native_lists;
            rig.finish(rig.stream());
            assert_eq!(rig.stats().native_lists, most);
            most
        };
        assert!(burst() >= 100 && burst() < 150);
    });
}
