//! Calls of other libraries, as operations of a stream.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use oneapi_runtime::{Access, Address, Argument, Call, Destination, NativeHandles};

use crate::arguments::{array, choice, required, text};
use crate::error::{Error, guard};
use crate::memory::oneapi_memory_t;
use crate::process::runtime;
use crate::stream::oneapi_stream_t;
use crate::wait::{oneapi_progress_t, resume};

/// The call reads and changes an argument.
pub const ONEAPI_ACCESS_UPDATE: u32 = 0;
/// It only reads it.
pub const ONEAPI_ACCESS_READ: u32 = 1;
/// It changes some of it, and reads nothing.
pub const ONEAPI_ACCESS_WRITE: u32 = 2;
/// It replaces all of it, and reads nothing.
pub const ONEAPI_ACCESS_OVERWRITE: u32 = 3;

/// A stretch of an allocation that a library's call uses.
#[repr(C)]
pub struct oneapi_argument_t {
    /// The allocation.
    pub memory: oneapi_memory_t,
    /// Where the stretch starts in it.
    pub offset: u64,
    /// Its length in bytes.
    pub size: u64,
    /// An `ONEAPI_ACCESS_` code.
    pub access: u32,
}

/// Calls a library, and returns null or a message that says why it failed. It gets a copy of the
/// call's data, aligned to 16 bytes, and the address of each argument and then of the workspace.
///
/// On Intel's driver it must put its work on the list or queue in `native`, and on an NVIDIA card on
/// `cuda_stream`. If both are null, it computes on the host before it returns. It may run on any thread,
/// and must not call this library.
pub type oneapi_routine_t = Option<
    unsafe extern "C" fn(
        data: *const c_void,
        addresses: *const u64,
        native: *const NativeHandles,
        cuda_stream: *mut c_void,
    ) -> *const c_char,
>;

/// Puts a call of another library on a stream. It is ordered, captured and profiled as a launch is,
/// and if it fails, what it writes is spoiled with `ONEAPI_LIBRARY_FAILED`. Its `workspace` is so many
/// bytes from the pool. May ask for a collection, or answer that it would block.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_stream_call(
    stream: oneapi_stream_t,
    name: *const c_char,
    routine: oneapi_routine_t,
    data: *const c_void,
    size: usize,
    arguments: *const oneapi_argument_t,
    count: usize,
    workspace: u64,
    progress: Option<&mut oneapi_progress_t>,
) -> *mut Error {
    guard(|| {
        // SAFETY: the caller's pointers are valid for their counts.
        let (name, data, arguments) = unsafe {
            (
                text(name, "name")?,
                array(data.cast::<u8>(), size, "data")?,
                array(arguments, count, "arguments")?,
            )
        };
        let (routine, data) = (required(routine, "routine")?, aligned(data));
        let arguments: Vec<_> = arguments.iter().map(argument).collect::<Result<_, _>>()?;
        let routine = Box::new(move |destination, addresses: &[Address]| {
            let addresses: Vec<u64> = addresses.iter().map(|address| address.0).collect();
            let (native, cuda_stream) = match destination {
                Destination::Host => (None, null_mut()),
                Destination::Cuda(stream) => (None, stream),
                Destination::LevelZero(handles) => (Some(handles), null_mut()),
            };
            let native = native.as_ref().map_or(null(), std::ptr::from_ref);
            // SAFETY: the routine gets what its type describes, and returns null or a string.
            unsafe {
                match routine(
                    data.as_ptr().cast(),
                    addresses.as_ptr(),
                    native,
                    cuda_stream,
                ) {
                    message if message.is_null() => Ok(()),
                    message => Err(CStr::from_ptr(message).to_string_lossy().into_owned()),
                }
            }
        });
        let call = Call {
            name,
            arguments: &arguments,
            workspace,
            waits: false,
            routine,
        };
        resume(*runtime()?, progress, |runtime, progress| {
            runtime.call(stream.into(), call, progress)
        })
    })
}

fn argument(given: &oneapi_argument_t) -> Result<Argument, Error> {
    use Access::*;
    Ok(Argument {
        memory: given.memory.into(),
        offset: given.offset,
        bytes: given.size,
        access: choice(
            given.access,
            &[Update, Read, Write, Overwrite],
            "kind of access",
        )?,
    })
}

fn aligned(data: &[u8]) -> Vec<u128> {
    let word = |bytes: &[u8]| std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
    data.chunks(16).map(word).map(u128::from_ne_bytes).collect()
}
