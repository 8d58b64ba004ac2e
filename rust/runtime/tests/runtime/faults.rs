//! Each call of the driver fails in turn, in a scenario that covers start-up, allocation, launch,
//! submission, events and capture. The strict driver refuses anything freed under the device, and
//! the leak checker reports anything left over.

use std::ffi::CStr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use level_zero_sys::{Api, ze_driver_handle_t};
use oneapi_runtime::*;
use oneapi_testkit::{WITHOUT_LOADER, driver_path, isolated_output};

use crate::rig::*;

const FAULT: &str = "ONEAPI_PORTABLE_FAULT";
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
        described && CStr::from_ptr(words).to_string_lossy().contains(FAULT)
    }
}

/// Whether the scenario reaches that call of a function. It must then survive the call's failure.
fn strikes(function: &str, call: usize) -> bool {
    let fault = format!("{function}:{call}:OUT_OF_HOST_MEMORY");
    let mut environment = vec![(FAULT, fault.as_str())];
    if function == "zeInit" {
        // Intel's loader remembers that it failed to start, so no second try could work.
        environment.push(WITHOUT_LOADER);
    }
    let output = isolated_output(&environment, || {}).expect("this is the parent");
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        output.status.success() && !text.contains("LEAK"),
        "with {fault}:\n{text}"
    );
    text.contains(STRUCK)
}

/// Each fault needs a process, and a card takes long to start in one, so several run at once.
#[test]
fn each_call_may_fail() {
    if std::env::var_os(FAULT).is_some() {
        scenario();
        if was_absorbed() {
            println!("{STRUCK}");
        }
        return;
    }
    let (next, faults) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let sweep = || {
        while let Some(function) = Api::FUNCTIONS.get(next.fetch_add(1, Relaxed)) {
            let struck = (1..).take_while(|&call| strikes(function, call)).count();
            faults.fetch_add(struck, Relaxed);
        }
    };
    // A child runs the test that its thread is named for.
    let test = thread::current()
        .name()
        .expect("the test's name")
        .to_owned();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            let worker = thread::Builder::new().name(test.clone());
            worker.spawn_scoped(scope, sweep).expect("a thread");
        }
    });
    let faults = faults.into_inner();
    println!("{faults} faults struck");
    assert!(faults > 80);
}
