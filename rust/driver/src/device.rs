//! The process's devices: those of the one engine that was chosen, as the profile shows them.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, OnceLock};

use level_zero_sys::*;
use oneapi_engines as engine;
use oneapi_settings::PortableProfile::{self, *};
use oneapi_settings::Settings;
use parking_lot::Mutex;

use crate::order::Feed;
use crate::refusal::{Result, refuse};
use crate::table::Kind;
use crate::{discrete, fault};

/// A bad setting leaves no device, and [`Discovery::remarks`] says why.
static PROFILE: LazyLock<Option<PortableProfile>> =
    LazyLock::new(|| Settings::from_env().ok()?.profile);
static DISCOVERY: LazyLock<Discovery> = LazyLock::new(Discovery::run);
static SUBSTITUTE: OnceLock<engine::Engine> = OnceLock::new();

/// The largest allocation without relaxed limits, and the largest that a plain kernel addresses.
pub const SMALL_ALLOCATION: u64 = 4 << 30;

/// For a library that links the driver and brings an engine of its own: makes that the engine,
/// whatever `ONEAPI_DEVICE` says. Only the first call counts, and only before `zeDeviceGet`.
pub fn substitute_engine(engine: engine::Engine) {
    SUBSTITUTE.get_or_init(|| engine);
}

/// Whether the driver is of API 1.3: no in-order lists, list synchronisation or list appending.
pub fn is_legacy() -> bool {
    *PROFILE == Some(Legacy)
}

/// Whether a regular list can be appended to an immediate one.
pub fn appends_lists() -> bool {
    !matches!(*PROFILE, Some(Legacy | NoBatching))
}

/// Whether a kernel's name may say how much it spills.
pub fn spills_by_name() -> bool {
    *PROFILE == Some(Spilling)
}

/// Whether the driver behaves as Intel's does for a discrete card; see [`crate::discrete`].
#[inline]
pub fn is_discrete() -> bool {
    matches!(*PROFILE, Some(Discrete | OldDiscrete))
}

/// Whether it behaves as release 24.52 of that driver does.
#[inline]
pub fn is_old_discrete() -> bool {
    *PROFILE == Some(OldDiscrete)
}

/// How many groups of queues a device has. Group 0 does everything, and group 1 only copies.
pub fn queue_groups() -> usize {
    if is_discrete() { 2 } else { 1 }
}

/// What starting the engine gave.
pub struct Discovery {
    pub devices: Vec<Device>,
    /// Why engines were passed over or failed, one a line.
    pub remarks: String,
}

impl Discovery {
    /// Starts the engine, the first time.
    pub fn get() -> &'static Self {
        &DISCOVERY
    }

    fn run() -> Self {
        let settings = Settings::from_env().map_err(|error| error.to_string());
        let settings =
            settings.and_then(|settings| fault::Injection::new(&settings).map(|_| settings));
        let started = settings.and_then(|settings| match SUBSTITUTE.get() {
            Some(start) => Ok((start(&settings)?, Vec::new())),
            None => Ok(engine::select(&settings)),
        });
        let (devices, remarks) = started.unwrap_or_else(|reason| (Vec::new(), vec![reason]));
        Self {
            devices: devices.into_iter().enumerate().map(Device::new).collect(),
            remarks: remarks.join("\n"),
        }
    }
}

pub struct Device {
    pub index: usize,
    pub engine: Box<dyn engine::Device>,
    /// The engine's, less what the profile takes away.
    pub properties: engine::Properties,
    /// Bytes of device and shared memory that are allocated.
    allocated: AtomicU64,
    /// On a discrete card, the one hardware queue that the streams of each group share.
    hardware_queues: Mutex<[Option<Arc<Feed>>; 2]>,
}

impl Device {
    fn new((index, engine): (usize, Box<dyn engine::Device>)) -> Self {
        let mut properties = engine.properties().clone();
        if *PROFILE == Some(IrisXe) {
            properties.float64 = false;
            properties.max_items = properties.max_items.min(512);
            properties.max_items_per_dim = properties.max_items_per_dim.map(|items| items.min(512));
            properties.local_memory = properties.local_memory.min(64 << 10);
        }
        if is_discrete() {
            (properties.vendor, properties.is_cpu) = (discrete::INTEL, false);
        }
        Self {
            index,
            engine,
            properties,
            allocated: AtomicU64::new(0),
            hardware_queues: Mutex::default(),
        }
    }

    pub fn get(handle: ze_device_handle_t) -> Result<&'static Self> {
        let device = Discovery::get()
            .devices
            .iter()
            .find(|device| device.handle() == handle);
        device.ok_or_else(|| Kind::Device.unknown(handle.0))
    }

    pub fn handle(&self) -> ze_device_handle_t {
        ze_device_handle_t(Kind::Device.handle(self.index))
    }

    /// Counts bytes against the device's memory, if they fit.
    pub fn charge(&self, bytes: u64) -> Result<()> {
        let total = self.properties.memory;
        let add = |allocated: u64| allocated.checked_add(bytes).filter(|&sum| sum <= total);
        if let Err(allocated) = self.allocated.fetch_update(Relaxed, Relaxed, add) {
            refuse!(
                ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                "{bytes} bytes do not fit beside the {allocated} allocated of {total}"
            );
        }
        Ok(())
    }

    pub fn refund(&self, bytes: u64) {
        self.allocated.fetch_sub(bytes, Relaxed);
    }

    /// The way to the engine for a new stream of a queue group.
    pub fn feed(&'static self, group: u32, priority: engine::Priority) -> Result<Arc<Feed>> {
        if !is_discrete() {
            return Feed::new(self, priority);
        }
        match &mut self.hardware_queues.lock()[group as usize] {
            Some(feed) => Ok(feed.clone()),
            none => Ok(none.insert(Feed::new(self, priority)?).clone()),
        }
    }

    /// The largest allocation that needs no relaxed limits.
    pub fn max_allocation(&self) -> u64 {
        self.properties.memory.min(SMALL_ALLOCATION)
    }
}
