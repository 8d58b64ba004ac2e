//! Streams, managed memory and launch batching on Level Zero.
//!
//! Everything hangs on one mechanism, the `timeline`. An in-order *lane* numbers its operations
//! and learns from events how far they have completed. A *use* is a lane and a number. An
//! allocation remembers its last writer and the readers since, which say what later work must wait
//! for, and whatever the device may still need is let go when its last use completes.
//!
//! # Nothing waits
//!
//! Only [`Runtime::wait`] blocks on the device. Any other call commits, or answers
//! [`Error::WouldBlock`] with the [`Point`] to wait for; the caller waits in whatever way suits its
//! scheduler, and calls again. [`Runtime::block_on`] does that for callers with plain threads.
//!
//! # Layout
//!
//! From the top: `stream`, `memory`, `kernel` and `graph` hold the operations of [`Runtime`];
//! `lane` feeds one native list; `native` owns the driver's objects. It and the slots of
//! `handle` hold the `unsafe`.

#![deny(unsafe_code)]

mod device;
mod discovery;
mod error;
mod failure;
mod gate;
mod graph;
mod handle;
#[cfg(test)]
mod interleavings;
mod kernel;
mod lane;
mod lock;
mod memory;
#[allow(unsafe_code)]
mod native;
mod operand;
mod output;
mod profile;
mod progress;
mod runtime;
mod shutdown;
mod stats;
mod stream;
mod timeline;
mod timer;
mod waiter;

pub use error::{Error, Result};
pub use gate::Pass;
pub use handle::{EventId, GraphId, KernelId, MemoryId, ModuleId, StreamId};
pub use kernel::{KernelInfo, OVERWRITES, Parameter, Shape};
pub use memory::{Collection, MemoryUsage};
pub use native::{Address, MemoryKind, NativeHandles, Priority, Properties};
pub use oneapi_settings::Settings;
pub use operand::Access;
pub use profile::Profile;
pub use progress::Progress;
pub use runtime::Runtime;
pub use stats::Stats;
pub use stream::{StreamKind, Wait};
pub use timeline::Point;
