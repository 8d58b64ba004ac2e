//! Each call of the driver fails in turn, in a scenario that covers start-up, allocation, launch,
//! submission, events and capture. The strict driver refuses anything freed under the device, and
//! the leak checker reports anything left over.

use std::cell::Cell;
use std::ffi::CStr;

use level_zero_sys::{Api, ze_driver_handle_t};
use oneapi_runtime::*;
use oneapi_testkit::{WITHOUT_LOADER, driver_path, isolated_output};

use crate::rig::*;

/// What the child prints if its scenario made enough calls to reach the fault.
const STRUCK: &str = "the fault struck";

/// Runs a part of the scenario. If it meets the fault, the error must be clear, and after
/// synchronising, the same part must work.
fn attempt<T>(recover: impl Fn(), part: impl Fn() -> Result<T>) -> T {
    part().unwrap_or_else(|error| {
        assert!(error.to_string().contains("OUT_OF_HOST_MEMORY"), "{error}");
        println!("{STRUCK}");
        recover();
        part().expect("the next try works")
    })
}

fn scenario() {
    let runtime = attempt(|| {}, || Runtime::start(settings(), &driver_path()));
    let rig = &attempt(|| {}, || Rig::on(runtime));
    let kinds = [StreamKind::InOrder, StreamKind::Queue];
    let [first, second] =
        kinds.map(|kind| attempt(|| {}, || rig.create_stream(0, kind, Priority::High)));
    let recover = || {
        [first, second]
            .into_iter()
            .for_each(|stream| _ = rig.sync(stream))
    };
    let allocate = |kind| attempt(recover, || rig.try_memory(first, kind, 8)).0;
    let [kept, x, y] = [MemoryKind::Device, MemoryKind::Shared, MemoryKind::Host].map(allocate);
    let expect = |stream, cell, value| {
        rig.try_read(stream, cell)
            .map(|found| assert_eq!(found, value))
    };

    attempt(recover, || {
        rig.write(first, kept, 7).and_then(|()| rig.sync(first))
    });
    attempt(recover, || {
        rig.fill(first, (x, 0), &[0], 8)?;
        (0..4).try_for_each(|_| rig.try_step(first, x, x, 2, 1))?;
        rig.flush(first)?;
        rig.wait_event(second, rig.record_event(first)?)?;
        rig.copy(second, (y, 0), (x, 0), 8)?;
        rig.sync(first)?;
        expect(second, y, 15)
    });
    attempt(recover, || {
        rig.begin_capture(first)?;
        let captured = rig.try_step(first, y, kept, 3, 0);
        let graph = rig.end_capture(first)?;
        captured?;
        rig.replay(first, graph)?;
        rig.destroy_graph(graph)?;
        expect(first, y, 21)
    });
    attempt(recover, || {
        let (scratch, _) = rig.try_memory(second, MemoryKind::Device, 2 << 20)?;
        rig.free(scratch)?;
        rig.block_on(|_| rig.reclaim(0))
    });
    attempt(recover, || expect(second, kept, 7));
}

/// Whether the driver's last complaint was the fault, which the runtime has then absorbed.
fn was_absorbed() -> bool {
    let (mut count, mut driver, mut words) = (1, ze_driver_handle_t::NULL, std::ptr::null());
    // SAFETY: the library is loaded already, and the pointers are to locals.
    unsafe {
        let api = Api::from_driver(&driver_path()).unwrap();
        // The fault may be waiting for one of these two calls, and then did not strike above.
        let described = (api.zeDriverGet)(&mut count, &mut driver).0 == 0
            && api.zeDriverGetLastErrorDescription.unwrap()(driver, &mut words).0 == 0;
        described
            && CStr::from_ptr(words)
                .to_string_lossy()
                .contains("PORTABLE_FAULT")
    }
}

fn fail_each_call(chosen: impl Fn(&str) -> bool) {
    let (mut faults, ran) = (0, Cell::new(false));
    for function in Api::FUNCTIONS.iter().filter(|function| chosen(function)) {
        for call in 1.. {
            let fault = format!("{function}:{call}:OUT_OF_HOST_MEMORY");
            let mut environment = vec![("ONEAPI_PORTABLE_FAULT", fault.as_str())];
            if *function == "zeInit" {
                // Intel's loader remembers that it failed to start, so no second try could work.
                environment.push(WITHOUT_LOADER);
            }
            let output = isolated_output(&environment, || {
                scenario();
                ran.set(true);
                if was_absorbed() {
                    println!("{STRUCK}");
                }
            });
            let Some(output) = output else {
                // This is a child, which passes by every part but its own.
                if ran.get() { return } else { continue }
            };
            let text =
                String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            assert!(
                output.status.success() && !text.contains("LEAK"),
                "with {fault}:\n{text}"
            );
            if !text.contains(STRUCK) {
                break;
            }
            faults += 1;
        }
    }
    assert!(faults > 40, "only {faults} faults struck");
}

#[test]
fn each_call_on_lists_and_queues_may_fail() {
    fail_each_call(|function| function.starts_with("zeCommand"));
}

#[test]
fn each_other_call_may_fail() {
    fail_each_call(|function| !function.starts_with("zeCommand"));
}
