//! The calls of the C ABI that a replay needs, made safe, and blocking where they would block.

use std::ffi::{CStr, CString};
use std::fmt;
use std::mem::MaybeUninit;

use oneapirs::device::*;
use oneapirs::error::*;
use oneapirs::kernel::*;
use oneapirs::memory::*;
use oneapirs::process::*;
use oneapirs::stream::*;
use oneapirs::wait::*;

use crate::case::Shape;

/// A call that failed.
#[derive(Debug)]
pub struct Failure {
    /// Its kind.
    pub status: Status,
    message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

type Result<T> = std::result::Result<T, Failure>;

/// Calls until the runtime asks for no further try.
fn call(mut attempt: impl FnMut(Option<&mut oneapi_progress_t>) -> *mut Error) -> Result<()> {
    let mut progress = oneapi_progress_t::default();
    loop {
        let mut error = attempt(Some(&mut progress));
        // SAFETY: an error is null or ours to free, and its message lives as long as it does.
        unsafe {
            if !error.is_null() && oneapi_retry(Some(&mut error)) {
                continue;
            }
            let Some(reason) = error.as_ref() else {
                return Ok(());
            };
            let message = CStr::from_ptr(oneapi_error_message(Some(reason)));
            let (status, message) = (
                oneapi_error_status(Some(reason)),
                message.to_string_lossy().into(),
            );
            oneapi_error_free(Some(Box::from_raw(error)));
            return Err(Failure { status, message });
        }
    }
}

/// The same, for a call that has a result.
fn answer<T>(mut attempt: impl FnMut(&mut MaybeUninit<T>) -> *mut Error) -> Result<T> {
    let mut result = MaybeUninit::uninit();
    call(|_| attempt(&mut result))?;
    // SAFETY: a call that succeeds has written its result.
    Ok(unsafe { result.assume_init() })
}

/// The counts of the process.
pub fn stats() -> Result<oneapi_stats_t> {
    // SAFETY: the size is that of the result.
    answer(|stats: &mut MaybeUninit<_>| unsafe {
        oneapi_stats(stats.as_mut_ptr(), size_of_val(stats))
    })
}

/// Turns batching on or off.
pub fn set_batching(on: bool) -> Result<()> {
    call(|_| oneapi_set_batching(on))
}

/// One of the runtime's devices.
pub struct Device {
    index: u32,
    /// Its name.
    pub name: String,
    /// What it can do.
    pub info: oneapi_device_info_t,
}

impl Device {
    /// The device with this number, from 0.
    pub fn open(index: u32) -> Result<Self> {
        let info: oneapi_device_info_t = answer(|info: &mut MaybeUninit<_>| {
            // SAFETY: the size is that of the result.
            unsafe { oneapi_device_info(index, info.as_mut_ptr(), size_of_val(info)) }
        })?;
        // SAFETY: the name ends in a NUL.
        let name = unsafe { CStr::from_ptr(info.name.as_ptr()) }
            .to_string_lossy()
            .into();
        Ok(Self { index, name, info })
    }

    /// Makes an in-order stream.
    pub fn stream(&self) -> Result<Stream> {
        let (kind, priority) = (ONEAPI_STREAM_IN_ORDER, ONEAPI_PRIORITY_NORMAL);
        answer(|stream| oneapi_stream_create(self.index, kind, priority, Some(stream))).map(Stream)
    }

    /// Builds a kernel that reaches memory only through its arguments.
    pub fn kernel(
        &self,
        spirv: &[u8],
        entry: &str,
        parameters: &[[u32; 3]],
    ) -> crate::Result<Kernel> {
        let entry = CString::new(entry)?;
        let parameter =
            |&[kind, offset, size]: &[u32; 3]| oneapi_parameter_t { kind, offset, size };
        let table: Vec<_> = parameters.iter().map(parameter).collect();
        // SAFETY: each pointer comes with the length of its slice.
        unsafe {
            let (code, size) = (spirv.as_ptr().cast(), spirv.len());
            let module =
                answer(|module| oneapi_module_create(self.index, code, size, Some(module)))?;
            let kernel = answer(|kernel| {
                oneapi_kernel_create(
                    module,
                    entry.as_ptr(),
                    table.as_ptr(),
                    table.len(),
                    false,
                    Some(kernel),
                )
            });
            call(|_| oneapi_module_destroy(module))?;
            Ok(Kernel(kernel?))
        }
    }

    /// Takes all that kernels have printed and waits have collected.
    pub fn take_output(&self) -> Result<Vec<u8>> {
        let (mut output, mut size) = (Vec::new(), MaybeUninit::uninit());
        loop {
            let records = answer(|records| {
                oneapi_device_take_output(self.index, Some(records), Some(&mut size))
            })?;
            if records.is_null() {
                return Ok(output);
            }
            // SAFETY: they are so many bytes from `malloc`, and ours.
            unsafe {
                output.extend(std::slice::from_raw_parts(
                    records.cast::<u8>(),
                    size.assume_init(),
                ));
                libc::free(records);
            }
        }
    }
}

/// Owns a kernel.
pub struct Kernel(oneapi_kernel_t);

impl Kernel {
    /// The most items in one of its groups.
    pub fn max_items(&self) -> Result<u32> {
        let info = answer(|info: &mut MaybeUninit<oneapi_kernel_info_t>| {
            // SAFETY: the size is that of the result.
            unsafe { oneapi_kernel_info(self.0, info.as_mut_ptr(), size_of_val(info)) }
        });
        info.map(|info| info.max_items)
    }
}

/// Owns an allocation.
pub struct Memory {
    /// What argument blocks call it.
    pub handle: oneapi_memory_t,
    /// Its first byte.
    pub address: u64,
}

/// Owns a stream.
pub struct Stream(oneapi_stream_t);

impl Stream {
    /// Allocates memory of an `ONEAPI_MEMORY_` kind.
    #[inline]
    pub fn allocate(&self, kind: u32, bytes: u64, alignment: u64) -> Result<Memory> {
        let (mut handle, mut address) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        call(|progress| {
            oneapi_memory_allocate(
                self.0,
                kind,
                bytes,
                alignment,
                Some(&mut handle),
                Some(&mut address),
                progress,
            )
        })?;
        // SAFETY: a call that succeeds has written its results.
        let [handle, address] = unsafe { [handle.assume_init(), address.assume_init()] };
        Ok(Memory { handle, address })
    }

    /// Copies `data` to an offset in `memory`.
    pub fn upload(&self, memory: &Memory, offset: u64, data: &[u8]) -> Result<()> {
        let (from, size) = (data.as_ptr().cast(), data.len());
        // SAFETY: the pointer comes with the length of its slice.
        call(|progress| unsafe {
            oneapi_memory_upload(self.0, memory.handle, offset, from, size, progress)
        })
    }

    /// Fetches `size` bytes from an offset in `memory`.
    pub fn download(&self, memory: &Memory, offset: u64, size: usize) -> Result<Vec<u8>> {
        let mut data = vec![0_u8; size];
        let to = data.as_mut_ptr().cast();
        // SAFETY: the pointer comes with the length of its vector.
        call(|progress| unsafe {
            oneapi_memory_download(self.0, to, memory.handle, offset, size, progress)
        })?;
        Ok(data)
    }

    /// Fixes the seeds of later launches.
    pub fn seed(&self, seed: u64) -> Result<()> {
        call(|_| oneapi_stream_seed(self.0, seed))
    }

    /// Launches a kernel. What it does with its arguments is its own affair, as on any device.
    pub fn launch(&self, kernel: &Kernel, shape: Shape, block: &[u8]) -> Result<()> {
        let extent = |[x, y, z]: [u64; 3]| oneapi_extent_t { x, y, z };
        let (groups, items) = match shape {
            Shape::Groups { groups, items } => (Some(extent(groups)), extent(items)),
            Shape::Extent(items) => (None, extent(items)),
        };
        let (groups, start) = (groups.as_ref(), block.as_ptr().cast());
        // SAFETY: the pointer comes with the length of its slice.
        call(|_| unsafe {
            oneapi_kernel_launch(self.0, kernel.0, groups, Some(&items), start, block.len())
        })
    }

    /// Waits for all of the stream's work.
    pub fn synchronize(&self) -> Result<()> {
        call(|progress| oneapi_stream_synchronize(self.0, 0, progress))
    }
}

// These fail only once the device is lost, which every other call reports too.

impl Drop for Kernel {
    fn drop(&mut self) {
        call(|_| oneapi_kernel_destroy(self.0)).ok();
    }
}

impl Drop for Memory {
    #[inline]
    fn drop(&mut self) {
        call(|_| oneapi_memory_free(self.handle)).ok();
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        call(|_| oneapi_stream_destroy(self.0)).ok();
    }
}
