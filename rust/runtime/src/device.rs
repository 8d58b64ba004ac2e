//! Everything that the runtime keeps for one device.

use std::time::Instant;

use oneapi_settings::Settings;

use crate::calls::ActiveCalls;
use crate::error::{Error, Result};
use crate::lane::{Lane, LaneKind, LaneSet, Services};
use crate::lock::{Mutex, Rank};
use crate::memory::Heap;
use crate::native::Context;

/// A device. Like its lanes it lives for ever, so that the hot path counts no references.
pub struct Device {
    pub context: &'static Context,
    pub services: &'static Services,
    pub lanes: &'static LaneSet,
    /// The program's memory.
    pub heap: Heap,
    /// Pinned memory that transfers pass through.
    pub staging: Heap,
    download_lane: Mutex<Option<&'static Lane>>,
}

impl Device {
    pub fn new(
        context: &'static Context,
        calls: &'static ActiveCalls,
        settings: &Settings,
    ) -> &'static Self {
        let total = context.properties.memory;
        let limit = settings.memory_limit.map_or(total, |limit| limit.of(total));
        let services = Services::new(context, settings);
        let lanes = LaneSet::new(services);
        Box::leak(Box::new(Self {
            context,
            services,
            lanes,
            heap: Heap::new(lanes, calls, limit),
            staging: Heap::new(lanes, calls, total),
            download_lane: Mutex::new(Rank::DownloadLane, None),
        }))
    }

    /// The lane that fetches memory for the host once its writer is done. It never waits for another
    /// lane, so a download is not held up by work that has nothing to do with it.
    pub fn download_lane(&self) -> Result<&'static Lane> {
        let mut known = self.download_lane.lock();
        match *known {
            Some(lane) => Ok(lane),
            None => Ok(*known.insert(self.lanes.acquire(LaneKind::default())?)),
        }
    }

    /// Refuses more work, and waits for the rest until `deadline`. Says whether the device is idle.
    pub fn stop(&self, deadline: Instant) -> Result<bool> {
        // In this order, so that no other thread submits to a lane that has been drained.
        self.context.end();
        match self.context.is_lost() {
            true => Err(Error::DeviceLost),
            false => self.lanes.drain(deadline),
        }
    }

    /// Gives the last objects of a stopped, idle device back to its driver.
    pub fn destroy(&self) {
        self.services.clear();
        self.heap.clear();
        self.staging.clear();
        self.context.destroy();
    }
}
