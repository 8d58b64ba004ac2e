//! Errors as owned objects, and the guard that keeps panics inside the library.
//!
//! Thread-local text would be lost to a finalizer or to a task that changes threads, so a failing
//! call hands its error to the caller, who frees it.

use std::any::Any;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use oneapi_runtime::{self as runtime, Collection, Point};

use crate::wait::oneapi_point_t;

/// Why a call did not go through.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// There is no error.
    Success = 0,
    /// Wait for `oneapi_error_point`, then call again.
    WouldBlock = 1,
    /// Run a quick garbage collection, if there is a collector, then call again.
    CollectQuick = 2,
    /// Run a full garbage collection, if there is a collector, then call again.
    CollectFull = 3,
    /// An argument is out of range, or does not go with the others.
    InvalidArgument = 4,
    /// A handle is null, stale or of another kind.
    InvalidHandle = 5,
    /// Kernel code could not be compiled or built.
    BuildFailed = 6,
    /// The call makes no sense in the state that the stream or the runtime is in.
    InvalidState = 7,
    /// The device cannot do this.
    Unsupported = 8,
    /// No device could be started, or a setting is wrong.
    NoDevice = 9,
    /// A bug in this library.
    Internal = 10,
    /// Nothing that could be freed made room.
    OutOfMemory = 11,
    /// A call of the driver failed.
    DriverFailed = 12,
    /// Work may not have reached the device. Its stream fails until it is synchronised.
    SubmissionFailed = 13,
    /// A kernel stored `oneapi_error_site` in its fault word.
    KernelFault = 14,
    /// The device is gone for the rest of the process.
    DeviceLost = 15,
    /// A call of another library failed.
    LibraryFailed = 16,
}

/// What a failing call returns. Free it with `oneapi_error_free`.
#[derive(Debug)]
pub struct Error {
    status: Status,
    message: CString,
    point: Point,
    site: u64,
}

impl Error {
    /// An error with no further detail than its message.
    pub fn new(status: Status, message: impl ToString) -> Self {
        Self {
            status,
            message: c_string(&message.to_string()),
            point: Point::default(),
            site: 0,
        }
    }

    fn from_panic(panic: &(dyn Any + Send)) -> Self {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(panic.downcast_ref::<&str>().copied());
        let message = message.unwrap_or("no message");
        Self::new(Status::Internal, format!("a bug in oneAPIRs: {message}"))
    }
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

impl From<runtime::Error> for Error {
    #[cold]
    fn from(error: runtime::Error) -> Self {
        use runtime::Error as E;
        let with = |status| Self::new(status, &error);
        match error {
            E::WouldBlock(point) => Self {
                point,
                ..with(Status::WouldBlock)
            },
            E::KernelFault(site) => Self {
                site,
                ..with(Status::KernelFault)
            },
            E::Collect(Collection::Quick) => with(Status::CollectQuick),
            E::Collect(Collection::Full) => with(Status::CollectFull),
            E::InvalidArgument(_) => with(Status::InvalidArgument),
            E::InvalidHandle { .. } => with(Status::InvalidHandle),
            E::InvalidState(_) => with(Status::InvalidState),
            E::Unsupported(_) => with(Status::Unsupported),
            E::NoDevice(_) => with(Status::NoDevice),
            E::OutOfMemory(_) => with(Status::OutOfMemory),
            E::Build(_) => with(Status::BuildFailed),
            E::Driver { .. } => with(Status::DriverFailed),
            E::Submission(_) => with(Status::SubmissionFailed),
            E::Library(_) => with(Status::LibraryFailed),
            E::DeviceLost => with(Status::DeviceLost),
        }
    }
}

/// Runs the body of an exported function, and returns null or its error.
#[inline]
pub fn guard(body: impl FnOnce() -> Result<(), Error>) -> *mut Error {
    let boxed = |error| Box::into_raw(Box::new(error));
    // Only a pointer leaves the closure, since moving a whole result out of it slows a launch.
    let run = || body().map_or_else(boxed, |()| std::ptr::null_mut());
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| boxed(Error::from_panic(&*panic)))
}

/// The error's kind; for null, success.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_error_status(error: Option<&Error>) -> Status {
    error.map_or(Status::Success, |error| error.status)
}

/// The error's message, which lives as long as the error.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_error_message(error: Option<&Error>) -> *const c_char {
    error.map_or(c"no error", |error| &error.message).as_ptr()
}

/// What a call that would block must wait for.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_error_point(error: Option<&Error>) -> oneapi_point_t {
    error.map(|error| error.point).unwrap_or_default().into()
}

/// What a failing kernel stored in its fault word.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_error_site(error: Option<&Error>) -> u64 {
    error.map_or(0, |error| error.site)
}

/// Frees an error. Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_error_free(error: Option<Box<Error>>) {
    drop(error);
}
