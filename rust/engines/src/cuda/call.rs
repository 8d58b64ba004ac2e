//! Calls into libcuda, with their results turned into the engine's errors.

use std::ffi::CStr;

use cudarc::driver::sys::{self, CUresult};

use crate::{Error, Result};

/// Calls a function of the driver API. It needs an `unsafe` block around it.
macro_rules! cuda {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cuda::call::check(
            stringify!($function),
            cudarc::driver::sys::$function($($argument),*),
        )
    };
}

/// The same, for a function that answers through its first parameter, which is left out.
macro_rules! cuda_value {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut value = Default::default();
        $crate::cuda::call::cuda!($function(&mut value, $($argument),*)).map(|()| value)
    }};
}

pub(super) use {cuda, cuda_value};

/// One of CUDA's objects.
pub(super) struct Handle<T>(pub *mut T);

// SAFETY: any thread may use any object of CUDA's. Graphs want one user at a time, which the
// `&mut self` of their methods gives.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

#[inline]
pub(super) fn check(function: &str, result: CUresult) -> Result<()> {
    match result {
        CUresult::CUDA_SUCCESS => Ok(()),
        _ => Err(error(function, result)),
    }
}

#[cold]
fn error(function: &str, result: CUresult) -> Error {
    use CUresult::*;
    let text = format!("{function} failed with {result:?}: {}", meaning(result));
    match result {
        CUDA_ERROR_OUT_OF_MEMORY => Error::OutOfMemory(text),
        // After these, every call in the context fails.
        CUDA_ERROR_ILLEGAL_ADDRESS
        | CUDA_ERROR_MISALIGNED_ADDRESS
        | CUDA_ERROR_INVALID_ADDRESS_SPACE
        | CUDA_ERROR_ILLEGAL_INSTRUCTION
        | CUDA_ERROR_INVALID_PC
        | CUDA_ERROR_HARDWARE_STACK_ERROR
        | CUDA_ERROR_ASSERT
        | CUDA_ERROR_LAUNCH_FAILED
        | CUDA_ERROR_LAUNCH_TIMEOUT
        | CUDA_ERROR_ECC_UNCORRECTABLE
        | CUDA_ERROR_NVLINK_UNCORRECTABLE
        | CUDA_ERROR_CONTEXT_IS_DESTROYED
        | CUDA_ERROR_DEINITIALIZED => Error::Lost(text),
        _ => Error::Failed(text),
    }
}

fn meaning(result: CUresult) -> String {
    let mut text = std::ptr::null();
    // SAFETY: on success, it answers a static string.
    unsafe {
        match sys::cuGetErrorString(result, &mut text) {
            CUresult::CUDA_SUCCESS => CStr::from_ptr(text).to_string_lossy().into_owned(),
            _ => "no description".into(),
        }
    }
}
