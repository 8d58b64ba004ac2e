//! Work really runs, with the right results, in the right order, and when it should.

use std::ptr::null;

use crate::on_device;
use crate::session::*;

#[test]
fn launches_run_in_order_directly_and_in_lists() {
    on_device(|z| {
        let (x, kernel, stream, batch) = (
            z.array(&[0; 6]),
            z.kernel("affine"),
            z.immediate(),
            z.regular(),
        );
        z.ok(ze!(z, zeKernelSetGroupSize(kernel, 2, 1, 1)));
        z.affine(kernel, x, 2, 1);
        for list in [stream, batch] {
            (0..10).for_each(|_| z.ok(z.launch_with(list, kernel, 2, NO_EVENT, &[])));
        }
        z.close(batch);
        // What was recorded must not change with the kernel.
        z.affine(kernel, x, 0, 0);
        z.ok(ze!(z, zeKernelSetGroupSize(kernel, 1, 1, 1)));
        for _ in 0..3 {
            z.ok(z.append_list(stream, batch, NO_EVENT));
            z.ok(ze!(
                z,
                zeCommandListHostSynchronize.unwrap()(stream, FOR_EVER)
            ));
        }
        let all = (1 << 40) - 1;
        assert_eq!(x.read(), [all, all, all, all, 0, 0]);
    });
}

#[test]
fn structures_local_memory_and_raw_addresses_arrive() {
    #[repr(C)]
    struct Padded(u8, u64);

    on_device(|z| {
        let (x, module, stream) = (z.array(&[0, 5, 6, 0]), z.module(), z.immediate());
        let [padded, indirect, mirror] =
            ["padded", "indirect", "mirror"].map(|name| z.kernel_of(module, name));
        z.ok(z.set(padded, 0, x));
        z.ok(z.set(padded, 1, Padded(7, 42)));
        z.ok(z.set(indirect, 0, x.at(24)));
        z.ok(ze!(
            z,
            zeKernelSetIndirectAccess(indirect, ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED)
        ));
        z.ok(z.set(mirror, 0, x));
        z.ok(ze!(z, zeKernelSetArgumentValue(mirror, 1, 32, null())));
        for kernel in [padded, indirect, mirror] {
            z.ok(z.launch(stream, kernel));
        }
        z.finish(stream);
        assert_eq!(x.read(), [1, 6, 5, 42]);
    });
}

#[test]
fn copies_and_fills_touch_exactly_their_range() {
    on_device(|z| {
        let (memory, stream) = (z.device_memory(512), z.immediate());
        for length in [1, 2, 4, 8, 16] {
            let pattern: Vec<u8> = (1..=length).collect();
            let (source, mut result) = ([0xee_u8; 512], [0_u8; 512]);
            z.ok(z.copy(stream, memory.at(0), source.as_ptr().cast(), 512));
            z.ok(z.fill(stream, memory.at(16), &pattern, 11 * pattern.len()));
            z.ok(z.copy(stream, result.as_mut_ptr().cast(), memory.at(0), 512));
            z.finish(stream);
            let mut expected = source;
            expected[16..][..11 * pattern.len()].copy_from_slice(&pattern.repeat(11));
            assert_eq!(result, expected);
        }
    });
}

#[test]
fn a_gate_holds_its_stream_and_those_that_wait_for_it_but_no_other() {
    on_device(|z| {
        let (x, y, kernel) = (z.array(&[1]), z.array(&[1]), z.kernel("affine"));
        let [first, second, free] = [(); 3].map(|()| z.immediate());
        let [middle, end] = z.events();
        let gate = z.gate(first);
        // The wait is appended before anything promises its signal.
        z.ok(z.launch_with(second, z.affine(kernel, x, 1, 4), 1, end, &[middle]));
        z.ok(z.launch_with(first, z.affine(kernel, x, 3, 0), 1, middle, &[]));
        z.ok(z.launch(free, z.affine(kernel, y, 1, 1)));
        z.finish(free);
        z.ok(z.free(z.device_memory(64)));
        assert_eq!((x.read(), y.read()), ([1], [2]));
        assert_eq!(
            ze!(z, zeEventHostSynchronize(end, 1_000_000)),
            ZE_RESULT_NOT_READY
        );
        assert_eq!(
            ze!(z, zeCommandListHostSynchronize.unwrap()(first, 0)),
            ZE_RESULT_NOT_READY
        );
        std::thread::scope(|scope| {
            scope.spawn(|| z.open(gate));
            z.wait(end);
        });
        assert_eq!(x.read(), [7]);
    });
}

#[test]
fn a_stream_waits_on_the_device_for_work_that_is_running() {
    const STEPS: u64 = 200_000;
    on_device(|z| {
        let (x, module, first, second) = (z.array(&[0]), z.module(), z.immediate(), z.immediate());
        let [count, affine] = ["count", "affine"].map(|name| z.kernel_of(module, name));
        let [counted, end] = z.events();
        z.ok(z.set(count, 0, x));
        z.ok(z.set(count, 1, STEPS));
        z.affine(affine, x, 0, 0);
        for _ in 0..20 {
            z.ok(z.launch_with(first, count, 1, counted, &[]));
            z.ok(z.launch_with(second, affine, 1, end, &[counted]));
            z.wait(end);
            assert_eq!(x.read(), [0]);
            z.ok(ze!(z, zeEventHostReset(counted)));
            z.ok(ze!(z, zeEventHostReset(end)));
        }
    });
}

#[test]
fn a_queue_runs_a_list_again_with_the_events_inside_it() {
    on_device(|z| {
        let (x, kernel, queue, list) = (
            z.array(&[0]),
            z.kernel("affine"),
            z.queue(),
            z.regular_with(0),
        );
        let [between] = z.events();
        z.ok(z.launch_with(list, z.affine(kernel, x, 1, 1), 1, between, &[]));
        z.ok(z.launch_with(list, z.affine(kernel, x, 10, 0), 1, NO_EVENT, &[between]));
        z.ok(z.barrier(list, NO_EVENT, &[]));
        z.ok(z.append_reset(list, between));
        z.close(list);
        for expected in [10, 110, 1110] {
            z.ok(z.execute(queue, list));
            z.ok(ze!(z, zeCommandQueueSynchronize(queue, FOR_EVER)));
            assert_eq!(
                (x.read(), z.query(between)),
                ([expected], ZE_RESULT_NOT_READY)
            );
        }
    });
}

#[test]
fn time_stamps_enclose_the_work() {
    on_device(|z| {
        let (x, stamps, kernel, stream) = (
            z.array(&[0]),
            z.array(&[0, 0]),
            z.kernel("count"),
            z.immediate(),
        );
        let timed = z.event_in(
            z.pool(
                ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
                1,
            ),
            0,
        );
        let stamp = |byte| {
            z.ok(ze!(
                z,
                zeCommandListAppendWriteGlobalTimestamp(
                    stream,
                    stamps.at(byte).cast(),
                    NO_EVENT,
                    0,
                    null()
                )
            ))
        };
        let mut times = ze_kernel_timestamp_result_t::default();
        z.ok(z.set(kernel, 0, x));
        z.ok(z.set(kernel, 1, 100_000_u64));
        let gate = z.gate(stream);
        stamp(0);
        z.ok(z.launch_with(stream, kernel, 1, timed, &[]));
        stamp(8);
        assert_eq!(
            ze!(z, zeEventQueryKernelTimestamp(timed, &mut times)),
            ZE_RESULT_NOT_READY
        );
        z.open(gate);
        z.finish(stream);
        z.ok(ze!(z, zeEventQueryKernelTimestamp(timed, &mut times)));
        let ([before, after], kernel) = (stamps.read(), times.global);
        assert!(kernel.kernelStart < kernel.kernelEnd && before < after);
        assert!(kernel.kernelEnd - kernel.kernelStart <= after - before);
    });
}

#[test]
fn a_synchronous_list_has_finished_when_the_append_returns() {
    on_device(|z| {
        let stream = z.immediate_with(ze_command_queue_desc_t {
            mode: ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS,
            ..Default::default()
        });
        let x = z.array(&[0]);
        z.ok(z.fill(stream, x.at(0), &[1], 8));
        assert_eq!(x.read(), [0x0101_0101_0101_0101]);
        z.ok(z.free(x));
    });
}

#[test]
fn a_thousand_streams_need_no_threads() {
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    on_device(|z| {
        let (x, before) = (z.array(&[0; 1000]), threads());
        let streams: Vec<List> = (0..1000).map(|_| z.immediate()).collect();
        for (index, &stream) in streams.iter().enumerate() {
            z.ok(z.fill(stream, x.at(8 * index), &7_u64.to_ne_bytes(), 8));
        }
        streams.iter().for_each(|&stream| z.finish(stream));
        assert_eq!(x.read(), [7; 1000]);
        assert!(threads() <= before + std::thread::available_parallelism().unwrap().get() + 2);
    });
}
