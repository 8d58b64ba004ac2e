//! Streams, managed memory and launch batching on Level Zero.
//!
//! Everything hangs on one mechanism, the `timeline`. An in-order *lane* numbers its operations
//! and learns from events how far they have completed. A *use* is a lane and a number. An
//! allocation remembers its last writer and the readers since, which say what later work must wait
//! for, and whatever the device may still need is let go when its last use completes.
//!
//! # Waiting
//!
//! Only [`Runtime::wait`] and a shutdown wait for work that is queued. Any other call commits, or
//! answers [`Error::WouldBlock`] with the [`Point`] to wait for; the caller waits in whatever way suits
//! its scheduler, and calls again. [`Runtime::block_on`] does that for callers with plain threads.
//!
//! A call still takes as long as the driver does to build a module or to find memory, and as long as
//! a library's routine does that [waits](Call::waits) for its own work.
//!
//! # Layers
//!
//! The modules are declared below from the top down, and each imports only from those after it.
//! `tests/layers.rs` checks that.
//!
//! | module | holds |
//! |---|---|
//! | `runtime` | the calls, which turn handles into objects |
//! | `graph`, `stream` | where an operation goes: to a lane, or into a recording that is replayed later |
//! | `device`, `memory` | allocations, their uses, and the pool |
//! | `lane` | one in-order sequence of work: its batches, waits and journal |
//! | `kernel` | modules, and how a block of bytes becomes a kernel's arguments |
//! | `failure` to `timeline` | plain bookkeeping, which knows lanes only by number |
//! | `discovery`, `native` | the driver's objects. `native` holds all the `unsafe` |

#![deny(unsafe_code)]

#[cfg(test)]
mod interleavings;

mod runtime;

mod graph;

mod stream;

mod device;

mod memory;

mod lane;

mod kernel;

mod failure;
mod output;
mod profile;
mod stats;

mod operand;
mod timeline;

mod discovery;

#[allow(unsafe_code)]
mod native;

mod calls;
mod handle;

pub mod error;
mod lock;

pub use calls::CallGuard;
pub use error::{Collection, Error, Point, Result};
pub use handle::{EventId, GraphId, KernelId, MemoryId, ModuleId, PlanId, StreamId, Table};
pub use kernel::{KernelInfo, OVERWRITES, Parameter, Shape};
pub use memory::MemoryUsage;
pub use native::{
    Address, Destination, MemoryKind, NativeHandles, Platform, Priority, Properties, RoutineFn,
};
pub use oneapi_settings::Settings;
pub use operand::Access;
pub use profile::Profile;
pub use runtime::{Argument, Call, Location, Progress, Runtime, Wait};
pub use stats::Stats;
pub use stream::StreamKind;
