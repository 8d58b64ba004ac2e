//! Profiling a device's streams.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use crate::arguments::give_away;
use crate::error::{Error, guard};
use crate::process::runtime;

/// Starts to time each operation on a device, and to note submissions and waits. May answer that it
/// would block.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_profile_begin(device: u32) -> *mut Error {
    guard(|| Ok(runtime()?.begin_profile(device)?))
}

/// Ends a profile, and answers that it would block until the work that it timed is done. `table`
/// gets text for people, and `trace` JSON in Chrome's trace format. Either may be null; what they
/// get is the caller's to `free`.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_profile_end(
    device: u32,
    table: Option<&mut MaybeUninit<*mut c_char>>,
    trace: Option<&mut MaybeUninit<*mut c_char>>,
) -> *mut Error {
    guard(|| {
        let profile = runtime()?.end_profile(device)?;
        if let Some(table) = table {
            table.write(give_away(profile.table().as_bytes()).cast());
        }
        if let Some(trace) = trace {
            trace.write(give_away(profile.chrome_trace().as_bytes()).cast());
        }
        Ok(())
    })
}
