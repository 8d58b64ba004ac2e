//! Streams and events.

use std::mem::MaybeUninit;

use oneapi_runtime::{NativeHandles, Priority, StreamId, StreamKind, Wait};

use crate::arguments::{choice, invalid, required};
use crate::error::{Error, guard};
use crate::process::runtime;
use crate::wait::{oneapi_progress_t, resume};

/// Names a stream.
pub type oneapi_stream_t = u64;
/// Names an event.
pub type oneapi_event_t = u64;

/// A stream on which each operation runs after the one before.
pub const ONEAPI_STREAM_IN_ORDER: u32 = 0;
/// A stream on which only the memory that operations share orders them.
pub const ONEAPI_STREAM_UNORDERED: u32 = 1;
/// An in-order stream on a native command queue, which never batches.
pub const ONEAPI_STREAM_QUEUE: u32 = 2;

/// The usual priority.
pub const ONEAPI_PRIORITY_NORMAL: u32 = 0;
/// A priority that yields to other streams.
pub const ONEAPI_PRIORITY_LOW: u32 = 1;
/// A priority that goes ahead of other streams.
pub const ONEAPI_PRIORITY_HIGH: u32 = 2;

/// Makes a synchronisation wait also for the work given to `oneapi_stream_leave` on its device.
pub const ONEAPI_SYNCHRONIZE_LEFTOVERS: u32 = 1;

/// A stream for which 0 means none.
pub(crate) fn optional(stream: oneapi_stream_t) -> Option<StreamId> {
    (stream != 0).then(|| stream.into())
}

/// Makes a stream, of an `ONEAPI_STREAM_` kind and an `ONEAPI_PRIORITY_`. May answer that it would
/// block, while very many destroyed streams are still at work.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_stream_create(
    device: u32,
    kind: u32,
    priority: u32,
    stream: Option<&mut MaybeUninit<oneapi_stream_t>>,
) -> *mut Error {
    const KINDS: &[StreamKind] = &[
        StreamKind::InOrder,
        StreamKind::Unordered,
        StreamKind::Queue,
    ];
    const PRIORITIES: &[Priority] = &[Priority::Normal, Priority::Low, Priority::High];
    guard(|| {
        let stream = required(stream, "stream")?;
        let kind = choice(kind, KINDS, "kind of stream")?;
        let priority = choice(priority, PRIORITIES, "priority")?;
        stream.write(runtime()?.create_stream(device, kind, priority)?.into());
        Ok(())
    })
}

/// Lets go of a stream. Its work is submitted and runs to its end.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_stream_destroy(stream: oneapi_stream_t) -> *mut Error {
    guard(|| Ok(runtime()?.destroy_stream(stream.into())?))
}

/// Submits the launches that a stream has recorded.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_stream_flush(stream: oneapi_stream_t) -> *mut Error {
    guard(|| Ok(runtime()?.flush(stream.into())?))
}

/// Answers that it would block until the work that the stream had at the first try is done. Then the
/// stream works again, and the call reports its oldest refused submission or kernel's fault that the
/// caller has not been told of. `flags` is 0 or `ONEAPI_SYNCHRONIZE_LEFTOVERS`.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_stream_synchronize(
    stream: oneapi_stream_t,
    flags: u32,
    progress: Option<&mut oneapi_progress_t>,
) -> *mut Error {
    oneapi_stream_synchronize_as(stream, stream, flags, progress)
}

/// As `oneapi_stream_synchronize`, for a caller whose own stream is another: `caller`, through which
/// it may then read what a reported failure has spoiled.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_stream_synchronize_as(
    caller: oneapi_stream_t,
    stream: oneapi_stream_t,
    flags: u32,
    progress: Option<&mut oneapi_progress_t>,
) -> *mut Error {
    guard(|| {
        let wait = match flags {
            0 => Wait::Stream,
            ONEAPI_SYNCHRONIZE_LEFTOVERS => Wait::AndLeftovers,
            _ => {
                return Err(invalid(format!(
                    "{flags:#x} are not flags of a synchronisation"
                )));
            }
        };
        resume(*runtime()?, progress, |runtime, progress| {
            runtime.synchronize(stream.into(), wait, caller.into(), progress)
        })
    })
}

/// A number that stands for a stream's latest operation, for `oneapi_stream_leave`.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_stream_position(
    stream: oneapi_stream_t,
    position: Option<&mut MaybeUninit<u64>>,
) -> *mut Error {
    guard(|| {
        required(position, "position")?.write(runtime()?.position(stream.into())?);
        Ok(())
    })
}

/// Declares a stream's work up to a position, or with `UINT64_MAX` all of it, to be left behind by
/// a task that has finished.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_stream_leave(stream: oneapi_stream_t, position: u64) -> *mut Error {
    guard(|| Ok(runtime()?.leave(stream.into(), position)?))
}

/// Makes the `ONEAPI_PARAMETER_SEED` arguments of a stream's later launches follow from `seed`.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_stream_seed(stream: oneapi_stream_t, seed: u64) -> *mut Error {
    guard(|| Ok(runtime()?.seed(stream.into(), seed)?))
}

/// Lends a stream's native handles until `oneapi_stream_give_back`. What is appended to them comes
/// after all that the stream has recorded, and before all that follows. Meanwhile the stream takes
/// only `oneapi_memory_device_pointer`. May answer that it would block.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_stream_borrow(
    stream: oneapi_stream_t,
    native: Option<&mut MaybeUninit<NativeHandles>>,
) -> *mut Error {
    guard(|| {
        let native = required(native, "native")?;
        native.write(runtime()?.lend(stream.into())?);
        Ok(())
    })
}

/// Ends a loan of a stream's native handles.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_stream_give_back(stream: oneapi_stream_t) -> *mut Error {
    guard(|| Ok(runtime()?.take_back(stream.into())?))
}

/// Submits a stream's work, and makes an event that stands for all of it.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_stream_record_event(
    stream: oneapi_stream_t,
    event: Option<&mut MaybeUninit<oneapi_event_t>>,
) -> *mut Error {
    guard(|| {
        required(event, "event")?.write(runtime()?.record_event(stream.into())?.into());
        Ok(())
    })
}

/// Makes a stream's later work come after an event; the device waits, and the host goes on. May
/// answer that it would block, as for an event of another device.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_stream_wait_event(
    stream: oneapi_stream_t,
    event: oneapi_event_t,
) -> *mut Error {
    guard(|| Ok(runtime()?.wait_event(stream.into(), event.into())?))
}

/// Answers that it would block until an event's work is done. Then it reports a failure of that work,
/// once, unless the stream's own synchronisation has done so.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_event_synchronize(event: oneapi_event_t) -> *mut Error {
    oneapi_event_synchronize_as(0, event)
}

/// As `oneapi_event_synchronize`, for a caller whose own stream is `caller`.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_event_synchronize_as(
    caller: oneapi_stream_t,
    event: oneapi_event_t,
) -> *mut Error {
    guard(|| Ok(runtime()?.synchronize_event(event.into(), optional(caller))?))
}

/// Lets go of an event. Waits for it are not affected.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_event_destroy(event: oneapi_event_t) -> *mut Error {
    guard(|| Ok(runtime()?.destroy_event(event.into())?))
}
