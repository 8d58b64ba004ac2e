//! What runs the work: the contract between a driver above and a device below.
//!
//! An engine is a function from the settings to its [`Device`]s. It holds no policy and checks no
//! rule. What it offers is small: memory, programs, in-order queues, and markers in those queues.
//!
//! # The driver promises
//!
//! - Every command is valid: shapes within the limits reported here, all arguments set, ranges
//!   inside their allocations, not empty and not overlapping.
//! - Memory, kernels and queues outlive the commands that use them, and a program its kernels.
//!   A device lives as long as the process.
//! - A queue is only ever asked to wait for a marker that has been placed. Events that the host
//!   signals, or whose signal is not yet submitted, hold commands back above the engine, so no
//!   device ever waits for the host, and whatever an engine is given can run to its end.
//! - Objects are handed back only to the engine that made them, so [`downcast`] cannot fail.
//!
//! # An engine promises
//!
//! - Any call may come from any thread.
//! - What a queue is given starts without a further call, and only [`Marker::wait`] is there to
//!   wait for it. Work that surely ends within microseconds may be done before the call returns,
//!   and a [`LibraryCall`] takes as long as its library does.
//! - In the steady state, a queue's and a marker's calls do not allocate on Rust's heap.

mod command;
pub mod cpu;
pub mod cuda;
pub mod host;
mod null;
mod select;

use std::any::Any;
use std::ffi::c_void;
use std::time::Duration;

pub use command::{
    Batch, Command, KernelRef, Launch, LibraryCall, Parameter, ParameterKind, Pattern,
};
pub use select::{Engine, select};

/// Why an engine could not do something. The text reaches the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// Memory ran out. Nothing was done, and the device is still good.
    OutOfMemory(String),
    /// A program or kernel could not be built; the text is the build log.
    Build(String),
    /// The call failed, and the device is still good.
    Failed(String),
    /// The device is gone for good, as after a fault in a kernel.
    Lost(String),
}

impl Error {
    /// A failed build, with this log.
    pub fn build(log: impl std::fmt::Display) -> Self {
        Self::Build(log.to_string())
    }

    /// What went wrong.
    pub fn text(&self) -> &str {
        let (Self::OutOfMemory(text) | Self::Build(text) | Self::Failed(text) | Self::Lost(text)) =
            self;
        text
    }
}

/// The outcome of an engine's call.
pub type Result<T> = std::result::Result<T, Error>;

/// What a device is, and its limits.
#[derive(Clone, Debug)]
pub struct Properties {
    /// The name that users see.
    pub name: String,
    /// Everything that a native binary depends on, such as the architecture and the versions of
    /// the compilers. A binary made under another identity never reaches [`Device::load`].
    pub identity: String,
    /// The PCI vendor id.
    pub vendor: u32,
    /// Whether kernels run on the host's own cores.
    pub is_cpu: bool,
    /// Cores, or multiprocessors.
    pub compute_units: u32,
    /// How many sub-groups a compute unit keeps in flight.
    pub threads_per_unit: u32,
    /// How many 32-bit floats one instruction works on.
    pub simd_width: u32,
    /// The clock rate in MHz.
    pub clock_rate: u32,
    /// Bytes of device memory.
    pub memory: u64,
    /// Bytes of local memory for one group.
    pub local_memory: u32,
    /// The most items in a group.
    pub max_items: u32,
    /// The most items along each dimension of a group.
    pub max_items_per_dim: [u32; 3],
    /// The most groups along each dimension.
    pub max_groups: [u32; 3],
    /// The most bytes in all of a kernel's arguments.
    pub max_argument_bytes: u32,
    /// The longest fill pattern: a power of two, at most [`Pattern::MAX`].
    pub max_fill_pattern: usize,
    /// The sub-group sizes, ascending; at least one.
    pub sub_group_sizes: Vec<u32>,
    /// Whether kernels may compute in Float16.
    pub float16: bool,
    /// Whether kernels may compute in Float64.
    pub float64: bool,
}

/// Who can reach an allocation. Its address is the same for all who can.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    /// This device alone.
    Device,
    /// The host and the devices, with the memory moving to whoever uses it.
    Shared,
    /// The host, and every device of the engine across the bus.
    Host,
}

/// How urgent a queue's work is; a hint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// After other work.
    Low,
    /// The default.
    Normal,
    /// Before other work.
    High,
}

/// One device of an engine.
pub trait Device: Send + Sync {
    /// What the device is.
    fn properties(&self) -> &Properties;

    /// Allocates `bytes`, which is not zero, at a multiple of `alignment`, a power of two from 64
    /// to 64 KiB.
    fn allocate(&self, kind: MemoryKind, bytes: usize, alignment: usize)
    -> Result<Box<dyn Memory>>;

    /// Compiles a SPIR-V module. It may be any words at all: the engine refuses what is damaged.
    fn build(&self, spirv: &[u32]) -> Result<Box<dyn Program>>;

    /// Loads the [`Program::binary`] of an earlier build of `spirv`. Its checksum has been verified.
    fn load(&self, spirv: &[u32], binary: &[u8]) -> Result<Box<dyn Program>>;

    /// Makes a queue. A thousand of them must be cheap.
    fn queue(&self, priority: Priority) -> Result<Box<dyn Queue>>;

    /// Makes a marker for this device's queues. Only a `timed` one is asked for its time.
    fn marker(&self, timed: bool) -> Result<Box<dyn Marker>>;

    /// The `CUcontext` of the streams that a [`LibraryCall`] is given, or null if it is given none.
    fn cuda_context(&self) -> Result<*mut c_void> {
        Ok(std::ptr::null_mut())
    }
}

/// An allocation. Dropping it frees it.
pub trait Memory: Send + Sync {
    /// The address of its first byte.
    fn address(&self) -> usize;
}

/// A compiled module.
pub trait Program: Send + Sync {
    /// Bytes from which [`Device::load`] makes the same program quickly, in any process.
    fn binary(&self) -> Result<Vec<u8>>;

    /// Makes a kernel from an entry point that the module has. Its launches will carry their
    /// arguments as `parameters` says.
    fn kernel(&self, name: &str, parameters: &[Parameter]) -> Result<Box<dyn Kernel>>;
}

/// What one kernel needs and allows.
#[derive(Clone, Copy, Debug)]
pub struct KernelProperties {
    /// The most items in a group.
    pub max_items: u32,
    /// The sub-group size that it runs with.
    pub sub_group_size: u32,
    /// Bytes of local memory that it declares itself.
    pub local_memory: u32,
    /// Bytes of private memory for each item.
    pub private_memory: u32,
}

/// An entry point. Each launch brings its own arguments, and several queues may launch it at once.
pub trait Kernel: Any + Send + Sync {
    /// What it needs and allows.
    fn properties(&self) -> KernelProperties;
}

/// Runs what it is given in order, each thing ending before the next starts. Queues are
/// independent of each other, but for [`Queue::wait`].
pub trait Queue: Send {
    /// Appends commands; at least one. A closed list with no events inside it arrives whole, in
    /// one call, on the thread that submits it. After an error, any first part may still run.
    fn run(&mut self, batch: Batch<'_>) -> Result<()>;

    /// Places a marker of this queue's device after all that came before. The marker may have been
    /// placed before, and need not have been reached there; waits already appended keep to that
    /// earlier place. Nobody else uses the marker during the call.
    fn mark(&mut self, marker: &dyn Marker) -> Result<()>;

    /// Makes what follows wait, on the device, for a marker in a queue of any device of the engine.
    /// The marker may be dropped as soon as this returns.
    fn wait(&mut self, marker: &dyn Marker) -> Result<()>;
}

/// A place in a queue. Once it is reached, the host sees all that was written before it.
/// It is asked only after it was placed, and may be dropped before it is reached.
pub trait Marker: Any + Send + Sync {
    /// Whether it is reached within `timeout`. Zero only looks, and must be cheap. Otherwise the
    /// timeout is a fraction of a second, and a long wait should leave the CPU idle.
    fn wait(&self, timeout: Duration) -> Result<bool>;

    /// When it was reached, which it has been, in nanoseconds on one clock of the device.
    fn time(&self) -> Result<u64>;
}

/// Recovers an engine's own type from a [`Kernel`] or [`Marker`] that it made.
pub fn downcast<T: Any>(object: &dyn Any) -> &T {
    object
        .downcast_ref()
        .expect("a process runs only one engine")
}
