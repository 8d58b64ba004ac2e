//! Errors as owned objects, and the guard that keeps panics inside the library.
//!
//! Thread-local text would be lost to a finalizer or to a task that changes threads, so a failing
//! call hands its error to the caller, who frees it.

use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Why a call did not go through.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Kernel code could not be compiled or built.
    BuildFailed = 6,
    /// A bug in this library.
    Internal = 10,
}

/// What a failing call returns. Free it with `oneapi_error_free`.
#[derive(Debug)]
pub struct Error {
    status: Status,
    message: CString,
}

impl Error {
    /// An error with no further detail than its message.
    pub fn new(status: Status, message: impl ToString) -> Self {
        let message = message.to_string().replace('\0', " ");
        let message = CString::new(message).unwrap_or_default();
        Self { status, message }
    }
}

/// Runs the body of an exported function, and returns null or its error.
pub fn guard(body: impl FnOnce() -> Result<(), Error>) -> *mut Error {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => std::ptr::null_mut(),
        Ok(Err(error)) => Box::into_raw(Box::new(error)),
        Err(_) => Box::into_raw(Box::new(Error::new(Status::Internal, "a panic"))),
    }
}

/// The error's kind.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_error_status(error: &Error) -> Status {
    error.status
}

/// The error's message, which lives as long as the error.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_error_message(error: &Error) -> *const c_char {
    error.message.as_ptr()
}

/// Frees an error. Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_error_free(error: Option<Box<Error>>) {
    drop(error);
}
