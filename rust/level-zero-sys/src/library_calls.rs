//! The portable driver's own extension, by which a library's call takes its place in a list.
//!
//! Intel's libraries append to a Level Zero list themselves. Those for a CPU or an NVIDIA card cannot,
//! so the driver calls them back: with a null stream when it is their turn to compute on the host, or
//! with the CUDA stream on which to put their work.

use std::ffi::{CStr, c_void};
use std::path::Path;

use crate::{handles::*, result::*};

pub const ZEX_LIBRARY_CALLS_NAME: &CStr = c"ZEX_portable_library_calls";

/// A library's call. It gets the two words that were appended with it, and the stream.
pub type zex_library_call_t = unsafe extern "C" fn(usize, usize, *mut c_void);

/// Appends a call. The caller keeps alive whatever that uses, until it has run.
pub type zexCommandListAppendLibraryCall = unsafe extern "C" fn(
    ze_command_list_handle_t,
    Option<zex_library_call_t>,
    usize,
    usize,
) -> ze_result_t;

/// Gives the `CUcontext` of a device's streams, or null if calls compute on the host.
pub type zexDeviceGetCudaContext =
    unsafe extern "C" fn(ze_device_handle_t, *mut *mut c_void) -> ze_result_t;

pub const ZEL_HANDLE_DEVICE: u32 = 1;
pub const ZEL_HANDLE_COMMAND_LIST: u32 = 4;

/// Gives the driver's handle behind one of the loader's. An extension's functions bypass the loader,
/// and so need this.
pub type zelLoaderTranslateHandle =
    unsafe extern "C" fn(u32, *mut c_void, *mut *mut c_void) -> ze_result_t;

/// Finds that function of a loader.
///
/// # Safety
/// [`Api::from_loader`](crate::Api::from_loader) has loaded `path`, which therefore stays loaded.
pub unsafe fn handle_translator(path: &Path) -> Option<zelLoaderTranslateHandle> {
    // SAFETY: promised by the caller, and the name fixes the function's type.
    unsafe {
        let loader = libloading::Library::new(path).ok()?;
        Some(*loader.get("zelLoaderTranslateHandle").ok()?)
    }
}
