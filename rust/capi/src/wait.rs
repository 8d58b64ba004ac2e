//! Waiting for the device, and resuming the calls that asked for it.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::time::Duration;

use oneapi_runtime::{Point, Progress, Runtime};

use crate::arguments::required;
use crate::error::{Error, Status, guard, oneapi_error_point, oneapi_error_status};
use crate::process::runtime;

/// A place in a device's work, to wait for. It needs no freeing, and never goes stale.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct oneapi_point_t {
    /// The device.
    pub device: u32,
    /// One of its in-order lanes.
    pub lane: u32,
    /// An operation of that lane.
    pub number: u64,
}

impl From<Point> for oneapi_point_t {
    fn from(point: Point) -> Self {
        Self {
            device: point.device,
            lane: point.lane,
            number: point.number,
        }
    }
}

impl From<oneapi_point_t> for Point {
    fn from(point: oneapi_point_t) -> Self {
        Self {
            device: point.device,
            lane: point.lane,
            number: point.number,
        }
    }
}

/// Where a call of several steps has got to. Zero it before the first try and pass it to each
/// retry. A call that ends, well or badly, zeroes it again; one that is given up leaves it to
/// `oneapi_progress_abandon`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct oneapi_progress_t {
    /// The runtime's own notes.
    pub opaque: [u64; 2],
}

/// Runs a call that keeps its place in `progress`.
#[inline]
pub(crate) fn resume<T>(
    runtime: &Runtime,
    progress: Option<&mut oneapi_progress_t>,
    call: impl FnOnce(&Runtime, &mut Progress) -> oneapi_runtime::Result<T>,
) -> Result<T, Error> {
    use oneapi_runtime::Error::{Collect, WouldBlock};
    let kept = required(progress, "progress")?;
    let mut progress = Progress::from(std::mem::take(&mut kept.opaque));
    let result = call(runtime, &mut progress);
    match result {
        Err(WouldBlock(_) | Collect(_)) => kept.opaque = progress.into(),
        _ => runtime.abandon(&mut progress),
    }
    Ok(result?)
}

/// Lets go of whatever an unfinished call holds.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_progress_abandon(progress: Option<&mut oneapi_progress_t>) -> *mut Error {
    guard(|| resume(*runtime()?, progress, |_, _| Ok(())))
}

/// Submits the work up to a point, and blocks until it is done or the timeout ends. `done` may be
/// null. Only this call and a shutdown wait for queued work; `oneapi_retry` goes through it.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_wait(
    point: oneapi_point_t,
    timeout_ns: u64,
    done: Option<&mut MaybeUninit<bool>>,
) -> *mut Error {
    guard(|| {
        let reached = runtime()?.wait(point.into(), Duration::from_nanos(timeout_ns))?;
        if let Some(done) = done {
            done.write(reached);
        }
        Ok(())
    })
}

/// Calls `wake(token)` once, from a thread of the runtime, when `oneapi_wait` for the point would
/// return at once. No stream or memory is locked meanwhile.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_notify(
    point: oneapi_point_t,
    wake: Option<extern "C" fn(token: *mut c_void)>,
    token: *mut c_void,
) -> *mut Error {
    guard(|| {
        let (wake, token) = (required(wake, "wake")?, token.expose_provenance());
        let wake = move || wake(std::ptr::with_exposed_provenance_mut(token));
        Ok(runtime()?.notify(point.into(), wake)?)
    })
}

/// For callers with plain threads and no collector: `do e = call(...); while (oneapi_retry(&e));`
///
/// If `*error` asks for another try, this blocks as it asks, frees it and returns true. Otherwise
/// it returns false, with the call's outcome in `*error`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_retry(error: Option<&mut *mut Error>) -> bool {
    let Some(error) = error else { return false };
    // SAFETY: it is null or an error that the caller owns.
    let current = unsafe { error.as_ref() };
    let outcome = match oneapi_error_status(current) {
        Status::WouldBlock => oneapi_wait(oneapi_error_point(current), u64::MAX, None),
        Status::CollectQuick | Status::CollectFull => std::ptr::null_mut(),
        _ => return false,
    };
    // SAFETY: it is not null, and `guard` made it from a box.
    drop(unsafe { Box::from_raw(std::mem::replace(error, outcome)) });
    outcome.is_null()
}
