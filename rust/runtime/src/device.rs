//! Everything that the runtime keeps for one device.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Instant;

use oneapi_settings::Settings;

use crate::calls::ActiveCalls;
use crate::error::{Collection, Error, Result};
use crate::lane::{Lane, LaneKind, LaneSet, Services};
use crate::lock::{Mutex, Rank};
use crate::memory::Heap;
use crate::native::{Context, LibraryInterface, QueueGroup};

/// A device. Like its lanes it lives for ever, so that the hot path counts no references.
pub struct Device {
    pub context: &'static Context,
    pub services: &'static Services,
    pub lanes: &'static LaneSet,
    /// The program's memory.
    pub heap: Heap,
    /// Pinned memory that transfers pass through.
    pub staging: Heap,
    /// How libraries reach it, once one has asked.
    pub libraries: OnceLock<LibraryInterface>,
    download_lane: Mutex<Option<&'static Lane>>,
    calls: &'static ActiveCalls,
    /// The largest spill for which garbage was collected, and for which the pool was then trimmed.
    collected_for: AtomicU32,
    trimmed_for: AtomicU32,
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
            libraries: OnceLock::new(),
            download_lane: Mutex::new(Rank::DownloadLane, None),
            calls,
            collected_for: AtomicU32::new(0),
            trimmed_for: AtomicU32::new(0),
        }))
    }

    /// The lane that fetches memory for the host once its writer is done. It never waits for another
    /// lane, and is in the queue group for copies, so a download is not held up by work that has nothing to do
    /// with it.
    pub fn download_lane(&self) -> Result<&'static Lane> {
        let mut known = self.download_lane.lock();
        let kind = LaneKind {
            group: QueueGroup::Copy,
            ..LaneKind::default()
        };
        match *known {
            Some(lane) => Ok(lane),
            None => Ok(*known.insert(self.lanes.acquire(kind)?)),
        }
    }

    /// Gives unused memory back before the first kernel that spills so much. Intel's driver then
    /// allocates more scratch memory, and ends the process if there is none to be had.
    #[inline]
    pub fn make_room_for_scratch(&self, spill: u32) -> Result {
        if spill == 0 || !self.services.settings.scratch_hedge {
            return Ok(());
        }
        let is_new =
            |most: &AtomicU32| most.load(Relaxed) < spill && most.fetch_max(spill, Relaxed) < spill;
        if is_new(&self.collected_for) {
            return Err(Error::Collect(Collection::Quick));
        }
        if is_new(&self.trimmed_for) {
            let _guard = self.calls.enter()?;
            self.heap.trim()?;
        }
        Ok(())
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
