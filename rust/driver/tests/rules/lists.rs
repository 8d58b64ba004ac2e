//! The rules for lists and queues, and for what their commands keep alive.

use std::ptr::null;
use std::sync::OnceLock;

use oneapi_testkit::isolated;

use crate::session::*;
use crate::{NULL, SPILLING, on_null};

const IN_USE: &str = "HANDLE_OBJECT_IN_USE";

#[test]
fn a_list_in_flight_is_not_reset_destroyed_or_submitted_again() {
    on_null(|z| {
        let (stream, queue, batch, [done]) = (z.immediate(), z.queue(), z.regular(), z.events());
        z.ok(z.launch(batch, z.kernel("idle")));
        z.close(batch);
        z.ok(z.append_list(stream, batch, done));
        // The null device has long finished, but the host has not looked.
        z.refused(ze!(z, zeCommandListReset(batch)), IN_USE, "in flight");
        z.refused(z.destroy_list(batch), IN_USE, "in flight");
        z.refused(z.append_list(stream, batch, NO_EVENT), IN_USE, "in flight");
        z.refused(z.execute(queue, batch), IN_USE, "in flight");
        z.refused(z.destroy_list(stream), IN_USE, "in flight");
        z.ok(z.query(done));
        z.ok(z.destroy_list(stream));
        z.refused(
            ze!(
                z,
                zeCommandQueueExecuteCommandLists(
                    queue,
                    2,
                    [batch; 2].as_ptr(),
                    Default::default()
                )
            ),
            IN_USE,
            "twice",
        );
        z.ok(z.execute(queue, batch));
        z.refused(ze!(z, zeCommandQueueDestroy(queue)), IN_USE, "in flight");
        z.ok(ze!(z, zeCommandQueueSynchronize(queue, 0)));
        z.ok(ze!(z, zeCommandListReset(batch)));
    });
}

#[test]
fn only_closed_regular_in_order_lists_are_appended() {
    on_null(|z| {
        let (stream, batch, unordered) = (z.immediate(), z.regular(), z.regular_with(0));
        z.refused(
            z.append_list(stream, batch, NO_EVENT),
            "INVALID_ARGUMENT",
            "not closed",
        );
        z.close(batch);
        z.close(unordered);
        z.refused(
            z.barrier(batch, NO_EVENT, &[]),
            "INVALID_ARGUMENT",
            "is closed",
        );
        z.refused(
            z.append_list(stream, unordered, NO_EVENT),
            "INVALID_ARGUMENT",
            "regular list lacks the in-order",
        );
        z.refused(
            z.append_list(z.immediate_with(Default::default()), batch, NO_EVENT),
            "INVALID_ARGUMENT",
            "immediate list lacks",
        );
        z.refused(
            z.append_list(stream, z.immediate(), NO_EVENT),
            "INVALID_COMMAND_LIST_TYPE",
            "not a regular",
        );
        z.refused(
            z.append_list(z.regular(), batch, NO_EVENT),
            "INVALID_COMMAND_LIST_TYPE",
            "not an immediate",
        );
        let desc = ze_command_list_desc_t {
            commandQueueGroupOrdinal: 1,
            ..Default::default()
        };
        z.refused(
            ze!(
                z,
                zeCommandListCreate(z.context, z.device, &desc, &mut List::default())
            ),
            "INVALID_ARGUMENT",
            "no queue group 1",
        );
    });
}

#[test]
fn an_append_is_refused_while_another_thread_synchronises_the_list() {
    on_null(|z| {
        let stream = z.immediate();
        let gate = z.gate(stream);
        let status = OnceLock::new();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                status
                    .set(std::fs::canonicalize("/proc/thread-self/status").unwrap())
                    .unwrap();
                z.ok(ze!(
                    z,
                    zeCommandListHostSynchronize.unwrap()(stream, FOR_EVER)
                ));
            });
            // The only place where that thread sleeps is inside the call.
            while !std::fs::read_to_string(status.wait())
                .unwrap()
                .contains("(sleeping)")
            {
                std::thread::yield_now();
            }
            let result = z.barrier(stream, NO_EVENT, &[]);
            z.open(gate);
            z.refused(result, IN_USE, "one user at a time");
        });
    });
}

#[test]
fn devices_share_events_and_shared_memory_but_nothing_else() {
    on_null(|z| {
        let (mut other, mut devices) = (Session::of_driver(), [z.device; 2]);
        z.ok(ze!(z, zeDeviceGet(z.driver, &mut 2, devices.as_mut_ptr())));
        (other.device, other.context) = (devices[1], z.context);
        let (here, there, kernel, [event]) = (
            z.immediate(),
            other.immediate(),
            z.kernel("affine"),
            z.events(),
        );
        let (theirs, shared) = (other.device_memory(8), other.array(&[0]));
        z.refused(
            z.set(kernel, 0, theirs),
            "INVALID_ARGUMENT",
            "another device",
        );
        z.refused(
            z.copy(here, shared.at(0), theirs.at(0), 8),
            "INVALID_ARGUMENT",
            "another device",
        );
        z.refused(
            z.launch(there, z.affine(kernel, shared, 1, 1)),
            "INVALID_ARGUMENT",
            "or device",
        );
        z.ok(z.launch_with(here, kernel, 1, event, &[]));
        z.ok(z.append_wait(there, event));
        z.finish(there);
        z.ok(z.free(shared));
    });
}

#[test]
fn what_a_submitted_command_names_stays_until_the_host_has_seen_it_end() {
    on_null(|z| {
        let (x, y, module) = (z.device_memory(8), z.device_memory(8), z.module());
        let (kernel, first, second) = (z.kernel_of(module, "affine"), z.immediate(), z.immediate());
        let [before, after, relayed] = z.events();
        z.ok(z.barrier(first, before, &[]));
        z.ok(z.launch(first, z.affine(kernel, x, 1, 1)));
        z.ok(z.copy(first, y.at(0), x.at(0), 8));
        z.ok(z.barrier(first, after, &[]));
        z.wait(before);
        z.refused(z.free(x), IN_USE, "in flight names the allocation");
        z.refused(z.free(y), IN_USE, "in flight names the allocation");
        z.refused(
            ze!(z, zeKernelDestroy(kernel)),
            IN_USE,
            "in flight names the kernel",
        );
        z.refused(
            ze!(z, zeModuleDestroy(module)),
            IN_USE,
            "still has 1 kernels",
        );
        // Seeing later work of another stream is seeing this.
        z.ok(z.barrier(second, relayed, &[after]));
        z.wait(relayed);
        z.ok(z.free(x));
        z.ok(z.free(y));
        z.ok(ze!(z, zeKernelDestroy(kernel)));
        z.ok(ze!(z, zeModuleDestroy(module)));
    });
}

#[test]
fn a_regular_list_pins_memory_and_events_until_it_has_run_and_kernels_until_its_reset() {
    on_null(|z| {
        let (x, kernel, stream, batch, [event]) = (
            z.device_memory(8),
            z.kernel("affine"),
            z.immediate(),
            z.regular(),
            z.events(),
        );
        z.ok(z.launch_with(batch, z.affine(kernel, x, 1, 1), 1, event, &[]));
        z.close(batch);
        z.refused(z.free(x), IN_USE, "a regular list names the allocation");
        z.refused(
            ze!(z, zeEventDestroy(event)),
            IN_USE,
            "a regular list names the event",
        );
        z.ok(z.append_list(stream, batch, NO_EVENT));
        z.refused(z.free(x), IN_USE, "in flight names the allocation");
        z.wait(event);
        z.ok(z.free(x));
        z.ok(ze!(z, zeEventDestroy(event)));
        z.refused(
            z.append_list(stream, batch, NO_EVENT),
            "INVALID_ARGUMENT",
            "is gone",
        );
        z.refused(
            ze!(z, zeKernelDestroy(kernel)),
            IN_USE,
            "a regular list names the kernel",
        );
        z.ok(ze!(z, zeCommandListReset(batch)));
        z.ok(ze!(z, zeKernelDestroy(kernel)));
        z.close(batch);
        z.ok(z.append_list(stream, batch, NO_EVENT));
    });
}

#[test]
fn every_one_of_many_lists_and_allocations_is_kept_track_of() {
    on_null(|z| {
        let kernel = z.kernel("affine");
        let arrays: Vec<Array> = (0..100).map(|_| z.device_memory(8)).collect();
        let lists: Vec<List> = (0..100).map(|_| z.regular()).collect();
        for &list in &lists {
            arrays
                .iter()
                .for_each(|&x| z.ok(z.launch(list, z.affine(kernel, x, 1, 1))));
        }
        for list in lists {
            arrays
                .iter()
                .for_each(|&x| z.refused(z.free(x), IN_USE, "a regular list"));
            z.ok(z.destroy_list(list));
        }
        arrays.iter().for_each(|&x| z.ok(z.free(x)));
    });
}

#[test]
fn a_repeated_launch_is_checked_again_when_anything_but_values_has_changed() {
    isolated(&[NULL], || {
        let z = &Session::new();
        let (x, y, module, batch) = (
            z.device_memory(16),
            z.device_memory(16),
            z.module(),
            z.regular(),
        );
        let [affine, chase] = ["affine", "chase"].map(|name| z.kernel_of(module, name));
        z.ok(z.launch(batch, z.affine(affine, y, 1, 1)));
        z.ok(z.launch(batch, z.affine(affine, x, 1, 1)));
        z.ok(ze!(z, zeCommandListReset(batch)));
        for array in [x, x, y] {
            z.ok(z.launch(batch, z.affine(affine, array, 1, 1)));
            z.refused(z.free(array), IN_USE, "a regular list");
        }
        z.ok(z.set(chase, 0, x));
        z.ok(ze!(
            z,
            zeKernelSetIndirectAccess(chase, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE)
        ));
        z.ok(z.launch(batch, chase));
        z.ok(ze!(z, zeKernelSetIndirectAccess(chase, 0)));
        z.refused(
            z.launch(batch, chase),
            "INVALID_KERNEL_ATTRIBUTE_VALUE",
            "indirect",
        );
        z.close(batch);
        z.refused(z.launch(batch, affine), "INVALID_ARGUMENT", "is closed");
    });
}

#[test]
fn scratch_memory_grows_only_on_a_drained_stream_whatever_the_size_of_a_group() {
    const FULL: &str = "OUT_OF_DEVICE_MEMORY";
    isolated(&[NULL, SPILLING], || {
        let z = &Session::new();
        let (module, stream, batch) = (z.module(), z.immediate(), z.regular());
        let [small, large] =
            ["spills_2048", "f_spills_4096_1"].map(|name| z.kernel_of(module, name));
        let mut properties = ze_kernel_properties_t::default();
        z.ok(ze!(z, zeKernelGetProperties(large, &mut properties)));
        assert_eq!(properties.spillMemSize, 4096);
        z.ok(z.launch(stream, small));
        z.ok(z.launch(stream, small));
        z.refused(z.launch(stream, large), FULL, "drain the stream");
        z.ok(z.launch(batch, large));
        z.close(batch);
        z.refused(
            z.append_list(stream, batch, NO_EVENT),
            FULL,
            "drain the stream",
        );
        z.finish(stream);
        z.ok(z.append_list(stream, batch, NO_EVENT));
        z.ok(ze!(z, zeKernelSetGroupSize(large, 1024, 1, 1)));
        z.ok(z.launch(stream, large));
        z.finish(stream);
    });
}

#[test]
fn a_kernels_name_means_nothing_unless_the_profile_says_so() {
    on_null(|z| {
        let (kernel, stream) = (z.kernel("f_spills_4096_1"), z.immediate());
        let mut properties = ze_kernel_properties_t::default();
        z.ok(ze!(z, zeKernelGetProperties(kernel, &mut properties)));
        assert_eq!(properties.spillMemSize, 0);
        z.ok(ze!(z, zeKernelSetGroupSize(kernel, 1024, 1, 1)));
        z.ok(z.launch(stream, kernel));
        z.finish(stream);
    });
}

#[test]
fn a_list_takes_nothing_from_another_context() {
    on_null(|z| {
        let other = Session::new();
        let (stream, [event], batch) = (z.immediate(), other.events(), other.regular());
        other.close(batch);
        z.refused(
            z.launch(stream, other.kernel("idle")),
            "INVALID_ARGUMENT",
            "another context",
        );
        z.refused(
            z.barrier(stream, event, &[]),
            "INVALID_ARGUMENT",
            "another context",
        );
        z.refused(
            z.append_list(stream, batch, NO_EVENT),
            "INVALID_ARGUMENT",
            "another context",
        );
        let stamp = other.array(&[0]).at(0).cast();
        z.refused(
            ze!(
                z,
                zeCommandListAppendWriteGlobalTimestamp(stream, stamp, NO_EVENT, 0, null())
            ),
            "INVALID_ARGUMENT",
            "this context",
        );
    });
}

#[test]
fn threads_pass_work_round_a_ring_of_streams() {
    const THREADS: usize = 4;
    const TURNS: usize = 400;
    crate::on_device(|z| {
        let (x, module, turns) = (z.array(&[0]), z.module(), z.events::<{ TURNS + 1 }>());
        std::thread::scope(|scope| {
            for thread in 0..THREADS {
                scope.spawn(move || {
                    let (stream, kernel) = (z.immediate(), z.kernel_of(module, "affine"));
                    for turn in (thread..TURNS).step_by(THREADS) {
                        z.ok(z.launch_with(
                            stream,
                            z.affine(kernel, x, 3, turn as u64),
                            1,
                            turns[turn + 1],
                            &[turns[turn]],
                        ));
                    }
                    z.finish(stream);
                });
            }
            z.open(turns[0]);
        });
        assert_eq!(
            x.read(),
            [(0..TURNS as u64).fold(0_u64, |x, turn| x.wrapping_mul(3).wrapping_add(turn))]
        );
    });
}
