//! The process's one runtime: starting and ending it, its switches and its counts.

use std::ffi::{CStr, CString, OsStr, c_char};
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::panic::{UnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use oneapi_runtime::{CallGuard, Runtime, Settings, Stats};

use crate::arguments::{required, write_sized};
use crate::error::{Error, Status, c_string, guard};

static RUNTIME: OnceLock<&'static Runtime> = OnceLock::new();
static STARTING: Mutex<()> = Mutex::new(());

/// The runtime, kept from shutting down for the length of one call.
pub(crate) struct GuardedRuntime {
    runtime: &'static Runtime,
    _guard: CallGuard<'static>,
}

impl Deref for GuardedRuntime {
    type Target = &'static Runtime;

    fn deref(&self) -> &Self::Target {
        &self.runtime
    }
}

pub(crate) fn runtime() -> Result<GuardedRuntime, Error> {
    let runtime = runtime_without_guard()?;
    let _guard = runtime.enter()?;
    Ok(GuardedRuntime { runtime, _guard })
}

/// For the calls that need no [`CallGuard`].
#[inline]
pub(crate) fn runtime_without_guard() -> Result<&'static Runtime, Error> {
    RUNTIME.get().copied().map_or_else(start, Ok)
}

/// A start that fails is tried again by the next call.
#[cold]
fn start() -> Result<&'static Runtime, Error> {
    let _alone = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(runtime) = RUNTIME.get() {
        return Ok(runtime);
    }
    let settings = Settings::from_env().map_err(|error| Error::new(Status::NoDevice, error))?;
    let runtime = Runtime::start(settings, &portable_driver())?;
    Ok(RUNTIME.get_or_init(|| runtime))
}

/// The portable driver lies beside this library.
fn portable_driver() -> PathBuf {
    let mut found = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` fills `found` when it succeeds, with a name that lives as long as this code.
    let own = unsafe {
        let known = libc::dladdr((&raw const RUNTIME).cast(), found.as_mut_ptr()) != 0;
        known.then(|| CStr::from_ptr(found.assume_init().dli_fname))
    };
    let own = Path::new(OsStr::from_bytes(own.unwrap_or_default().to_bytes()));
    own.with_file_name("libze_portable.so")
}

/// The library's version, as a static string such as `0.1.0`.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Why devices that a user might expect were passed over, one reason a line, as a static string.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_notes(notes: Option<&mut MaybeUninit<*const c_char>>) -> *mut Error {
    static NOTES: OnceLock<CString> = OnceLock::new();
    guard(|| {
        let (notes, lines) = (required(notes, "notes")?, runtime()?.notes());
        notes.write(NOTES.get_or_init(|| c_string(&lines.join("\n"))).as_ptr());
        Ok(())
    })
}

/// Finishes all work and gives everything back to the driver. Later calls fail, except for
/// `oneapi_device_take_output` and `oneapi_take_unreported`. Other threads may be inside any call,
/// which ends first. If one of those or a device is still busy after the timeout, nothing is freed,
/// and the result is false; a later shutdown goes on from there.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_shutdown(timeout_ns: u64) -> bool {
    drop(STARTING.lock());
    end(|runtime| runtime.shutdown(Duration::from_nanos(timeout_ns)))
}

/// As `oneapi_shutdown`, for a process that a signal is ending. It frees nothing, and returns soon
/// after the timeout even if the signal struck this thread inside another call.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_interrupt(timeout_ns: u64) -> bool {
    end(|runtime| runtime.interrupt(Duration::from_nanos(timeout_ns)))
}

fn end(how: impl FnOnce(&'static Runtime) -> bool + UnwindSafe) -> bool {
    catch_unwind(|| RUNTIME.get().copied().is_none_or(how)).unwrap_or(false)
}

/// After a shutdown, the next failure that no call had reported, or null when there is none left. A
/// lost device is always among them. A program should show these, and fail.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_take_unreported() -> *mut Error {
    let unthrown = RUNTIME.get().and_then(|runtime| runtime.take_unthrown());
    guard(|| unthrown.map_or(Ok(()), |error| Err(error.into())))
}

/// The settings in force.
#[repr(C)]
pub struct oneapi_settings_t {
    /// How long a recorded launch may lie unsubmitted, or 0 for no limit.
    pub batch_timeout_us: u64,
    /// `ONEAPI_EVENT_REUSE`.
    pub event_reuse: u32,
    /// Whether launches are batched where they can be.
    pub batching: bool,
    /// Whether allocations come from the pool.
    pub pool: bool,
    /// `ONEAPI_SYNC_EACH_SUBMISSION`.
    pub sync_each_submission: bool,
    /// `ONEAPI_SCRATCH_HEDGE`.
    pub scratch_hedge: bool,
}

/// The settings in force. `size` is `sizeof *settings`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_settings(
    settings: *mut oneapi_settings_t,
    size: usize,
) -> *mut Error {
    guard(|| {
        let runtime = runtime()?;
        let at_start = runtime.settings();
        let value = oneapi_settings_t {
            batch_timeout_us: at_start.batch_timeout.unwrap_or_default().as_micros() as u64,
            event_reuse: at_start.event_reuse as u32,
            batching: runtime.batching(),
            pool: runtime.pooling(),
            sync_each_submission: at_start.sync_each_submission,
            scratch_hedge: at_start.scratch_hedge,
        };
        // SAFETY: the crate's contract.
        unsafe { write_sized(value, settings, size) }
    })
}

/// Turns batching on or off for later launches.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_set_batching(on: bool) -> *mut Error {
    guard(|| runtime().map(|runtime| runtime.set_batching(on)))
}

/// Turns the pool on or off for later allocations.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_set_pool(on: bool) -> *mut Error {
    guard(|| runtime().map(|runtime| runtime.set_pooling(on)))
}

/// The counts as of now. `size` is `sizeof *stats`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_stats(stats: *mut Stats, size: usize) -> *mut Error {
    // SAFETY: the crate's contract.
    guard(|| unsafe { write_sized(runtime()?.stats(), stats, size) })
}
