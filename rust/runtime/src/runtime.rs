//! The runtime as a whole: starting it, and its switches.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::device::Device;
use crate::discovery::discover;
use crate::failure::Caller;
use crate::gate::{Gate, Pass};
use crate::graph::SharedGraph;
use crate::handle::{EventId, GraphId, KernelId, MemoryId, ModuleId, StreamId, Table};
use crate::kernel::{Kernel, Module, ModuleCache};
use crate::lock::Rank;
use crate::memory::Allocation;
use crate::shutdown::Shutdown;
use crate::stream::{Event, Home, Stream};
use crate::waiter::Waiter;
use crate::{Error, Properties, Result, Settings};

/// The devices, and every object that a handle names. Any thread may call it.
pub struct Runtime {
    pub(crate) devices: Vec<&'static Device>,
    pub(crate) streams: Table<StreamId, Stream, Home>,
    pub(crate) memory: Table<MemoryId, Allocation>,
    pub(crate) modules: Table<ModuleId, Module>,
    pub(crate) kernels: Table<KernelId, Arc<Kernel>>,
    pub(crate) events: Table<EventId, Event>,
    pub(crate) graphs: Table<GraphId, SharedGraph>,
    pub(crate) waiter: Waiter,
    pub(crate) cache: Option<ModuleCache>,
    pub(crate) compilations: AtomicU64,
    pub(crate) cache_hits: AtomicU64,
    batching: AtomicBool,
    pooling: AtomicBool,
    pub(crate) gate: &'static Gate,
    pub(crate) shutdown: Shutdown,
    notes: Vec<String>,
    settings: Settings,
}

impl Runtime {
    /// Finds the devices. `portable_driver` is the library that serves where there is no Intel GPU.
    pub fn start(settings: Settings, portable_driver: &Path) -> Result<&'static Self> {
        let found = discover(&settings, portable_driver)?;
        let gate: &Gate = Box::leak(Box::default());
        let devices = (0..).zip(found.contexts);
        let devices = devices.map(|(index, context)| Device::new(index, context, gate, &settings));
        Ok(Box::leak(Box::new(Self {
            devices: devices.collect(),
            streams: Table::new(Rank::Stream),
            memory: Table::new(Rank::Allocation),
            modules: Table::new(Rank::Slot),
            kernels: Table::new(Rank::Slot),
            events: Table::new(Rank::Slot),
            graphs: Table::new(Rank::Slot),
            waiter: Waiter::default(),
            cache: settings.cache_dir.as_deref().map(ModuleCache::new),
            compilations: AtomicU64::new(0),
            cache_hits: AtomicU64::new(0),
            batching: AtomicBool::new(settings.batching),
            pooling: AtomicBool::new(settings.pool),
            gate,
            shutdown: Shutdown::default(),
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

    pub(crate) fn device(&self, index: u32) -> Result<&'static Device> {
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
        Ok(self.device(device)?.output.take())
    }

    /// Holds off a shutdown, and fails after one. A thread that may run beside [`Self::shutdown`]
    /// keeps the pass for the length of each call, unless that launches, allocates or frees.
    pub fn enter(&self) -> Result<Pass<'_>> {
        self.gate.enter()
    }

    /// Calls `action` for the caller whose own stream is `stream`.
    #[inline]
    pub(crate) fn as_caller<T>(
        &self,
        stream: Option<StreamId>,
        action: impl FnOnce(Caller) -> T,
    ) -> T {
        let is_live = &|stream| self.streams.is_live(stream);
        action(Caller { stream, is_live })
    }
}
