//! Capturing work as a graph, and replaying it.

use std::mem::MaybeUninit;

use crate::arguments::required;
use crate::error::{Error, guard};
use crate::process::runtime;
use crate::stream::oneapi_stream_t;

/// Names a graph.
pub type oneapi_graph_t = u64;

/// Submits a stream's work, then records its launches, copies, fills and calls instead of running them. A
/// stream that waits for an event of the capture joins it.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_capture_begin(stream: oneapi_stream_t) -> *mut Error {
    guard(|| Ok(runtime()?.begin_capture(stream.into())?))
}

/// Ends the capture that a stream began, for it and for all that joined.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_capture_end(
    stream: oneapi_stream_t,
    graph: Option<&mut MaybeUninit<oneapi_graph_t>>,
) -> *mut Error {
    guard(|| {
        required(graph, "graph")?.write(runtime()?.end_capture(stream.into())?.into());
        Ok(())
    })
}

/// Whether a stream's operations go into a capture.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_capture_is_active(
    stream: oneapi_stream_t,
    active: Option<&mut MaybeUninit<bool>>,
) -> *mut Error {
    guard(|| {
        required(active, "active")?.write(runtime()?.is_capturing(stream.into())?);
        Ok(())
    })
}

/// Runs a graph on a stream of its device, as one operation. May answer that it would block.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_graph_replay(
    stream: oneapi_stream_t,
    graph: oneapi_graph_t,
) -> *mut Error {
    guard(|| Ok(runtime()?.replay(stream.into(), graph.into())?))
}

/// Lets go of a graph, and of the kernels and memory that only it kept alive.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_graph_destroy(graph: oneapi_graph_t) -> *mut Error {
    guard(|| Ok(runtime()?.destroy_graph(graph.into())?))
}
