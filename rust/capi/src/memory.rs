//! Managed memory. Each call that puts work on a stream may answer that it would block.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use oneapi_runtime::{Access, Address, MemoryKind};

use crate::arguments::{array, buffer, choice, required};
use crate::error::{Error, guard};
use crate::process::{runtime, runtime_without_guard};
use crate::stream::{oneapi_stream_t, optional};
use crate::wait::{oneapi_progress_t, resume};

/// Names an allocation.
pub type oneapi_memory_t = u64;

/// Memory that only the device can touch.
pub const ONEAPI_MEMORY_DEVICE: u32 = 0;
/// Memory that migrates to whichever of the host and the device touches it.
pub const ONEAPI_MEMORY_SHARED: u32 = 1;
/// Pinned host memory, which the device can reach.
pub const ONEAPI_MEMORY_HOST: u32 = 2;

fn memory_kind(code: u32) -> Result<MemoryKind, Error> {
    let kinds = [MemoryKind::Device, MemoryKind::Shared, MemoryKind::Host];
    choice(code, &kinds, "kind of memory")
}

/// Allocates an `ONEAPI_MEMORY_` kind on a stream's device. Any stream may use it, this one most
/// cheaply. `address` may be null. May ask for a collection, or answer that it would block.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_memory_allocate(
    stream: oneapi_stream_t,
    kind: u32,
    size: u64,
    alignment: u64,
    memory: Option<&mut MaybeUninit<oneapi_memory_t>>,
    address: Option<&mut MaybeUninit<u64>>,
    progress: Option<&mut oneapi_progress_t>,
) -> *mut Error {
    guard(|| {
        let (memory, kind) = (required(memory, "memory")?, memory_kind(kind)?);
        let (handle, base) = resume(runtime_without_guard()?, progress, |runtime, progress| {
            runtime.allocate(stream.into(), kind, size, alignment, progress)
        })?;
        memory.write(handle.into());
        if let Some(address) = address {
            address.write(base.0);
        }
        Ok(())
    })
}

/// Manages memory that somebody else allocated in the device's context, and will free.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_memory_wrap(
    device: u32,
    kind: u32,
    address: u64,
    size: u64,
    memory: Option<&mut MaybeUninit<oneapi_memory_t>>,
) -> *mut Error {
    guard(|| {
        let (memory, kind) = (required(memory, "memory")?, memory_kind(kind)?);
        memory.write(
            runtime()?
                .wrap(device, kind, Address(address), size)?
                .into(),
        );
        Ok(())
    })
}

/// Frees an allocation. It never waits, and work that uses the memory keeps it alive.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_memory_free(memory: oneapi_memory_t) -> *mut Error {
    guard(|| Ok(runtime_without_guard()?.free(memory.into())?))
}

/// Gives the host's pointer to shared or host memory, and answers that it would block while any work
/// uses the memory. It fails once for each failure that has spoiled the memory. `stream` is the
/// caller's own, or 0; it says who has been told of a failure, and catches access during a capture.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_memory_host_pointer(
    stream: oneapi_stream_t,
    memory: oneapi_memory_t,
    pointer: Option<&mut MaybeUninit<*mut c_void>>,
) -> *mut Error {
    guard(|| {
        required(pointer, "pointer")?.write(host_pointer(stream, memory, Access::Update)?);
        Ok(())
    })
}

/// As `oneapi_memory_host_pointer`, for a host that only reads. It does not wait for work that only
/// reads too.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_memory_host_read_pointer(
    stream: oneapi_stream_t,
    memory: oneapi_memory_t,
    pointer: Option<&mut MaybeUninit<*const c_void>>,
) -> *mut Error {
    guard(|| {
        required(pointer, "pointer")?.write(host_pointer(stream, memory, Access::Read)?);
        Ok(())
    })
}

fn host_pointer(
    stream: oneapi_stream_t,
    memory: oneapi_memory_t,
    access: Access,
) -> Result<*mut c_void, Error> {
    let address = runtime()?.host_access(optional(stream), memory.into(), access)?;
    Ok(std::ptr::with_exposed_provenance_mut(address.0 as usize))
}

/// Gives an allocation's address for work on `stream` that the runtime will not see using it. The
/// stream takes ownership. When the memory is freed, it is kept until every stream has passed what
/// it had recorded by then.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_memory_device_pointer(
    stream: oneapi_stream_t,
    memory: oneapi_memory_t,
    address: Option<&mut MaybeUninit<u64>>,
) -> *mut Error {
    guard(|| {
        let address = required(address, "address")?;
        address.write(runtime()?.device_pointer(stream.into(), memory.into())?.0);
        Ok(())
    })
}

/// Copies between ranges that do not overlap. It only reads `from`.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_memory_copy(
    stream: oneapi_stream_t,
    to: oneapi_memory_t,
    to_offset: u64,
    from: oneapi_memory_t,
    from_offset: u64,
    size: u64,
) -> *mut Error {
    let (to, from) = ((to.into(), to_offset), (from.into(), from_offset));
    guard(|| Ok(runtime()?.copy(stream.into(), to, from, size)?))
}

/// Writes a pattern `count` times. If the device cannot fill with that pattern, by its length or its
/// alignment, the status is `ONEAPI_UNSUPPORTED`: use a kernel for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_memory_fill(
    stream: oneapi_stream_t,
    to: oneapi_memory_t,
    offset: u64,
    pattern: *const c_void,
    pattern_size: usize,
    count: u64,
) -> *mut Error {
    guard(|| {
        // SAFETY: the crate's contract.
        let pattern = unsafe { array(pattern.cast(), pattern_size, "pattern") }?;
        Ok(runtime()?.fill(stream.into(), (to.into(), offset), pattern, count)?)
    })
}

/// Copies from the program's memory, in stream order. On success `data` is free again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_memory_upload(
    stream: oneapi_stream_t,
    to: oneapi_memory_t,
    offset: u64,
    data: *const c_void,
    size: usize,
    progress: Option<&mut oneapi_progress_t>,
) -> *mut Error {
    guard(|| {
        // SAFETY: the crate's contract.
        let data = unsafe { array(data.cast(), size, "data") }?;
        resume(*runtime()?, progress, |runtime, progress| {
            runtime.upload(stream.into(), (to.into(), offset), data, progress)
        })
    })
}

/// Copies to the program's memory. On success the data is there. It fails once, for each `stream`,
/// with each failure that has spoiled the memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_memory_download(
    stream: oneapi_stream_t,
    data: *mut c_void,
    from: oneapi_memory_t,
    offset: u64,
    size: usize,
    progress: Option<&mut oneapi_progress_t>,
) -> *mut Error {
    guard(|| {
        // SAFETY: the crate's contract.
        let data = unsafe { buffer(data, size, "data") }?;
        resume(*runtime()?, progress, |runtime, progress| {
            runtime.download(stream.into(), data, (from.into(), offset), progress)
        })
    })
}

/// Stores the device's clock, in ticks, as an aligned `uint64_t` once earlier work is done.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_memory_timestamp(
    stream: oneapi_stream_t,
    to: oneapi_memory_t,
    offset: u64,
) -> *mut Error {
    guard(|| Ok(runtime()?.timestamp(stream.into(), (to.into(), offset))?))
}

/// Notes that an allocation's address may reach work that the runtime will not see using it, as
/// `oneapi_memory_device_pointer` does, but leaves its owner alone.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_memory_escape(memory: oneapi_memory_t) -> *mut Error {
    guard(|| Ok(runtime()?.escape(memory.into())?))
}

/// Notes that the data in an allocation has moved or changed its length, as when a vector grows. A
/// graph that has recorded the allocation is refused from then on.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_memory_rearrange(memory: oneapi_memory_t) -> *mut Error {
    guard(|| Ok(runtime()?.rearrange(memory.into())?))
}
