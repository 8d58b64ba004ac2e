//! The rules for signalling, waiting and resetting, in lists with and without order.

use oneapi_testkit::isolated;

use crate::session::*;
use crate::{LEGACY, NULL, on_null};

const IN_USE: &str = "HANDLE_OBJECT_IN_USE";
const MISUSED: &str = "INVALID_SYNCHRONIZATION_OBJECT";

fn on_legacy(test: impl FnOnce(&Session)) {
    isolated(&[NULL, LEGACY], || test(&Session::new()));
}

#[test]
fn the_host_asks_only_about_host_visible_events() {
    on_null(|z| {
        let event = z.event_in(z.pool(0, 1), 0);
        z.refused(z.query(event), MISUSED, "not host-visible");
        z.refused(
            ze!(z, zeEventHostSynchronize(event, 0)),
            MISUSED,
            "not host-visible",
        );
        let [plain] = z.events();
        z.refused(
            ze!(
                z,
                zeEventQueryKernelTimestamp(plain, &mut Default::default())
            ),
            MISUSED,
            "KERNEL_TIMESTAMP",
        );
    });
}

#[test]
fn an_event_is_signalled_once_between_resets() {
    on_null(|z| {
        let (stream, [event]) = (z.immediate(), z.events());
        z.refused(
            z.barrier(stream, event, &[event]),
            MISUSED,
            "its own signal",
        );
        z.ok(ze!(z, zeCommandListAppendSignalEvent(stream, event)));
        z.wait(event);
        z.refused(
            z.barrier(stream, event, &[]),
            MISUSED,
            "no reset in between",
        );
        z.refused(
            ze!(z, zeEventHostSignal(event)),
            MISUSED,
            "no reset in between",
        );
        z.ok(ze!(z, zeEventHostReset(event)));
        assert_eq!(z.query(event), ZE_RESULT_NOT_READY);
        z.ok(z.barrier(stream, event, &[]));
        z.ok(z.query(event));
    });
}

#[test]
fn the_host_resets_and_destroys_only_after_the_signal_and_every_waiter() {
    on_null(|z| {
        let (first, second, [event]) = (z.immediate(), z.immediate(), z.events());
        let both_refused = |words| {
            z.refused(ze!(z, zeEventHostReset(event)), IN_USE, words);
            z.refused(ze!(z, zeEventDestroy(event)), IN_USE, words);
        };
        z.ok(z.barrier(first, event, &[]));
        z.ok(z.append_wait(second, event));
        both_refused("signals the event");
        z.wait(event);
        both_refused("a waiter");
        z.finish(second);
        z.ok(ze!(z, zeEventHostReset(event)));
        z.ok(ze!(z, zeEventDestroy(event)));
    });
}

#[test]
fn an_appended_reset_is_ordered_after_the_signal_and_every_waiter() {
    on_null(|z| {
        let [first, second, third] = [(); 3].map(|()| z.immediate());
        let [event, passed, relayed] = z.events();
        z.ok(z.barrier(first, event, &[]));
        z.refused(
            z.append_reset(second, event),
            IN_USE,
            "after the command that signals",
        );
        z.ok(z.barrier(second, passed, &[event]));
        z.refused(z.append_reset(first, event), IN_USE, "after every waiter");
        z.ok(z.barrier(third, relayed, &[passed]));
        z.ok(z.append_wait(first, relayed));
        z.ok(z.append_reset(first, event));
        z.finish(first);
        z.finish(second);
    });
}

#[test]
fn a_list_may_close_the_gate_that_it_waits_at() {
    on_null(|z| {
        let (stream, [done]) = (z.immediate(), z.events());
        let gate = z.gate(stream);
        z.ok(z.append_reset(stream, gate));
        z.ok(z.barrier(stream, done, &[]));
        assert_eq!(z.query(done), ZE_RESULT_NOT_READY);
        z.open(gate);
        z.wait(done);
        assert_eq!(z.query(gate), ZE_RESULT_NOT_READY);
    });
}

#[test]
fn an_event_reused_early_is_for_its_own_stream_alone() {
    on_null(|z| {
        let (own, other, [event]) = (z.immediate(), z.immediate(), z.events());
        z.ok(z.barrier(own, event, &[]));
        z.ok(z.append_reset(own, event));
        z.ok(z.barrier(own, event, &[]));
        z.refused(z.query(event), MISUSED, "its old signal");
        z.refused(z.append_wait(other, event), MISUSED, "the old signal");
        z.ok(z.append_wait(own, event));
        z.finish(own);
        z.ok(z.query(event));
    });
}

#[test]
fn with_no_order_a_reset_needs_a_barrier_on_each_side() {
    on_legacy(|z| {
        let (stream, kernel, [event]) = (z.immediate(), z.kernel("idle"), z.events());
        z.ok(z.launch_with(stream, kernel, 1, event, &[]));
        z.ok(z.launch_with(stream, kernel, 1, NO_EVENT, &[event]));
        z.refused(z.append_reset(stream, event), IN_USE, "after every waiter");
        z.ok(z.barrier(stream, NO_EVENT, &[]));
        z.ok(z.append_reset(stream, event));
        z.refused(
            z.launch_with(stream, kernel, 1, event, &[]),
            MISUSED,
            "lose the new",
        );
        z.ok(z.barrier(stream, NO_EVENT, &[]));
        z.ok(z.launch_with(stream, kernel, 1, event, &[]));
        z.finish(stream);
    });
}

#[test]
fn with_no_order_three_events_carry_a_long_chain() {
    isolated(&[LEGACY], || {
        let z = &Session::new();
        let (x, stream, kernel, events) = (
            z.array(&[0]),
            z.immediate(),
            z.kernel("affine"),
            z.events::<3>(),
        );
        z.open(events[2]);
        let mut expected = 0_u64;
        for step in 0..3000 {
            let [signal, stale, last] = [0, 1, 2].map(|offset| events[(step + offset) % 3]);
            z.ok(z.barrier(stream, NO_EVENT, &[]));
            z.ok(z.append_reset(stream, stale));
            z.ok(z.launch_with(
                stream,
                z.affine(kernel, x, 3, step as u64),
                1,
                signal,
                &[last],
            ));
            expected = expected.wrapping_mul(3).wrapping_add(step as u64);
        }
        z.finish(stream);
        assert_eq!(x.read(), [expected]);
    });
}

#[test]
fn with_no_order_commands_overtake_each_other_unless_an_event_or_barrier_forbids() {
    isolated(&[LEGACY], || {
        let z = &Session::new();
        let (stream, kernel, [added, unrelated]) = (z.immediate(), z.kernel("affine"), z.events());
        z.open(unrelated);
        // Adds 1 to 0 and then multiplies by 10, if that is the order.
        let run = |signal, between: &dyn Fn()| {
            let (x, gate) = (z.array(&[0]), z.gate(stream));
            z.ok(z.launch_with(stream, z.affine(kernel, x, 1, 1), 1, signal, &[]));
            between();
            z.ok(z.launch(stream, z.affine(kernel, x, 10, 0)));
            z.open(gate);
            z.finish(stream);
            x.read()
        };
        assert_eq!(run(NO_EVENT, &|| ()), [1]);
        assert_eq!(
            run(NO_EVENT, &|| z.ok(z.barrier(
                stream,
                NO_EVENT,
                &[unrelated]
            ))),
            [1]
        );
        assert_eq!(
            run(NO_EVENT, &|| z.ok(z.barrier(stream, NO_EVENT, &[]))),
            [10]
        );
        assert_eq!(run(added, &|| z.ok(z.append_wait(stream, added))), [10]);
    });
}

#[test]
fn with_no_order_a_command_runs_although_nobody_asks_for_it() {
    isolated(&[LEGACY], || {
        let z = &Session::new();
        let (x, stream) = (z.array(&[0]), z.immediate());
        z.ok(z.fill(stream, x.at(0), &[1], 1));
        while x.read() == [0] {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        z.finish(stream);
    });
}

#[test]
fn with_no_order_an_event_says_nothing_of_other_commands() {
    on_legacy(|z| {
        let (x, stream, [later]) = (z.device_memory(8), z.immediate(), z.events());
        z.ok(z.fill(stream, x.at(0), &[0], 8));
        z.ok(ze!(z, zeCommandListAppendSignalEvent(stream, later)));
        z.wait(later);
        z.refused(z.free(x), IN_USE, "in flight");
        z.finish(stream);
        z.ok(z.free(x));
    });
}

#[test]
fn a_pool_has_one_event_at_each_index_and_outlives_them() {
    on_null(|z| {
        let pool = z.pool(0, 2);
        let event = z.event_in(pool, 1);
        let create = |index| {
            ze!(
                z,
                zeEventCreate(
                    pool,
                    &ze_event_desc_t {
                        index,
                        ..Default::default()
                    },
                    &mut Event::default()
                )
            )
        };
        z.refused(create(1), "INVALID_ARGUMENT", "already has an event");
        z.refused(create(2), "INVALID_ARGUMENT", "beyond a pool of 2");
        z.refused(
            ze!(z, zeEventPoolDestroy(pool)),
            IN_USE,
            "still has 1 events",
        );
        z.ok(ze!(z, zeEventDestroy(event)));
        z.event_in(pool, 1);
    });
}
