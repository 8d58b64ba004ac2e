//! How a call fails: a result for the program, and a description for its author.
//!
//! The description goes straight to the calling thread's slot, where
//! `zeDriverGetLastErrorDescription` finds it, so the error that travels is a mere integer.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt;

use level_zero_sys::*;
use oneapi_engines as engine;

use crate::fault;

/// Any result but success. Its description has been left for this thread.
#[derive(Clone, Copy, Debug)]
pub struct Refusal(ze_result_t);

pub type Result<T> = std::result::Result<T, Refusal>;

thread_local! {
    static DESCRIPTION: RefCell<CString> = RefCell::default();
}

impl Refusal {
    /// Not an error, so it leaves the last description alone.
    pub const NOT_READY: Self = Self(ZE_RESULT_NOT_READY);

    #[cold]
    pub fn new(result: ze_result_t, description: fmt::Arguments) -> Self {
        describe(&description.to_string());
        Self(result)
    }

    pub fn result(self) -> ze_result_t {
        self.0
    }
}

impl From<engine::Error> for Refusal {
    #[cold]
    fn from(error: engine::Error) -> Self {
        let (result, text) = match error {
            engine::Error::OutOfMemory(text) => (ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, text),
            engine::Error::Build(text) => (ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, text),
            engine::Error::Failed(text) => (ZE_RESULT_ERROR_UNKNOWN, text),
            engine::Error::Lost(text) => return fault::lose_device(&text),
        };
        Self::new(result, format_args!("{text}"))
    }
}

/// Replaces this thread's description. A thread that is being torn down has none.
pub fn describe(text: &str) {
    let text = CString::new(text.replace('\0', " ")).unwrap_or_default();
    let _ = DESCRIPTION.try_with(|slot| slot.replace(text));
}

/// This thread's description.
pub fn description() -> String {
    let text = DESCRIPTION.try_with(|slot| slot.borrow().to_string_lossy().into_owned());
    text.unwrap_or_default()
}

/// This thread's description for C, good until the next one.
pub fn description_pointer() -> *const c_char {
    let pointer = DESCRIPTION.try_with(|slot| slot.borrow().as_ptr());
    pointer.unwrap_or(c"".as_ptr())
}

/// Returns a refusal with this result and description.
macro_rules! refuse {
    ($result:ident, $($description:tt)+) => {
        return Err($crate::refusal::Refusal::new(
            level_zero_sys::$result,
            format_args!($($description)+),
        ))
    };
}

/// Refuses unless a rule holds.
macro_rules! require {
    ($rule:expr, $($refusal:tt)+) => {
        if !$rule {
            $crate::refusal::refuse!($($refusal)+);
        }
    };
}

pub(crate) use {refuse, require};
