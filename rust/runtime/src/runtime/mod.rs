//! The runtime as a whole. This module starts it and holds its switches; the others here hold its
//! calls, by subject. A call turns handles into locked objects, and leaves the rest to the layers below.

mod events;
mod graphs;
mod kernels;
mod launch;
mod lending;
mod library;
mod memory;
mod profile;
mod progress;
mod shutdown;
mod streams;
mod transfers;
mod waiting;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use oneapi_settings::Settings;

pub use events::Wait;
pub use library::{Argument, Call};
pub use progress::Progress;
pub use transfers::Location;

use crate::calls::{ActiveCalls, CallGuard};
use crate::device::Device;
use crate::discovery::discover;
use crate::error::{Error, Result};
use crate::failure::Caller;
use crate::graph::SharedGraph;
use crate::handle::{EventId, GraphId, KernelId, ModuleId, StreamId, Table};
use crate::kernel::{Kernel, Module, ModuleCache};
use crate::lane::Waiter;
use crate::lock::Rank;
use crate::memory::Allocations;
use crate::native::Properties;
use crate::stats::Stats;
use crate::stream::{Event, Stream, StreamLabel};

/// The devices, and every object that a handle names. Any thread may call it.
pub struct Runtime {
    pub(crate) devices: Vec<&'static Device>,
    streams: Table<StreamId, Stream, StreamLabel>,
    memory: Allocations,
    modules: Table<ModuleId, Module>,
    kernels: Table<KernelId, Arc<Kernel>>,
    events: Table<EventId, Event>,
    graphs: Table<GraphId, SharedGraph>,
    waiter: Waiter,
    cache: Option<ModuleCache>,
    compilations: AtomicU64,
    cache_hits: AtomicU64,
    batching: AtomicBool,
    pooling: AtomicBool,
    calls: &'static ActiveCalls,
    shutdown: shutdown::Shutdown,
    notes: Vec<String>,
    settings: Settings,
}

impl Runtime {
    /// Finds the devices. `portable_driver` is the library that serves where there is no Intel GPU.
    pub fn start(settings: Settings, portable_driver: &Path) -> Result<&'static Self> {
        let found = discover(&settings, portable_driver)?;
        let calls: &ActiveCalls = Box::leak(Box::default());
        let devices = found
            .contexts
            .into_iter()
            .map(|context| Device::new(context, calls, &settings));
        Ok(Box::leak(Box::new(Self {
            devices: devices.collect(),
            streams: Table::new(Rank::Stream),
            memory: Allocations::new(),
            modules: Table::default(),
            kernels: Table::default(),
            events: Table::default(),
            graphs: Table::default(),
            waiter: Waiter::default(),
            cache: settings.cache_dir.as_deref().map(ModuleCache::new),
            compilations: AtomicU64::new(0),
            cache_hits: AtomicU64::new(0),
            batching: AtomicBool::new(settings.batching),
            pooling: AtomicBool::new(settings.pool),
            calls,
            shutdown: shutdown::Shutdown::default(),
            notes: found.notes,
            settings,
        })))
    }

    /// The settings that the runtime started with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Why devices that a user might expect were passed over.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// How many devices there are: at least one. They are numbered from 0.
    pub fn device_count(&self) -> u32 {
        self.devices.len() as u32
    }

    fn device(&self, index: u32) -> Result<&'static Device> {
        self.devices.get(index as usize).copied().ok_or_else(|| {
            let count = self.devices.len();
            Error::InvalidArgument(format!("there is no device {index}; {count} were found"))
        })
    }

    /// What a device is and can do.
    pub fn properties(&self, device: u32) -> Result<&'static Properties> {
        Ok(&self.device(device)?.context.properties)
    }

    /// Whether launches are batched where they can be.
    #[inline]
    pub fn batching(&self) -> bool {
        self.batching.load(Relaxed)
    }

    /// Turns batching on or off for later launches.
    pub fn set_batching(&self, on: bool) {
        self.batching.store(on, Relaxed);
    }

    /// Whether allocations come from the pool.
    #[inline]
    pub fn pooling(&self) -> bool {
        self.pooling.load(Relaxed)
    }

    /// Turns the pool on or off for later allocations.
    pub fn set_pooling(&self, on: bool) {
        self.pooling.store(on, Relaxed);
    }

    /// Takes the oldest print buffer that a wait has collected from a device's kernels.
    pub fn take_output(&self, device: u32) -> Result<Option<Vec<u8>>> {
        Ok(self.device(device)?.services.output.take())
    }

    /// The counts as of now, after letting go of whatever has completed.
    pub fn stats(&self) -> Stats {
        let mut stats = Stats {
            compilations: self.compilations.load(Relaxed),
            cache_hits: self.cache_hits.load(Relaxed),
            ..Stats::default()
        };
        for device in &self.devices {
            device.lanes.add_to(&mut stats);
            let usage = device.heap.usage();
            stats.driver_allocations += usage.driver_allocations;
            stats.reserved_bytes += usage.reserved;
            stats.allocations += usage.allocations;
            stats.allocated_bytes += usage.allocated;
            stats.used_bytes += usage.used;
            stats.native_events += device.context.live_events();
        }
        stats
    }

    /// Holds off a shutdown, and fails after one. A thread that may run beside [`Self::shutdown`]
    /// keeps the guard for the length of each call, unless that launches, allocates or frees.
    pub fn enter(&self) -> Result<CallGuard<'_>> {
        self.calls.enter()
    }

    /// Calls `action` for the caller whose own stream is `stream`.
    #[inline]
    fn as_caller<T>(&self, stream: Option<StreamId>, action: impl FnOnce(Caller) -> T) -> T {
        let is_live = &|stream| self.streams.is_live(stream);
        action(Caller { stream, is_live })
    }
}
