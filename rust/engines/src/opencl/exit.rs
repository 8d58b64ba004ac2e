//! Lets the process exit although a kernel never ends.
//!
//! Intel's runtime finishes every queue as it is unloaded, so a runaway kernel would hang the exit.
//! If work is still running after a short wait, the remaining exit handlers get as long again, and
//! then the process is ended with the status that it was exiting with.

use std::collections::BTreeSet;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Runtime;
use super::cl::Raw;
use super::marker::CpuMarker;

const GRACE: Duration = Duration::from_millis(500);

/// The queues that are alive.
static QUEUES: Mutex<BTreeSet<Raw>> = Mutex::new(BTreeSet::new());

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

pub fn watch(runtime: &'static Runtime) {
    // SAFETY: the handler stays loaded, and its argument lives for ever.
    unsafe { on_exit(exiting, std::ptr::from_ref(runtime).cast_mut().cast()) };
}

pub fn add(queue: Raw) {
    QUEUES.lock().insert(queue);
}

pub fn remove(queue: Raw) {
    QUEUES.lock().remove(&queue);
}

extern "C" fn exiting(status: c_int, runtime: *mut c_void) {
    // SAFETY: this is the argument that `watch` gave.
    let runtime = unsafe { &*runtime.cast::<Runtime>() };
    // A child of `fork` has none of the runtime's threads, and no work of its own.
    if std::process::id() != runtime.process || drains(runtime) {
        return;
    }
    let _ = std::thread::Builder::new().spawn(move || {
        std::thread::sleep(GRACE);
        // SAFETY: both may be called from any thread.
        unsafe {
            libc::fflush(null_mut());
            libc::_exit(status);
        }
    });
}

/// Whether all queues end within the grace.
fn drains(runtime: &'static Runtime) -> bool {
    let deadline = Instant::now() + GRACE;
    QUEUES.lock().iter().all(|&queue| {
        let marker = CpuMarker::new(runtime, false);
        // SAFETY: a queue stays alive while it is in the locked set.
        let placed = unsafe { marker.place(queue) };
        placed.is_ok() && marker.sleep(deadline.saturating_duration_since(Instant::now()))
    })
}
